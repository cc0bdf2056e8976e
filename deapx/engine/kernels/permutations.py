"""What the kernels of tours and of assignments share.

`order` and `places` are `array.array`s, which cross into compiled code without a copy. `places[item]` is only a hint
at where an item stands, so any other code may rearrange `order` without knowing of it.
"""

from typing import Any

from numba import types

from deapx.engine.kernels.compiler import INT, inlined

ORDER = types.PyArray(INT, 1, "C")
NO_PERMUTATION = "An individual does not hold each of the problem's items once."


@inlined
def check_length(order: Any, places: Any, size: int) -> None:
    if len(order) != size or len(places) != size:
        raise ValueError(NO_PERMUTATION)


@inlined
def item_at(order: Any, place: int) -> int:
    """Places go round in a circle."""
    item: int = order[place % len(order)]
    if not 0 <= item < len(order):
        raise ValueError(NO_PERMUTATION)
    return item


@inlined
def place_of(order: Any, places: Any, item: int) -> int:
    if item_at(order, places[item]) != item:
        for place in range(len(order)):
            places[item_at(order, place)] = place
    found: int = places[item]
    return found


@inlined
def exchange(order: Any, places: Any, first: int, second: int) -> None:
    one, other = item_at(order, first), item_at(order, second)
    first, second = first % len(order), second % len(order)
    order[first], order[second] = other, one
    places[other], places[one] = first, second


@inlined
def draw(bits: int, count: int) -> tuple[int, int]:
    """The bits that are left, and a number below `count`. One random number serves all of a move's choices."""
    return bits // count, bits % count


@inlined
def draw_near(bits: int, near: Any, item: int) -> tuple[int, int]:
    """Likewise one of the item's row of `near`. It is the earlier of two, so the nearest is the likeliest."""
    bits, first = draw(bits, near.shape[1])
    bits, second = draw(bits, near.shape[1])
    return bits, near[item, min(first, second)]

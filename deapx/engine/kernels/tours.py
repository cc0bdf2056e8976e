"""Distances between cities, and the moves on a tour.

`table` has a row for each city: its three coordinates, or under EXPLICIT its distance to every other. Edge i leaves
place i of the tour. A change is (shape, i, j, k): the edges that it cuts, or the places that it swaps.
"""

import math
from typing import Any

from numba import types

from deapx.engine.kernels.compiler import FLOAT_TABLE, INT, INT_TABLE, inlined, kernel
from deapx.engine.kernels.permutations import ORDER, check_length, draw, draw_near, exchange, item_at, place_of
from deapx.engine.permuting import Metric, TourMove

Change = tuple[int, int, int, int]
Proposal = tuple[float, Change]

NOTHING, SWAP, REVERSE, SHIFT, SHIFT_REVERSED = range(5)
_LONGEST_SEGMENT = 3  # of Or-opt
_LONGEST_STRETCH = 24
_EARTH_RADIUS = 6378.388  # TSPLIB's


@inlined
def _distance(table: Any, metric: int, a: int, b: int) -> Any:
    """As section 2 of Reinelt's TSPLIB 95 defines them. GEO's coordinates are in radians."""
    if metric == Metric.EXPLICIT:
        return table[a, b]
    x, y, z = abs(table[a, 0] - table[b, 0]), abs(table[a, 1] - table[b, 1]), abs(table[a, 2] - table[b, 2])
    if metric == Metric.EXACT:
        return math.sqrt(x * x + y * y + z * z)
    if metric == Metric.CEIL:
        return math.ceil(math.sqrt(x * x + y * y))
    if metric == Metric.ATT:
        return math.ceil(math.sqrt((x * x + y * y) / 10))
    if metric == Metric.GEO:
        cosine = ((1 + math.cos(y)) * math.cos(x) - (1 - math.cos(y)) * math.cos(table[a, 0] + table[b, 0])) / 2
        return math.floor(_EARTH_RADIUS * math.acos(max(-1.0, min(cosine, 1.0))) + 1)
    if metric == Metric.EUC:
        exact = math.sqrt(x * x + y * y + z * z)
    elif metric == Metric.MAN:
        exact = x + y + z
    elif metric == Metric.MAX:
        exact = max(x, y, z)
    elif metric == Metric.XRAY1:
        exact = 100 * max(min(x, abs(x - 360)), y, z)
    else:
        exact = 100 * max(min(x, abs(x - 360)) / 1.25, y / 1.5, z / 1.15)
    return math.floor(exact + 0.5)


@kernel(ORDER, FLOAT_TABLE, INT)
def length(order: Any, table: Any, metric: int) -> float:
    check_length(order, order, len(table))
    total = 0.0
    for place in range(len(order)):
        total += _distance(table, metric, item_at(order, place), item_at(order, place + 1))
    return total


@inlined
def _delta(order: Any, table: Any, metric: int, change: Change) -> float:
    shape, i, j, k = change
    a, b, c, d = item_at(order, i), item_at(order, i + 1), item_at(order, j), item_at(order, j + 1)
    e, f = item_at(order, k), item_at(order, k + 1)
    if shape == SWAP:
        before_a, before_c = item_at(order, i - 1), item_at(order, j - 1)
        cut = (before_a, a), (a, b), (before_c, c), (c, d)
        joined = (before_a, c), (c, b), (before_c, a), (a, d)
    elif shape == REVERSE:
        cut, joined = ((a, b), (c, d), (a, a), (a, a)), ((a, c), (b, d), (a, a), (a, a))
    else:  # a [b..c] [d..e] f becomes a [d..e] [b..c] f
        head, tail = (b, c) if shape == SHIFT else (c, b)
        cut, joined = ((a, b), (c, d), (e, f), (a, a)), ((a, d), (e, head), (tail, f), (a, a))
    delta = 0.0
    for edge in range(4 if shape == SWAP else 2 if shape == REVERSE else 3):
        delta += _distance(table, metric, joined[edge][0], joined[edge][1])
        delta -= _distance(table, metric, cut[edge][0], cut[edge][1])
    return delta


@inlined
def _near_place(order: Any, places: Any, near: Any, place: int, bits: int) -> tuple[int, int]:
    """The bits that are left, and the place of a city that is near this place's, but not yet next to it."""
    city = item_at(order, place)
    bits, other = draw_near(bits, near, city)
    for rank in range(min(3, near.shape[1])):
        if other == item_at(order, place - 1) or other == item_at(order, place + 1):
            other = near[city, rank]
    return bits, place_of(order, places, other)


@inlined
def _drawn(move: int, order: Any, places: Any, near: Any, symmetric: bool, bits: int) -> Change:
    size = len(order)
    bits, i = draw(bits, size)
    if move in (TourMove.SWAP, TourMove.TWO_OPT):
        j = bits % size
        return SWAP if move == TourMove.SWAP else REVERSE, i, j, 0
    bits, j = _near_place(order, places, near, i, bits)
    bits, forwards = draw(bits, 2)
    if move == TourMove.NEAR_TWO_OPT:  # either pair of edges makes the two cities neighbours
        return REVERSE, i - forwards, j - forwards, 0
    if move == TourMove.THREE_OPT:
        _, k = _near_place(order, places, near, j - 1, bits)
        return SHIFT, i, j - 1, k - 1
    bits, extra = draw(bits, _LONGEST_SEGMENT)
    behind = bits % 2 if symmetric else forwards  # whether the segment lands behind the near city, or before it
    start = i if forwards else i - extra
    return SHIFT if behind == forwards else SHIFT_REVERSED, start - 1, start + extra, j - 1 + behind


@inlined
def _long_edge(order: Any, table: Any, metric: int, first: int, count: int) -> int:
    longest, found = -math.inf, first
    for edge in range(first, first + count):
        distance = _distance(table, metric, item_at(order, edge), item_at(order, edge + 1))
        if distance > longest:
            longest, found = distance, edge
    return found % len(order)


@inlined
def _among_long_edges(order: Any, table: Any, metric: int, symmetric: bool, bits: int) -> Change:
    """Each edge is the longest of a stretch. These join clusters, which no near neighbour leads out of."""
    size = len(order)
    count = 1 + min(size // 8, _LONGEST_STRETCH)
    bits, two = draw(bits, 2)
    i = _long_edge(order, table, metric, bits % size, count)
    j = _long_edge(order, table, metric, bits // size % size, count)
    if two and symmetric:
        return REVERSE, i, j, 0
    k = _long_edge(order, table, metric, bits // size // size % size, count)
    return (SHIFT, i, j, k) if (j - i) % size < (k - i) % size else (SHIFT, i, k, j)


@inlined
def _is_possible(change: Change, size: int) -> bool:
    shape, i, j, k = change
    if shape in (SWAP, REVERSE):
        return 1 < (j - i) % size < size - 1
    return 0 < (j - i) % size < (k - i) % size


@kernel(INT, ORDER, ORDER, FLOAT_TABLE, INT, INT_TABLE, types.boolean, INT)
def propose(
    move: int, order: Any, places: Any, table: Any, metric: int, near: Any, symmetric: bool, bits: int
) -> Proposal:
    check_length(order, places, len(table))
    if move == TourMove.LONG_EDGES:
        change = _among_long_edges(order, table, metric, symmetric, bits)
    else:
        change = _drawn(move, order, places, near, symmetric, bits)
    if not _is_possible(change, len(order)):
        return 0.0, (NOTHING, 0, 0, 0)
    return _delta(order, table, metric, change), change


@inlined
def _reverse(order: Any, places: Any, edge: int, count: int) -> None:
    """The `count` cities that follow an edge."""
    for step in range(count // 2):
        exchange(order, places, edge + 1 + step, edge + count - step)


@kernel(ORDER, ORDER, types.UniTuple(INT, 4))
def apply(order: Any, places: Any, change: Change) -> None:
    """A tour is a circle, so its longest part can stay where it is."""
    check_length(order, places, len(order))
    shape, i, j, k = change
    size = len(order)
    first, second, third = (j - i) % size, (k - j) % size, (i - k) % size
    if shape == SWAP:
        exchange(order, places, i, j)
    elif shape == REVERSE:
        _reverse(order, places, i if 2 * first <= size else j, min(first, size - first))
    else:
        if shape == SHIFT_REVERSED:
            _reverse(order, places, i, first)
        if first > max(second, third):
            i, first, second = j, second, third
        elif second > third:
            i, first, second = k, third, first
        _reverse(order, places, i, first + second)
        _reverse(order, places, i, second)
        _reverse(order, places, i + second, first)

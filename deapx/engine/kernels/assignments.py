"""The moves on a quadratic assignment, in which `order[facility]` is its location.

A change is three facilities (i, j, k): i takes the location of j, j that of k, and k that of i. In a swap, k is j.
"""

from typing import Any

import numpy as np
from numba import types

from deapx.engine.kernels.compiler import FLOAT_TABLE, INT, INT_TABLE, helper, kernel
from deapx.engine.kernels.permutations import (
    NO_PERMUTATION,
    ORDER,
    check_length,
    draw,
    draw_near,
    exchange,
    item_at,
    place_of,
)
from deapx.engine.permuting import AssignmentMove

Change = tuple[int, int, int]


@helper
def _locations(order: Any) -> Any:
    at = np.empty(len(order), np.uint32)  # unsigned, so that indexing need not look for negative numbers
    for facility in range(len(order)):
        at[facility] = order[facility]
    if at.max() >= len(at):
        raise ValueError(NO_PERMUTATION)
    return at


@helper
def _delta(old: Any, flows: Any, distances: Any, change: Change) -> float:
    """Only the rows and columns of the moved facilities change. Neither matrix need be symmetric."""
    i, j, k = change
    new = old.copy()
    new[i], new[j] = old[j], old[k]
    new[k] = old[i]
    delta = 0.0
    for number in range(2 if j == k else 3):
        moved = change[number]
        now, before = new[moved], old[moved]
        for other in range(len(old)):
            delta += flows[moved, other] * (distances[now, new[other]] - distances[before, old[other]])
            if new[other] == old[other]:  # or else its own row counts this pair
                delta += flows[other, moved] * (distances[old[other], now] - distances[old[other], before])
    return delta


@kernel(ORDER, FLOAT_TABLE, FLOAT_TABLE)
def cost(order: Any, flows: Any, distances: Any) -> float:
    check_length(order, order, len(flows))
    total, at = 0.0, _locations(order)
    for one in range(len(at)):
        for other in range(len(at)):
            total += flows[one, other] * distances[at[one], at[other]]
    return total


@kernel(INT, ORDER, ORDER, FLOAT_TABLE, FLOAT_TABLE, INT_TABLE, INT)
def propose(
    move: int, order: Any, places: Any, flows: Any, distances: Any, near: Any, bits: int
) -> tuple[float, Change]:
    """`near` lists facilities or locations, whichever the move needs."""
    size = len(flows)
    check_length(order, places, size)
    bits, i = draw(bits, size)
    if move == AssignmentMove.SWAP_FACILITIES:
        _, j = draw_near(bits, near, i)
    elif move == AssignmentMove.SWAP_LOCATIONS:
        j = place_of(order, places, draw_near(bits, near, item_at(order, i))[1])
    else:
        bits, ahead = draw(bits, size - 1)
        j = (i + 1 + ahead) % size
    k = bits % size if move == AssignmentMove.ROTATE else j
    change = i, j, j if k == i else k
    return _delta(_locations(order), flows, distances, change), change


@kernel(ORDER, ORDER, types.UniTuple(INT, 3))
def apply(order: Any, places: Any, change: Change) -> None:
    check_length(order, places, len(order))
    i, j, k = change
    exchange(order, places, i, j)
    exchange(order, places, j, k)

"""Dominance, on rows of costs in which lower is better."""

from operator import le
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MOST_OBJECTIVES = 255  # that moocore takes


def dominates(costs: tuple[float, ...], others: tuple[float, ...]) -> bool:
    return costs != others and all(map(le, costs, others))


def nondominated(costs: ArrayLike) -> list[int]:
    """The positions of the rows that no other dominates, by their first cost. Of equal rows, only the first."""
    import moocore

    table = _finite(costs)
    if table.shape[1] <= _MOST_OBJECTIVES:
        kept = np.flatnonzero(moocore.is_nondominated(table))
    else:
        rows, first, _ = _distinct(table)
        kept = first[[(rows <= row).all(axis=1).sum() == 1 for row in rows]]
    return list(kept[np.lexsort(table[kept].T[::-1])].tolist())


def nsga2_order(values: ArrayLike, weights: ArrayLike, count: int) -> list[int]:
    """The positions of the best `count` rows of values: front by front, and within one the least crowded first.

    They are those that DEAP's `selNSGA2` keeps. Among ties that depends on the order in which it meets them, so
    each front is first put in that order.
    """
    import moocore

    table = np.asarray(values, float)
    rows, first, kinds = _distinct(table)
    costs = _finite(-rows * np.sign(weights))
    levels, chosen = moocore.pareto_rank(costs), list[int]()
    earlier: Any = None
    for front in np.split(np.lexsort((first, levels)), np.bincount(levels).cumsum()[:-1]):
        if earlier is not None:  # a row joins its front when the last of those that dominate it is visited
            beaten = np.logical_and.reduce([column[earlier, None] <= column[front] for column in costs.T])
            front = front[np.argsort(-beaten[::-1].argmax(axis=0), kind="stable")]
        members = first[front] if not kinds else np.concatenate([kinds[kind] for kind in front])
        chosen += members[np.argsort(-_crowding(table[members]), kind="stable")].tolist()
        if len(chosen) >= count:
            break
        earlier = front
    return chosen[:count]


def _distinct(table: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp], list[NDArray[np.intp]]]:
    """The distinct rows, where each is first, and unless all differ, where each is at all."""
    order = np.lexsort(table.T)
    starts = np.flatnonzero(np.append(True, (table[order[1:]] != table[order[:-1]]).any(axis=1)))
    return table[order[starts]], order[starts], np.split(order, starts[1:]) if len(starts) < len(order) else []


def _crowding(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Deb's crowding distance: the gap between each row's neighbours, as a share of each objective's range."""
    distances, order = np.zeros(len(values)), np.arange(len(values))
    for column in values.T:
        order = order[column[order].argsort(kind="stable")]
        ordered = column[order]
        if -np.inf < ordered[0] < ordered[-1] < np.inf:
            distances[order[1:-1]] += (ordered[2:] - ordered[:-2]) / (values.shape[1] * (ordered[-1] - ordered[0]))
        distances[order[0]] = distances[order[-1]] = np.inf
    return distances


def _finite(costs: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.clip(costs, -1e308, 1e308), float)

"""Which of two individuals is the better. Between trees of equal fitness, it is the smaller."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from deap import base, gp
from numpy.typing import NDArray

from deapx.core.protocols import Individual


def has_own_order(fitness: Any) -> bool:
    """Whether a fitness compares in another way than by its weighted values."""
    return any(
        getattr(type(fitness), name) is not getattr(base.Fitness, name) for name in ("__lt__", "__le__", "__gt__")
    )


@functools.total_ordering
@dataclass(eq=False)
class OwnOrder:
    """Such a fitness as a cost: the lesser is the better."""

    fitness: Any

    def __lt__(self, other: "OwnOrder") -> bool:
        return bool(self.fitness > other.fitness)

    def __eq__(self, other: Any) -> bool:
        return not (self < other or other < self)


def ranks(individuals: Sequence[Individual]) -> NDArray[np.intp]:
    """0 for the worst. Equals share a rank."""
    result = np.zeros(len(individuals), np.intp)
    if has_own_order(individuals[0].fitness):
        costs = [OwnOrder(individual.fitness) for individual in individuals]
        for worse, better in pairwise(sorted(range(len(costs)), key=costs.__getitem__, reverse=True)):
            result[better] = result[worse] + (costs[better] < costs[worse])
        return result
    values = chain.from_iterable([individual.fitness.wvalues for individual in individuals])
    keys = list(np.fromiter(values, np.float64).reshape(len(individuals), -1).T)
    if isinstance(individuals[0], gp.PrimitiveTree):
        keys.append(-np.fromiter(map(len, individuals), np.float64))
    table = np.fmax(keys[::-1], -np.inf)  # NaN is the worst
    order = np.lexsort(table)
    ordered = table[:, order]
    result[order[1:]] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0).cumsum()
    return result


def fittest(ranked: NDArray[np.intp], k: int) -> list[int]:
    """The positions of the best k, best first. Of equals, the earlier comes first."""
    return list(np.argsort(-ranked, kind="stable")[:k].tolist())

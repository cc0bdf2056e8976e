"""Tournaments and elites. Between trees of equal fitness, the smaller is the better."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from deap import gp
from numpy.typing import NDArray

from deapx.core.randomness import generator


def ranks(individuals: Sequence[Any]) -> NDArray[np.intp]:
    """0 for the worst. Equals share a rank."""
    values = chain.from_iterable([individual.fitness.wvalues for individual in individuals])
    keys = list(np.fromiter(values, np.float64).reshape(len(individuals), -1).T)
    if isinstance(individuals[0], gp.PrimitiveTree):
        keys.append(-np.fromiter(map(len, individuals), np.float64))
    table = np.fmax(keys[::-1], -np.inf)  # NaN is the worst
    order = np.lexsort(table)
    ordered = table[:, order]
    result = np.zeros(len(individuals), np.intp)
    result[order[1:]] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0).cumsum()
    return result


def select_tournament(individuals: Sequence[Any], k: int, tournsize: int = 5) -> list[Any]:
    """`tools.selTournament`, with all k tournaments drawn at once."""
    return tournaments(individuals, ranks(individuals), k, tournsize)


def tournaments(individuals: Sequence[Any], ranked: NDArray[np.intp], k: int, tournsize: int) -> list[Any]:
    draws = np.frombuffer(generator().randbytes(4 * k * tournsize), "<u4").reshape(k, tournsize)
    entrants = draws.astype(np.int64) * len(individuals) >> 32
    winners = entrants[np.arange(k), ranked[entrants].argmax(axis=1)]
    return list(map(individuals.__getitem__, winners.tolist()))


def fittest(ranked: NDArray[np.intp], k: int) -> list[int]:
    """The positions of the best k, best first. Of equals, the earlier comes first."""
    return list(np.argsort(-ranked, kind="stable")[:k].tolist())

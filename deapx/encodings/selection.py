"""Tournaments, as the `select` of deapx's toolboxes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deapx.core.randomness import generator
from deapx.core.ranking import ranks


def select_tournament(individuals: Sequence[Any], k: int, tournsize: int = 5) -> list[Any]:
    """`tools.selTournament`, with all k tournaments drawn at once. Between equally fit trees, the smaller wins."""
    return tournaments(individuals, ranks(individuals), k, tournsize)


def tournaments(individuals: Sequence[Any], ranked: NDArray[np.intp], k: int, tournsize: int) -> list[Any]:
    draws = np.frombuffer(generator().randbytes(4 * k * tournsize), "<u4").reshape(k, tournsize)
    entrants = draws.astype(np.int64) * len(individuals) >> 32
    winners = entrants[np.arange(k), ranked[entrants].argmax(axis=1)]
    return list(map(individuals.__getitem__, winners.tolist()))

"""Lexicase selection on a table of errors."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from deapx.core.errors import DataError
from deapx.core.randomness import generator
from deapx.engine import kernels

_AT_A_TIME = 128


def lexicase_winners(errors: ArrayLike, epsilon: float | None = None) -> Iterator[int]:
    """Rows that lexicase picks, without end. Each row has an individual's error on every case. NaN is the worst.

    Without `epsilon`, it is 0 for whole numbers and otherwise each case's median absolute deviation.
    """
    table, kernel = np.ascontiguousarray(errors, float), kernels.lexicase
    if table.ndim != 2 or not table.size:
        raise DataError(f"errors must have a row for each individual and a column for each case, not {table.shape}.")
    by_case, kinds = np.empty(table.shape[::-1]), np.empty(len(table), np.int64)
    whole = kernel.prepare(table, by_case, kinds)
    slack = np.full(len(by_case), epsilon or 0.0)
    if epsilon is None and not whole:
        kernel.deviations(np.sort(by_case, axis=1), slack)
    # Individuals that do alike on every case stand or fall together, so each kind enters only once.
    members = kinds.argsort(kind="stable")
    starts = np.append(np.unique(kinds[members], return_index=True)[1], len(members))
    winners = np.empty(_AT_A_TIME, np.int64)
    while True:
        kernel.select(by_case, slack, members, starts, generator().getrandbits(63), winners)
        yield from winners.tolist()

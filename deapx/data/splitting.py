"""The seeded division of rows into training and test rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deapx.core.errors import DataError, check_count, check_probability

Rows = tuple[NDArray[Any], NDArray[Any]]


def split(X: ArrayLike, y: ArrayLike, seed: int, *, stratify: bool = False, test: float = 0.3) -> tuple[Rows, Rows]:
    """`(X_train, y_train), (X_test, y_test)`, with the share `test` of the rows held out. See `split_rows`."""
    inputs, target = np.asarray(X), np.asarray(y)
    if len(inputs) != len(target):
        raise DataError(f"X has {len(inputs):,} rows and y has {len(target):,}. They must match.")
    training, held_out = split_rows(target, seed, stratify=stratify, test=test)
    return (inputs[training], target[training]), (inputs[held_out], target[held_out])


def split_rows(
    y: ArrayLike, seed: int, *, stratify: bool = False, test: float = 0.3
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the training rows and of the test rows, each in shuffled order.

    The test rows' count is rounded down, but is at least one if `test` is above 0. With `stratify`, each class in `y`
    gives its share of them, to within a row, and always keeps a training row. No global generator is touched.
    """
    target = np.asarray(y)
    rows = len(target)
    share = check_probability("test", test)
    wanted = max(math.floor(rows * share + 1e-9), share > 0)
    classes = np.unique(target, return_inverse=True)[1].ravel() if stratify else np.zeros(rows, np.intp)
    sizes = np.bincount(classes)
    if not rows or wanted > rows - len(sizes):
        kept = f"each of the {len(sizes):,} classes" if stratify else "training"
        raise DataError(f"Cannot hold out {wanted:,} of {rows:,} rows for testing and keep a row for {kept}.")
    # NumPy promises that a bit generator's raw stream never changes. It promises no such thing of `permutation`.
    order = np.argsort(np.random.PCG64(check_count("seed", seed, 0)).random_raw(rows), kind="stable")
    held_out = np.zeros(rows, bool)
    shuffled = classes[order]
    for label, quota in enumerate(_quotas(sizes, wanted)):
        held_out[np.flatnonzero(shuffled == label)[:quota]] = True
    return order[~held_out], order[held_out]


def _quotas(sizes: NDArray[np.intp], wanted: int) -> NDArray[np.intp]:
    """Share `wanted` rows among classes by largest remainder, taking no class's last row."""
    rows = sizes.sum()
    quotas: NDArray[np.intp] = sizes * wanted // rows
    for _ in range(wanted - quotas.sum()):
        owed = np.where(quotas < sizes - 1, sizes * wanted / rows - quotas, -np.inf)
        quotas[owed.argmax()] += 1
    return quotas

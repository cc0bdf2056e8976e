"""Means, scatter matrices and their Cholesky factors, for the outputs of several programs side by side.

`outputs` has one row for each program, and `picks` says which of its rows are wanted. Matrices have an even
size and are worked on two rows at a time: eight independent sums keep the CPU's multipliers busy, where four do not.
"""

import math
from typing import Any

from deapx.engine.kernels.compiler import inlined
from deapx.engine.kernels.lanes import fma, load, spread, store, total
from deapx.engine.layout import LANES

SPAN = 256  # rows that are centred at a time


@inlined
def scatter(outputs: Any, picks: Any, weights: Any, first: int, last: int, work: Any, mean: Any, matrix: Any) -> float:
    """Fill `mean` and the lower triangle of `matrix` from rows `first` to `last`, and return their total weight.

    `weights` has two rows: the weights and their square roots. `work` has SPAN columns and as many rows as `matrix`.
    """
    width, size, sums = outputs.shape[1], len(picks), spread(0.0)
    for row in range(first, last, LANES):
        sums = sums + load(weights, row)
    weight: float = total(sums)
    for i in range(size):
        # Averaging the differences from one value keeps the mean of a constant exact, and so its scatter 0.
        origin, sums = outputs[picks[i], first], spread(0.0)
        for row in range(first, last, LANES):
            sums = fma(load(outputs, picks[i] * width + row) - origin, load(weights, row), sums)
        mean[i] = origin + total(sums) / weight
    for i in range(size + size % 2):
        for j in range(i + 2 - i % 2):
            matrix[i, j] = 0.0
    for start in range(first, last, SPAN):
        rows = min(SPAN, last - start)
        for i in range(size + size % 2):
            source, centre = picks[min(i, size - 1)] * width + start, mean[min(i, size - 1)]
            for row in range(0, rows, LANES):
                store(work, i * SPAN + row, (load(outputs, source + row) - centre) * load(weights, width + start + row))
        for i in range(0, size, 2):
            for j in range(i + 2):
                upper = lower = spread(0.0)
                for row in range(0, rows, LANES):
                    x = load(work, j * SPAN + row)
                    upper = fma(x, load(work, i * SPAN + row), upper)
                    lower = fma(x, load(work, (i + 1) * SPAN + row), lower)
                matrix[i, j] += total(upper)
                matrix[i + 1, j] += total(lower)
    return weight


@inlined
def factorise(matrix: Any, size: int, tolerance: float, factor: Any) -> int:
    """Fill the lower triangle of `factor`, and return the number of columns left out.

    A column is left out, as zeros, if those before it explain all of it but a share of `tolerance`.
    """
    dropped = 0
    for j in range(size):
        scale = 0.0
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if i == j:
                scale = 1.0 / math.sqrt(rest) if tolerance * matrix[j, j] < rest < math.inf else 0.0
                dropped += scale == 0.0
            factor[i, j] = rest * scale
    return dropped


@inlined
def back_substitute(factor: Any, size: int, row: int) -> None:
    """Turn a row below the triangle into coefficients. A column that was left out gets 0."""
    for j in range(size - 1, -1, -1):
        rest = factor[row, j]
        for i in range(j + 1, size):
            rest -= factor[i, j] * factor[row, i]
        factor[row, j] = rest / factor[j, j] if factor[j, j] else 0.0

"""M3GP's classifier. The rows are sorted by class, and each class is padded to whole vectors with rows of weight 0."""

import math
from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import FLOAT, FLOAT_TABLE, INTS, inlined, kernel
from deapx.engine.kernels.lanes import Lanes, fma, load, select, some, spread, store, total
from deapx.engine.kernels.moments import SPAN, factorise, scatter
from deapx.engine.layout import LANES

_WORST_CONDITION = 1e10


@inlined
def _invert(factor: Any, size: int, inverse: Any) -> None:
    """The inverse of a lower triangle, a row at a time, as a combination of the rows above."""
    for i in range(size):
        scale = 1.0 / factor[i, i]
        for column in range(0, i, LANES):
            sums = spread(0.0)
            for k in range(column, i):
                sums = fma(factor[i, k], load(inverse, k * inverse.shape[1] + column), sums)
            store(inverse, i * inverse.shape[1] + column, sums * -scale)
        inverse[i, i] = scale


@inlined
def _well_conditioned(matrix: Any, inverse: Any, size: int) -> bool:
    """Whether the condition number in the 1-norm is within bounds. The traces bound it, which mostly settles it."""
    trace, squares = 0.0, spread(0.0)
    for i in range(size):
        trace += matrix[i, i]
        for column in range(0, i + 1, LANES):
            entries = load(inverse, i * inverse.shape[1] + column)
            squares = fma(entries, entries, squares)
    bound = trace * total(squares)
    if not _WORST_CONDITION / size < bound < _WORST_CONDITION * size**3:
        return bool(bound <= _WORST_CONDITION / size)
    norm = inverse_norm = 0.0
    for j in range(size):
        column_sum = inverse_sum = 0.0
        for i in range(size):
            entry = 0.0
            for k in range(max(i, j), size):
                entry += inverse[k, i] * inverse[k, j]
            column_sum, inverse_sum = column_sum + abs(matrix[max(i, j), min(i, j)]), inverse_sum + abs(entry)
        norm, inverse_norm = max(norm, column_sum), max(inverse_norm, inverse_sum)
    return norm * inverse_norm <= _WORST_CONDITION


@inlined
def _distance(
    outputs: Any, picks: Any, row: int, means: Any, whiteners: Any, label: int, work: Any, bound: Lanes
) -> Lanes:
    """Squared distances of a vector of rows from a class. The sum only grows, so it stops once all are past `bound`."""
    distance, size = spread(0.0), len(picks)
    for i in range(0, size, 2):
        for j in range(i, i + 2):
            source = min(j, size - 1)
            store(work, j * LANES, load(outputs, picks[source] * outputs.shape[1] + row) - means[label, source])
        upper = lower = spread(0.0)
        for j in range(np.uint64(i + 2)):
            x = load(work, np.int64(j) * LANES)
            upper = fma(whiteners[np.uint64(label), np.uint64(i), j], x, upper)
            lower = fma(whiteners[np.uint64(label), np.uint64(i + 1), j], x, lower)
        distance = fma(lower, lower, fma(upper, upper, distance))
        if not some(distance <= bound):
            break
    return distance


@kernel(FLOAT_TABLE, INTS, FLOAT_TABLE, INTS, INTS, FLOAT_TABLE, FLOAT[:, :, ::1], nogil=True)
def classify(outputs: Any, picks: Any, weights: Any, bounds: Any, counts: Any, means: Any, whiteners: Any) -> float:
    """The weight of the rows that lie nearest to their own class, or -1 if an output is not finite.

    Class c has `counts[c]` rows, from `bounds[c]`. Fills each class's mean and whitener W, which must come as zeros,
    with an even number of rows and whole vectors of columns: the squared distance of x is |W (x − mean)|².
    """
    size, even = len(picks), whiteners.shape[1]
    work, matrix, factor = np.empty((even, SPAN)), np.empty((even, even)), np.empty((even, even))
    for label in range(len(counts)):
        whitener = whiteners[label]
        weight = scatter(outputs, picks, weights, bounds[label], bounds[label + 1], work, means[label], matrix)
        for i in range(size):
            if not abs(means[label, i]) < math.inf:
                return -1.0
        usable = counts[label] > size and not factorise(matrix, size, 0.0, factor)
        if usable:
            _invert(factor, size, whitener)
            usable = _well_conditioned(matrix, whitener, size)
        scale = math.sqrt(weight * (counts[label] - 1) / counts[label])  # from scatter to sample covariance
        for i in range(size):
            for j in range(i + 1):
                whitener[i, j] = whitener[i, j] * scale if usable else 1.0 * (i == j)
    hits = spread(0.0)
    for label in range(len(counts)):
        for row in range(bounds[label], bounds[label + 1], LANES):
            # The distance from the rows' own class, or -1 for those that another class has taken.
            own = spread(math.inf)
            for turn in range(len(counts)):
                rival = label if turn == 0 else turn - (turn <= label)
                distance = _distance(outputs, picks, row, means, whiteners, rival, work, own)
                if turn == 0:
                    own = select(distance < math.inf, distance, -1.0)
                else:
                    own = select(distance <= own if rival < label else distance < own, -1.0, own)
            hits = hits + select(own >= 0.0, load(weights, row), 0.0)
    return float(total(hits))

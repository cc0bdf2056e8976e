"""A linear model over the outputs of several programs."""

import math
from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import FLOAT_TABLE, FLOATS, INTS, kernel
from deapx.engine.kernels.lanes import fma, load, spread, total
from deapx.engine.kernels.moments import SPAN, back_substitute, factorise, scatter
from deapx.engine.layout import FLAT, LANES

_COLLINEAR = 1e-10


@kernel(FLOAT_TABLE, INTS, FLOAT_TABLE, FLOATS, nogil=True)
def regress(outputs: Any, picks: Any, weights: Any, coefficients: Any) -> float:
    """The weighted sum of squared errors of predicting the last of `picks` from the others.

    Fills `coefficients`, with the intercept last. An output that is constant, or that earlier ones explain, gets 0.
    """
    size, width = len(picks) - 1, outputs.shape[1]
    even = len(picks) + len(picks) % 2
    work, matrix, factor, mean = np.empty((even, SPAN)), np.empty((even, even)), np.empty((even, even)), np.empty(even)
    weight = scatter(outputs, picks, weights, 0, width, work, mean, matrix)
    for j in range(size):
        if not matrix[j, j] < math.inf:
            return math.inf
        if math.sqrt(matrix[j, j] / weight) <= FLAT * abs(mean[j]) + 1e-150:
            matrix[j, j] = 0.0
    factorise(matrix, size + 1, _COLLINEAR, factor)
    back_substitute(factor, size, size)
    intercept = mean[size]
    for j in range(size - 1, -1, -1):
        coefficients[j] = factor[size, j]
        intercept -= coefficients[j] * mean[j]
    coefficients[size] = intercept
    # The residuals are summed afresh: the factor's last entry holds the same sum, but only to half the digits.
    squares = spread(0.0)
    for row in range(0, width, LANES):
        residual = load(outputs, picks[size] * width + row) - mean[size]
        for j in range(size):
            residual = fma(load(outputs, picks[j] * width + row) - mean[j], -coefficients[j], residual)
        squares = fma(residual * load(weights, row), residual, squares)
    error: float = total(squares)
    return error if error < math.inf else math.inf

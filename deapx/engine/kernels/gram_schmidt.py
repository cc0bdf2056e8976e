"""Least squares by modified Gram-Schmidt, which keeps the digits of an exact law that normal equations would lose.

Each row of a table is one vector, of any length: the last few cells, short of a vector of lanes, go one by one.
"""

import math
from typing import Any

from deapx.engine.kernels.compiler import FLOAT_TABLE, helper, kernel
from deapx.engine.kernels.lanes import fma, load, spread, store, total
from deapx.engine.kernels.moments import back_substitute
from deapx.engine.layout import FLAT, LANES


@helper
def dot(a: Any, i: int, b: Any, j: int) -> float:
    width, sums = a.shape[1], spread(0.0)
    for cell in range(0, width - width % LANES, LANES):
        sums = fma(load(a, i * width + cell), load(b, j * width + cell), sums)
    product: float = total(sums)
    for cell in range(width - width % LANES, width):
        product += a[i, cell] * b[j, cell]
    return product


@helper
def project_out(rows: Any, i: int, basis: Any, j: int) -> float:
    """Take from row i its part along a unit vector, and return how much that was."""
    width, share = rows.shape[1], dot(rows, i, basis, j)
    for cell in range(0, width - width % LANES, LANES):
        store(rows, i * width + cell, fma(load(basis, j * width + cell), -share, load(rows, i * width + cell)))
    for cell in range(width - width % LANES, width):
        rows[i, cell] -= share * basis[j, cell]
    return share


@helper
def regress_rows(rows: Any, factor: Any) -> float:
    """Make the first rows, one for each column of `factor`, orthonormal, and turn the others into their residuals.

    `factor` gets the triangle, and below it the others' coefficients. Returns the least novelty of a first row.
    """
    size, least = factor.shape[1], 1.0
    for i in range(len(rows)):
        before = math.sqrt(dot(rows, i, rows, i)) if i < size else 0.0
        for j in range(min(i, size)):
            factor[i, j] = project_out(rows, i, rows, j)
        if i < size:
            length = math.sqrt(dot(rows, i, rows, i))
            novel = FLAT * before < length < math.inf
            factor[i, i], scale = (length, 1 / length) if novel else (0.0, 0.0)
            least = min(least, length / before if novel else 0.0)
            for cell in range(rows.shape[1]):
                rows[i, cell] *= scale
    for i in range(size, len(factor)):
        back_substitute(factor, size, i)
    return least


@kernel(FLOAT_TABLE, FLOAT_TABLE, nogil=True)
def solve(rows: Any, factor: Any) -> float:
    """`regress_rows`. `factor` comes as zeros, and has a further square of rows for the triangle's inverse."""
    for j in range(factor.shape[1]):
        factor[len(rows) + j, j] = 1.0
    return regress_rows(rows, factor)

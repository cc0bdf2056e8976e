"""Sums of squared errors, gathered block by block while the outputs are still in the cache.

`sums` has a row for each program: its error, then SUMS numbers for each chunk. With linear scaling these are a shift,
Σwd, Σwdy and Σwd², where d is the output less the shift and y the centred target. The shift is the chunk's first
output, so a large offset cancels before anything is squared. Without scaling only the last is used, for the error.
`totals` has a row for each block: Σw, Σwy and Σwy² from the start of its chunk.
"""

import math
from typing import Any

from deapx.engine.kernels.compiler import inlined
from deapx.engine.kernels.lanes import fma, load, spread, total
from deapx.engine.layout import BLOCK, CHUNK, FLAT, LANES, LOST, SUMS

SHIFT, LINEAR, CROSS, SQUARES = range(SUMS)


@inlined
def add_block(
    scaled: bool, memory: Any, output: tuple[int, int], table: Any, start: int, rows: int, sums: Any, program: int
) -> None:
    """The table's last two rows are the target and the weights. Padding has weight 0."""
    weights = table.size - table.shape[1] + start
    target = weights - table.shape[1]
    at = 1 + start // CHUNK * SUMS
    linear = cross = squares = spread(0.0)
    if start % CHUNK == 0:
        sums[program, at + SHIFT] = memory[output[0]]
        sums[program, at + LINEAR] = sums[program, at + CROSS] = sums[program, at + SQUARES] = 0.0
    if scaled:
        shift = sums[program, at + SHIFT]
        for row in range(0, rows, LANES):
            d = load(memory, output[0] + (row & output[1])) - shift
            weighted = d * load(table, weights + row)
            linear, squares = linear + weighted, fma(weighted, d, squares)
            cross = fma(weighted, load(table, target + row), cross)
        sums[program, at + LINEAR] += total(linear)
        sums[program, at + CROSS] += total(cross)
    else:
        for row in range(0, rows, LANES):
            d = load(memory, output[0] + (row & output[1])) - load(table, target + row)
            squares = fma(d * load(table, weights + row), d, squares)
    sums[program, at + SQUARES] += total(squares)


@inlined
def error_so_far(scaled: bool, sums: Any, totals: Any, block: int) -> float:
    """The first program's error from the start of the chunk through `block`.

    With scaling it is that of the best line through these rows alone, which no line for all rows can beat.
    """
    at = 1 + block * BLOCK // CHUNK * SUMS
    squares: float = sums[0, at + SQUARES]
    if not scaled or not squares < math.inf:
        return squares
    weight, y, yy, linear = totals[block, 0], totals[block, 1], totals[block, 2], sums[0, at + LINEAR]
    xx, xy = squares - linear * linear / weight, sums[0, at + CROSS] - linear * y / weight
    if not xx > 1e-5 * squares > 1e-290:  # too near a constant to trust the quotient
        return float(yy - y * y / weight) if squares == 0.0 and linear == 0.0 else 0.0
    return float(yy - y * y / weight - xy / xx * xy)


@inlined
def conclude(scaled: bool, sums: Any, totals: Any) -> None:
    """Combine each program's chunks, in order, into its error. A non-finite output gives infinity."""
    for program in range(len(sums)):
        weight = y = yy = mean = xx = xy = 0.0
        for chunk in range((sums.shape[1] - 1) // SUMS):
            at, last = 1 + chunk * SUMS, min((chunk + 1) * (CHUNK // BLOCK), len(totals)) - 1
            squares, linear = sums[program, at + SQUARES], sums[program, at + LINEAR]
            if squares == LOST or not squares < math.inf:
                xx = squares
                break
            if not scaled:
                xx += squares
                continue
            # Chan's update of the centred sums, with means taken from the first chunk's shift.
            more, more_y = totals[last, 0], totals[last, 1]
            step = sums[program, at + SHIFT] - sums[program, 1 + SHIFT] + linear / more - mean
            step_y = more_y / more - (y / weight if chunk else 0.0)
            share = weight * more / (weight + more)
            xx += max(squares - linear / more * linear, 0.0) + share * step * step
            xy += sums[program, at + CROSS] - linear / more * more_y + share * step * step_y
            weight, y, yy = weight + more, y + more_y, yy + totals[last, 2]
            mean += step * (more / weight)
        if scaled and 0.0 <= xx < math.inf:
            flat = math.sqrt(xx / weight) <= FLAT * abs(mean + sums[program, 1 + SHIFT]) + 1e-150
            xx = max(yy - y * y / weight - (0.0 if flat else xy / xx * xy), 0.0)
        sums[program, 0] = xx if xx < math.inf else math.inf

"""Runs a batch of programs over the rows of a table.

The table has one row for each column of the data, then the target and the weights, all padded to whole vectors.
"""

import math
from typing import Any

import numpy as np

from deapx.engine.code import Op
from deapx.engine.kernels.compiler import BOOL, BYTES, FLOAT, FLOAT_TABLE, INT, kernel
from deapx.engine.kernels.errors import SQUARES, add_block, conclude, error_so_far
from deapx.engine.kernels.lanes import load, spread, store
from deapx.engine.kernels.operations import arithmetic, other
from deapx.engine.kernels.planner import ACTION, FINISH, TARGET, A, B, C, plan
from deapx.engine.layout import BLOCK, CHUNK, LANES, LOST, OUTPUTS, SCALED_ERROR, SUMS, UNKNOWN


@kernel(BYTES, FLOAT_TABLE, FLOAT_TABLE, INT, FLOAT, INT, INT, FLOAT_TABLE, nogil=True)
def sweep(code: bytes, table: Any, totals: Any, mode: int, limit: float, first: int, last: int, out: Any) -> float:
    """Go over rows `first` to `last`, which are whole chunks. `out` gets the outputs, or the sums of `errors`.

    A lone program is given up as LOST once its error passes `limit`. A sweep of all rows also concludes the errors,
    and returns the first. Nothing is done, and UNKNOWN returned, if a program has a foreign primitive or a parameter.
    """
    width, scaled = table.shape[1], mode == SCALED_ERROR
    twins = np.empty(len(out), np.int64)
    steps, once, length, size = plan(np.frombuffer(code, np.int64), len(table) - 2, twins)
    if not length:
        return UNKNOWN
    numbers = np.frombuffer(code, np.float64)
    memory = np.empty(size, np.float64)
    varying, error = once * LANES, 0.0
    # The steps that depend on no column run first, on one vector, as if they were a block of their own.
    for start in range(first - BLOCK, last, BLOCK):
        begin, end, rows = (0, once, LANES) if start < first else (once, length, min(BLOCK, last - start))
        for step in range(begin, end):
            action, target = steps[step, ACTION], steps[step, TARGET]
            a = steps[step, A], -int(steps[step, A] >= varying)
            b = steps[step, B], -int(steps[step, B] >= varying)
            if action == Op.ADD:
                arithmetic(Op.ADD, memory, target, a, b, rows)
            elif action == Op.SUB:
                arithmetic(Op.SUB, memory, target, a, b, rows)
            elif action == Op.MUL:
                arithmetic(Op.MUL, memory, target, a, b, rows)
            elif action == Op.PDIV:
                arithmetic(Op.PDIV, memory, target, a, b, rows)
            elif action == Op.COLUMN:
                for row in range(0, rows, LANES):
                    store(memory, target + row, load(table, a[0] * width + start + row))
            elif action == Op.CONSTANT:
                store(memory, target, spread(numbers[a[0]]))
            elif action != FINISH:
                other(action, memory, target, a, b, (steps[step, C], -int(steps[step, C] >= varying)), rows)
            elif mode == OUTPUTS:
                for row in range(0, rows, LANES):
                    store(out, target * width + start + row, load(memory, a[0] + (row & a[1])))
            else:
                add_block(scaled, memory, a, table, start, rows, out, target)
        if len(out) == 1 and mode != OUTPUTS and start >= first:
            in_chunk = error_so_far(scaled, out, totals, start // BLOCK)
            if not in_chunk < math.inf:
                break
            if error + in_chunk > limit:
                out[0, 1 + start // CHUNK * SUMS + SQUARES] = LOST
                break
            if (start + BLOCK) % CHUNK == 0:
                error += in_chunk
    begin, end = (first, last) if mode == OUTPUTS else (1 + first // CHUNK * SUMS, 1 + -(-last // CHUNK) * SUMS)
    for program in range(len(out)):
        if twins[program] != program:
            for place in range(begin, end):
                out[program, place] = out[twins[program], place]
    if mode == OUTPUTS or last - first < width:
        return 0.0
    conclude(scaled, out, totals)
    return float(out[0, 0])


@kernel(BOOL, FLOAT_TABLE, FLOAT_TABLE)
def conclude_parts(scaled: bool, sums: Any, totals: Any) -> None:
    """Conclude the errors once several sweeps have each done a part of the rows."""
    conclude(scaled, sums, totals)

"""Data in the layout that the kernels read."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deapx.engine import kernels
from deapx.engine.code import WORD, Op, has_parameters, symbol
from deapx.engine.layout import BLOCK, CHUNK, ERROR, LANES, OUTPUTS, SCALED_ERROR, SUMS, UNKNOWN
from deapx.engine.stack import Foreign, StackMachine
from deapx.engine.threads import share_rows, thread_count

Floats = NDArray[np.float64]

_FIRST_COLUMN = symbol(Op.COLUMN)
_WORK_PER_THREAD = 1_500_000  # nodes × rows that repay waking a thread


def aligned(rows: int, width: int) -> Floats:
    """An empty table that starts on a cache line. A vector that straddles two lines takes twice as long to load."""
    spare = np.empty(rows * width + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + rows * width].reshape(rows, width)


class Table:
    """Rows of inputs, with a target and weights if errors are wanted.

    With `scaled`, errors are those of the best straight line through a program's output. `foreign` is a language's
    table of the primitives that the kernels do not know.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats | None = None,
        weights: Floats | None = None,
        scaled: bool = False,
        foreign: Sequence[Foreign] = (),
    ) -> None:
        self.rows, columns = X.shape
        self.width = -(-self.rows // LANES) * LANES
        self.data = aligned(columns + 2, self.width)
        for start in range(0, self.rows, CHUNK):  # transposing piece by piece stays in the cache
            self.data[:columns, start : min(start + CHUNK, self.rows)] = X[start : start + CHUNK].T
        target, weight = self.data[-2:, : self.rows]
        target[:], weight[:] = 0.0 if y is None else y, 1.0 if weights is None else weights
        self.weight = float(weight.sum())
        if scaled:
            target -= (target * weight).sum() / self.weight
        # Padding repeats a real row, so it is finite wherever the real rows are.
        self.data[:-1, self.rows :], self.data[-1, self.rows :] = self.data[:-1, self.rows - 1, None], 0.0
        self.mode = SCALED_ERROR if scaled else ERROR
        starts = np.arange(0, self.rows, BLOCK)
        blocks = np.column_stack([np.add.reduceat(weight * target**power, starts) for power in range(3)])
        self.target_squares = float(blocks[:, 2].sum())
        chunks = np.split(blocks, range(CHUNK // BLOCK, len(blocks), CHUNK // BLOCK))
        self._totals = np.concatenate([chunk.cumsum(axis=0) for chunk in chunks])
        self._sums = 1 + SUMS * len(chunks)
        self._stack = StackMachine(self.data[:columns, : self.rows], foreign)

    def fingerprint(self) -> object:
        return self.data, self.mode

    def outputs(self, programs: Sequence[bytes]) -> Floats:
        """A row of outputs for each program."""
        out = np.empty((len(programs), self.width))
        self.write_outputs(programs, out)
        return out[:, : self.rows]

    def write_outputs(self, programs: Sequence[bytes], out: Floats) -> None:
        """The same, padding included, into a C-contiguous array."""
        if out.shape != (len(programs), self.width) or not out.flags.c_contiguous:
            raise ValueError("`out` does not fit these programs")
        if programs and self._sweep(b"".join(programs), OUTPUTS, math.inf, out) == UNKNOWN:
            # Each program goes its own way, so that its result never depends on the others in the batch.
            for program, row in zip(programs, out, strict=True):
                if self._sweep(program, OUTPUTS, math.inf, row[None]) == UNKNOWN:
                    self._write_foreign(program, row)

    def squared_errors(self, programs: Sequence[bytes]) -> Floats:
        """Each program's weighted sum of squared errors: infinite if an output is not finite, UNKNOWN with a `c[i]`."""
        sums = np.empty((len(programs), self._sums))
        if programs and self._sweep(b"".join(programs), self.mode, math.inf, sums) == UNKNOWN:
            sums[:, 0] = [self.squared_error(program) for program in programs]
        return sums[:, 0]

    def squared_error(self, program: bytes, limit: float = math.inf) -> float:
        """The same for one program, or LOST as soon as the sum is seen to pass `limit`."""
        sums = np.empty((1, self._sums))
        error = self._sweep(program, self.mode, limit, sums)
        if error == UNKNOWN and not has_parameters(program):
            table = np.empty((3, self.width))
            self._write_foreign(program, table[0])
            table[1:] = self.data[-2:]
            error = kernels.interpreter.sweep(_FIRST_COLUMN, table, self._totals, self.mode, limit, 0, self.width, sums)
        return error

    def _write_foreign(self, program: bytes, row: Floats) -> None:
        row[: self.rows] = self._stack.output(program)
        row[self.rows :] = row[self.rows - 1]

    def _sweep(self, code: bytes, mode: int, limit: float, out: Floats) -> float:
        sweep, width = kernels.interpreter.sweep, self.width
        if width <= CHUNK or (worth := len(code) // WORD * width // _WORK_PER_THREAD) < 2:
            result: float = sweep(code, self.data, self._totals, mode, limit, 0, width, out)
            return result
        parts = share_rows(
            lambda first, last: sweep(code, self.data, self._totals, mode, limit, first, last, out),
            width,
            min(worth, thread_count()),
        )
        if len(parts) == 1 or mode == OUTPUTS or parts[0] == UNKNOWN:
            return parts[0]
        kernels.interpreter.conclude_parts(mode == SCALED_ERROR, out, self._totals)
        return float(out[0, 0])

"""The outputs of recent programs, so that a multitree's unchanged dimensions are not computed again."""

import threading
from collections.abc import Sequence

import numpy as np

from deapx.engine.table import Table, aligned

_BYTES = 32 * 2**20


class OutputStore:
    """Rows of `outputs`, filled in turn and all forgotten when they run out. Row 0 holds the table's target.

    Hold `lock` from `rows_for` until those rows have been read.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.lock = threading.Lock()
        self.weights = aligned(2, table.width)
        self.weights[:] = table.data[-1], np.sqrt(table.data[-1])
        self._rows: dict[bytes, int] = {}
        self._allocate(min(4096, _BYTES // (8 * table.width)))

    def __reduce__(self) -> tuple[type, tuple[Table]]:
        return type(self), (self.table,)

    def _allocate(self, programs: int) -> None:
        self.outputs = aligned(1 + programs, self.table.width)
        self.outputs[0] = self.table.data[-2]

    def rows_for(self, programs: Sequence[bytes]) -> list[int]:
        """The row that holds each program's outputs."""
        rows = self._rows
        new = [program for program in programs if program not in rows]
        if new:
            if len(rows) + len(new) >= len(self.outputs):
                rows.clear()
                new = list(programs)
                if len(new) >= len(self.outputs):
                    self._allocate(len(new) + 8)
            new, first = list(dict.fromkeys(new)), 1 + len(rows)
            self.table.write_outputs(new, self.outputs[first : first + len(new)])
            rows.update(zip(new, range(first, first + len(new)), strict=True))
        return list(map(rows.__getitem__, programs))

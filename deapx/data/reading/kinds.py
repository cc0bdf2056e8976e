"""What a grid's first rows show of its columns, against which a row is told to be names, units or data."""

from collections.abc import Sequence

from deapx.data.cells import MISSING_NUMBER, is_number
from deapx.data.reading.grid import Grid, Positions
from deapx.data.units import is_unit


class Kinds:
    """The first rows, and what they show of the columns: which are in use, and which hold numbers."""

    def __init__(self, grid: Grid, positions: Positions) -> None:
        self.grid, self.positions, self.rows = grid, positions, grid.rows(positions)
        self.used = [at for at in range(len(grid.columns)) if any(row[at] for row in self.rows)] or [0]
        full = [row for row in self.rows if self.is_full(row)] or self.rows
        self.later = full[len(full) // 2 :][-20:]
        self.numeric = []
        for at in self.used:
            numbers, words = _tally([row[at] for row in self.later])
            if numbers >= max(words, 1):
                self.numeric.append(at)

    def is_full(self, row: list[str]) -> bool:
        return 2 * sum(map(bool, row)) > len(self.used) or (len(row) == 2 and bool(row[1]))  # an index has no name

    def misfits(self, position: int) -> bool:
        """Whether the row at this position in the grid was written with too few or too many cells."""
        return self.grid.widths[position] <= self.used[-1] or position in self.grid.overflow

    def tally(self, row: list[str]) -> tuple[int, int]:
        return _tally([row[at] for at in self.numeric])

    def is_data(self, index: int) -> bool:
        row = self.rows[index]
        numbers, words = self.tally(row)
        return numbers > words and not row[0].endswith(":") and not self.misfits(self.positions[index])

    def is_wordy(self, row: list[str]) -> bool:
        """Whether the row has words where numbers belong, and no numbers there."""
        return not self.tally(row)[0] and any(row[at] not in MISSING_NUMBER for at in self.numeric)

    def is_units(self, row: list[str]) -> bool:
        if set(row) - {""} == {"-"}:  # the sign for a pure number
            return True
        cells = [cell for cell in row if cell not in MISSING_NUMBER]
        return self.is_wordy(row) and 2 * sum(map(is_unit, cells)) > len(cells)


def _tally(cells: Sequence[str]) -> tuple[int, int]:
    """How many of the cells are numbers, and how many are words."""
    found = [is_number(cell) for cell in cells if cell not in MISSING_NUMBER]
    return sum(found), len(found) - sum(found)

"""Telling totals and remarks from the last rows of data."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.data.cells import MISSING_NUMBER, Numerals, is_number, numerals
from deapx.data.reading.grid import Grid, Positions
from deapx.data.reading.kinds import Kinds

_LONGEST_FOOTER = 30
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|totaal|totale)\s?:?", re.I)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(average|avg|mean|median)\s?:?", re.I)
_REMARK = re.compile(r"(sources?|notes?|quelle)\b.*:|\*|©|```", re.I)


def footer_length(grid: Grid, rows: Positions, kinds: Kinds) -> int:
    """How many of the last rows are totals or remarks."""
    tail = rows[1:][-_LONGEST_FOOTER:]
    after_gaps = tail[np.diff(rows)[-_LONGEST_FOOTER:] > 1]
    for count, position in enumerate(tail[::-1]):
        row = grid.row(position)
        at, label = next(((at, cell) for at, cell in enumerate(row) if cell), (0, ""))
        if is_number(label) or label in MISSING_NUMBER or len(kinds.used) < 2:
            return count
        if _SUMMARY.fullmatch(label) and pc.equal(grid.columns[at], label).true_count == 1:
            if at in kinds.numeric or _sums_up(grid, rows[rows < position], row, kinds):
                continue
            if _TOTAL.fullmatch(label):
                raise DataError(
                    f"Line {grid.lines[position]:,} says {label!r}, but is not the sum of the rows above. "
                    f"Set `footer` to {count + 1} to leave it out, or to {count} to keep it."
                )
        misfits = kinds.misfits(position)
        is_apart = (after_gaps <= position).any() or _REMARK.match(label) or at in kinds.numeric
        is_remark = (is_apart or " " in label) if misfits else (is_apart and not kinds.is_full(row))
        if kinds.tally(row)[0] or not is_remark:
            return count
    return len(tail)


def _sums_up(grid: Grid, above: Positions, row: list[str], kinds: Kinds) -> bool:
    """Whether most of the row's numbers are the sum, mean or median of those above, give or take rounding."""
    above = above[[not _SUMMARY.fullmatch(cell) for cell in grid.columns[0].take(above).to_pylist()]]
    agreements = []
    for at in [at for at in kinds.numeric if is_number(row[at])][:5]:
        found = numerals(pa.concat_arrays([grid.columns[at].take(above), pa.array([row[at]])]))
        if isinstance(found, Numerals):
            readings = [found.values(mark) for mark in found.marks]
            agreements.append(any(_is_summary(values[-1], values[:-1]) for values in readings))
    return 2 * sum(agreements) >= len(agreements)


def _is_summary(value: float, values: NDArray[np.float64]) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and np.isclose(value, [values.sum(), values.mean(), np.median(values)], 0.01).any())

"""Where the table lies in a grid of cells: titles, header, units, data, comments, totals and footers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deapx.data.cells import MISSING_NUMBER, Cells, Numerals, is_number, numerals
from deapx.data.grid import WHITE_SPACE, Grid
from deapx.errors import DataError
from deapx.wording import counted, listed, quoted

Positions = NDArray[np.intp]

_GLANCE = 200
_LONGEST_FOOTER = 30
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|totaal|totale)\s?:?", re.I)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(average|avg|mean|median)\s?:?", re.I)
_REMARK = re.compile(r"(sources?|notes?|quelle)\b.*:|\*|©|```", re.I)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–%‰$€£]|°.?|.+/.+|[kMGcmµμn]?(m|g|s|[lL]|Pa|W|Wh|J|N|V|A|Hz|K|mol|bar)[²³23]?"
    r"|h|min|sec|days?|years?|deg|rad|ppm|rpm|psi|ft|lbs?|USD|EUR"
)


@dataclass
class Body:
    """The data rows. `names` is None without a header, and has "" for a column that the header leaves blank."""

    names: list[str] | None
    columns: list[Cells]
    lines: Positions


def find_body(grid: Grid, header: int | None, footer: int | None, notes: list[str]) -> Body:
    """Cut the table out of the grid. `header` is the line of names, 0 for none; `footer` counts the rows below it."""
    written = np.zeros(len(grid.lines), bool)
    for column in grid.columns:
        written |= pc.not_equal(column, "").to_numpy(zero_copy_only=False)
    written[list(grid.overflow)] = True
    comments = _comments(grid, written)
    rows = np.flatnonzero(written & ~comments)
    if not len(rows):
        raise DataError("The file holds no table.")
    kinds = _Kinds(grid, rows[:_GLANCE])
    if header is None:
        names_row, start = _find_header(kinds, grid.lines[rows])
    elif header == 0:
        names_row, start = None, 0
    else:
        if not (named := np.flatnonzero(written & (grid.lines == header))).size:
            raise DataError(f"`header` is {header}, but line {header} is empty or past the end.")
        names_row = int(named[0])
        start = int(np.searchsorted(rows, names_row, "right"))
        start += start < len(kinds.rows) and kinds.is_units(kinds.rows[start])
    above, rows = rows[:start], rows[start:]
    if not len(rows):
        raise DataError("The table has a header but no rows. If that line is data, set `header` to 0.")
    if header is None and names_row is None:
        names_row = _commented_header(grid, np.flatnonzero(comments[: rows[0]]), kinds)
    names = None if names_row is None else _names(grid, names_row, kinds)
    end = len(rows) - (_footer(grid, rows, kinds) if footer is None else footer)
    if end < 1:
        raise DataError(f"`footer` is {footer}, which leaves none of the {counted(len(rows), 'row')}.")
    below, rows = rows[end:], rows[:end]
    _check_widths(grid, rows, kinds)

    remarks = np.flatnonzero(comments)
    _note(notes, grid, above[above != names_row], "above the data", " `header` gives the line of the names.")
    _note(notes, grid, remarks[remarks != names_row], "of comment")
    _note(notes, grid, below, "below the data", " `footer` sets how many.")
    if empty := np.count_nonzero(~written[rows[0] :]):
        notes.append(f"Left out {counted(int(empty), 'empty row')}.")
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    columns = [column[rows[0] : rows[-1] + 1] if unbroken else column.take(rows) for column in grid.columns]
    return Body(names, columns, grid.lines[rows])


class _Kinds:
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
        if set(row) == {"-"}:  # the sign for a pure number
            return True
        cells = [cell for cell in row if cell not in MISSING_NUMBER]
        return self.is_wordy(row) and 2 * sum(bool(_UNIT.fullmatch(cell[:40])) for cell in cells) > len(cells)


def _tally(cells: Sequence[str]) -> tuple[int, int]:
    """How many of the cells are numbers, and how many are words."""
    found = [is_number(cell) for cell in cells if cell not in MISSING_NUMBER]
    return sum(found), len(found) - sum(found)


def _comments(grid: Grid, written: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rows that start with #, unless they look like data: a colour, a rank, or a spreadsheet's error."""
    leading = grid.columns[0]
    hashed: NDArray[np.bool_] = pc.match_substring_regex(leading, "^(#|```)").to_numpy(zero_copy_only=False).copy()
    if hashed.any():
        others = leading.filter(written & ~hashed)[1:_GLANCE]
        among_text = not len(others) or not isinstance(numerals(others), Numerals)
        rows = np.flatnonzero(hashed)
        for position, row in zip(rows, grid.rows(rows), strict=True):
            fits = grid.widths[position] == len(row) and (any(row[1:]) or len(row) == 1)
            if row[0] in MISSING_NUMBER or (fits and among_text and not row[0].startswith("# ")):
                hashed[position] = False
    return hashed


def _find_header(kinds: _Kinds, lines: Positions) -> tuple[int | None, int]:
    """The header's position in the grid, and how many of the written rows come before the data."""
    rows, positions = kinds.rows, kinds.positions
    top = next((index for index, row in enumerate(rows) if kinds.is_full(row)), 0)
    if not kinds.numeric:  # only words: names are the ones that do not come again below
        repeats = sum(any(row[at] == rows[top][at] for row in rows[top + 1 :]) for at in kinds.used)
        return (None, top) if 2 * repeats > len(kinds.used) else (positions[top], top + 1)
    data = next((index for index in range(len(rows)) if kinds.is_data(index)), len(rows))
    named = [index for index in range(data) if kinds.is_full(rows[index]) and kinds.tally(rows[index])[1]]
    while len(named) > 1 and named[-2] + 1 == named[-1] and not kinds.is_wordy(rows[named[-1]]):
        named.pop()  # a row of data with a slip in it
    if not named:
        if data < len(rows) and _are_numbered_names(kinds, data, int(lines[data])):
            return positions[data], data + 1
        sparse = next(
            (index for index in range(data) if kinds.tally(rows[index])[0] and rows[index][0][-1:] != ":"), data
        )
        return None, sparse
    last = named[-1]
    numbers, words = kinds.tally(rows[last])
    if numbers >= words:
        raise _names_or_data(rows[last], lines[last])
    if len(named) > 1 and positions[named[-2]] + 1 == positions[last]:
        upper, lower = rows[named[-2]], rows[last]
        names = [cell for cell in upper if cell]
        alike = kinds.grid.widths[positions[named[-2]]] == kinds.grid.widths[positions[last]]
        if alike and len(set(names)) == len(names) >= sum(map(bool, lower)):
            if not kinds.is_units(lower):
                raise DataError(
                    f"Lines {lines[last - 1]} and {lines[last]} could each hold the columns' names. "
                    "Set `header` to the right line."
                )
            return positions[last - 1], last + 1
    return positions[last], last + 1 + (last + 1 < data and kinds.is_units(rows[last + 1]))


def _are_numbered_names(kinds: _Kinds, index: int, line: int) -> bool:
    """Whether a first row of mostly numbers is a header, such as years or wavelengths."""
    row, rest = kinds.rows[index], kinds.rows[index + 1 :]
    numbered = [at for at in kinds.numeric if re.fullmatch("[0-9]{1,9}", row[at])]
    numbers, words = kinds.tally(row)
    steps = set(np.diff([int(row[at]) for at in numbered]).tolist())
    years = all(1800 < int(row[at]) < 2200 for at in numbered)
    if (
        len(numbered) < numbers
        or not steps
        or min(steps) <= 0
        or not (years or len(steps) == 1 < numbers - 1)
        or not rest
    ):
        return False
    if words:
        return True
    like_it = re.compile("(18|19|20|21)[0-9]{2}" if years else "[0-9]+")
    if 2 * sum(any(like_it.fullmatch(r[at]) for r in rest) for at in numbered) < numbers:
        raise _names_or_data(row, line)
    return False


def _names_or_data(row: list[str], line: int) -> DataError:
    return DataError(
        f"Line {line} ({quoted(', '.join(row))}) could be the columns' names or data. "
        f"Set `header` to {line} if it is names, or to 0."
    )


def _commented_header(grid: Grid, comments: Positions, kinds: _Kinds) -> int | None:
    """The last comment above the data, if it has one name for each column, as `numpy.savetxt` writes it."""
    if len(comments) and grid.row(comments[-1])[0].startswith("#"):
        names = [name for name in _names(grid, comments[-1], kinds) if name]
        if len(names) == len(kinds.used) and not any(is_number(name) or name.endswith(":") for name in names):
            return int(comments[-1])
    return None


def _names(grid: Grid, position: int, kinds: _Kinds) -> list[str]:
    names = grid.row(position)
    width = len(names)
    if names[0].startswith("#"):
        names[0] = names[0].lstrip("# ") or "#"
        if width > 1 and not any(names[1:]):
            names = words if len(words := names[0].split()) == width else [""] * width
    elif kinds.misfits(position):
        labels = [row[0] for row in kinds.later]
        are_labels = len(set(labels)) == len(labels) and (labels[0].isdigit() or 0 not in kinds.numeric)
        if not (are_labels and grid.separator in (WHITE_SPACE, "\t") and grid.widths[position] == width - 1):
            raise _ragged(grid, position)
        names = ["", *names[:-1]]  # R gives its column of row labels no name
    return [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]


def _footer(grid: Grid, rows: Positions, kinds: _Kinds) -> int:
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


def _sums_up(grid: Grid, above: Positions, row: list[str], kinds: _Kinds) -> bool:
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


def _check_widths(grid: Grid, rows: Positions, kinds: _Kinds) -> None:
    """Refuse rows with too few or too many cells: nothing tells which cell belongs to which column."""
    wrong = rows[(grid.widths[rows] <= kinds.used[-1]) | np.isin(rows, list(grid.overflow))]
    if len(wrong):
        raise _ragged(grid, wrong[0])


def _ragged(grid: Grid, position: int) -> DataError:
    cut = "white space" if grid.separator == WHITE_SPACE else repr(grid.separator)
    return DataError(
        f"Line {grid.lines[position]:,} has {counted(int(grid.widths[position]), 'cell')} where most have "
        f"{len(grid.columns):,}, when cut at {cut}. Mend the line, or set `separator`, `header` or `footer`."
    )


def _note(notes: list[str], grid: Grid, rows: Positions, where: str, advice: str = "") -> None:
    if len(rows):
        texts = [" ".join(filter(None, row)) for row in grid.rows(rows[:4])]
        shown = listed([f"{line} ({quoted(text)})" for line, text in zip(grid.lines[rows], texts, strict=False)], 3)
        notes.append(f"Left out {counted(len(rows), 'line')} {where}: {shown}.{advice}")

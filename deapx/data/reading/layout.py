"""Where the table lies in a grid of cells: titles, header, units, data, comments, totals and footers."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted, listed, quoted
from deapx.data.cells import MISSING_NUMBER, Cells, Numerals, numerals
from deapx.data.reading.footer import footer_length
from deapx.data.reading.grid import Grid, Positions, no_such_line, ragged_error
from deapx.data.reading.header import commented_header, find_header, header_names
from deapx.data.reading.kinds import Kinds

_GLANCE = 200


@dataclass
class Body:
    """The data rows. `names` is None without a header, and has "" for a column that the header leaves blank."""

    names: list[str] | None
    columns: list[Cells]
    lines: Positions
    units: list[str]  # for each column, from a row of units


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
    preamble, rows = np.split(rows, [np.searchsorted(grid.lines[rows][:-1], header or 0)])
    kinds = Kinds(grid, rows[:_GLANCE])
    if header is None:
        names_row, start = find_header(kinds, grid.lines[rows])
    elif header == 0:
        names_row, start = None, 0
    else:
        if not (named := np.flatnonzero(written & (grid.lines == header))).size:
            raise no_such_line(header)
        names_row = int(named[0])
        start = int(np.searchsorted(rows, names_row, "right"))
        start += start < len(kinds.rows) and kinds.is_units(kinds.rows[start])
    above, rows = np.append(preamble, rows[:start]), rows[start:]
    if not len(rows):
        raise DataError("The table has a header but no rows. If that line is data, set `header` to 0.")
    if header is None and names_row is None:
        names_row = commented_header(grid, np.flatnonzero(comments[: rows[0]]), kinds)
    names = None if names_row is None else header_names(grid, names_row, kinds)
    end = len(rows) - (footer_length(grid, rows, kinds) if footer is None else footer)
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
    has_units = names_row is not None and len(above) and above[-1] > names_row
    return Body(names, columns, grid.lines[rows], grid.row(above[-1]) if has_units else [""] * len(columns))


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


def _check_widths(grid: Grid, rows: Positions, kinds: Kinds) -> None:
    """Refuse rows with too few or too many cells: nothing tells which cell belongs to which column."""
    wrong = rows[(grid.widths[rows] <= kinds.used[-1]) | np.isin(rows, list(grid.overflow))]
    if len(wrong):
        raise ragged_error(grid, wrong[0])


def _note(notes: list[str], grid: Grid, rows: Positions, where: str, advice: str = "") -> None:
    if len(rows):
        texts = [" ".join(filter(None, row)) for row in grid.rows(rows[:4])]
        shown = listed([f"{line} ({quoted(text)})" for line, text in zip(grid.lines[rows], texts, strict=False)], 3)
        notes.append(f"Left out {counted(len(rows), 'line')} {where}: {shown}.{advice}")

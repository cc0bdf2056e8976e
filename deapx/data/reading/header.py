"""Finding and reading the row of names."""

import re
import unicodedata

import numpy as np

from deapx.core.errors import DataError
from deapx.core.messages import quoted
from deapx.data.cells import is_number
from deapx.data.reading.grid import WHITE_SPACE, Grid, Positions, ragged_error
from deapx.data.reading.kinds import Kinds


def find_header(kinds: Kinds, lines: Positions) -> tuple[int | None, int]:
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


def _are_numbered_names(kinds: Kinds, index: int, line: int) -> bool:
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


def commented_header(grid: Grid, comments: Positions, kinds: Kinds) -> int | None:
    """The last comment above the data, if it has one name for each column, as `numpy.savetxt` writes it."""
    if len(comments) and grid.row(comments[-1])[0].startswith("#"):
        names = [name for name in header_names(grid, comments[-1], kinds) if name]
        if len(names) == len(kinds.used) and not any(is_number(name) or name.endswith(":") for name in names):
            return int(comments[-1])
    return None


def header_names(grid: Grid, position: int, kinds: Kinds) -> list[str]:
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
            raise ragged_error(grid, position)
        names = ["", *names[:-1]]  # R gives its column of row labels no name
    return [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]

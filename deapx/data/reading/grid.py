"""A table's cells as text, before anything is made of them."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted
from deapx.data.cells import Cells

LIMITS = {"bytes": 2**30, "columns": 20_000, "cells": 200_000_000, "cells in a worksheet": 10_000_000}
WHITE_SPACE = " "


@dataclass
class Grid:
    """Columns of trimmed text. For each row, its line in the file and how many cells were written there."""

    columns: list[Cells]
    lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    separator: str = ""  # empty for a worksheet
    overflow: dict[int, list[str]] = field(default_factory=dict)  # by row: the cells beyond the last column
    sheets: str = ""  # a sentence on which worksheet this is, if there was a choice

    def row(self, position: int) -> list[str]:
        """The row at this position, as wide as the grid."""
        return [column[position].as_py() for column in self.columns]

    def rows(self, positions: NDArray[np.intp]) -> list[list[str]]:
        """The rows at these positions, each as wide as the grid."""
        return [list(row) for row in zip(*(column.take(positions).to_pylist() for column in self.columns), strict=True)]


def check_size(what: str, size: int) -> None:
    """Refuse a table that is past one of the limits."""
    if size > (limit := LIMITS[what]):
        raise DataError(f"The table has more than {limit:,} {what}, which is the limit. Save a part of it.")


def transposed(rows: list[list[str]], width: int) -> list[Cells]:
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in range(width)]


Positions = NDArray[np.intp]


class RaggedError(DataError):
    """The lines make no rectangle."""


def ragged_error(grid: Grid, position: int) -> DataError:
    cut = "white space" if grid.separator == WHITE_SPACE else repr(grid.separator)
    return RaggedError(
        f"Line {grid.lines[position]:,} has {counted(int(grid.widths[position]), 'cell')} where most have "
        f"{len(grid.columns):,}, when cut at {cut}. Mend the line, or set `separator`, `header` or `footer`."
    )


def no_such_line(header: int) -> DataError:
    return DataError(f"`header` is {header}, but line {header} is empty or past the end.")

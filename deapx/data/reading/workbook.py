"""A worksheet of an xlsx, xls, xlsb or ods workbook as a grid."""

import io
import zipfile
from collections.abc import Iterable

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from deapx.core.errors import DataError
from deapx.core.messages import named, suggestion
from deapx.data.cells import is_number, trimmed, unmistakable
from deapx.data.reading.grid import Grid, check_size, transposed


def from_workbook(data: bytes, sheet: str | None, notes: list[str]) -> Grid:
    """The cells of the named worksheet, or else of the first visible one that holds a table."""
    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_size("bytes", sum(member.file_size for member in members))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(f"There is no sheet {sheet!r}. {suggestion(sheet, book.sheet_names)}")
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in ([sheet] if sheet else visible))
        title, rows = _first_table((page.name, _rows(page)) for page in pages)
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # on damaged bytes calamine may panic, which is no Exception
        raise DataError(f"This workbook is damaged or has a password ({error}). Save it again, or as CSV.") from error
    others = [name for name in book.sheet_names if name != title and sheet is None]
    choice = f"The table is from the sheet {title!r}. `sheet` chooses another: {named(others)}." * bool(others)
    notes += [choice] * bool(choice)
    width = len(rows[0]) if rows else 1
    columns = [trimmed(column) for column in transposed(rows, width)]
    return Grid(columns, np.arange(1, len(rows) + 1), np.full(len(rows), width), sheets=choice)


def _first_table(sheets: Iterable[tuple[str, list[list[str]]]]) -> tuple[str, list[list[str]]]:
    """The first sheet with numbers in a table, which passes over a cover sheet, or else the first with any cells."""
    chosen: tuple[str, list[list[str]]] = "", []
    for title, rows in sheets:
        wide = [row for row in rows[:200] if sum(map(bool, row)) > 1]
        if len(wide) > 1 and 2 * sum(any(map(is_number, row)) for row in wide) >= len(wide):
            return title, rows
        if not any(chosen[1]):
            chosen = title, rows
    return chosen


def _rows(page: CalamineSheet) -> list[list[str]]:
    last_row, last_column = page.end or (0, 0)
    check_size("cells in a worksheet", (last_row + 1) * (last_column + 1))
    return [
        [unmistakable(value).removesuffix(".0") if type(value) is float else str(value) for value in row]
        for row in page.to_python(skip_empty_area=False)
    ]

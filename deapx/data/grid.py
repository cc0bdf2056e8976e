"""A table's cells as text, straight from delimited text or a worksheet, before anything is made of them."""

import csv
import io
import re
import statistics
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from deapx.data.cells import Cells, is_number, trimmed, unmistakable
from deapx.errors import DataError
from deapx.wording import counted, suggestion

MAX_BYTES = 1 << 30
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 10_000_000

WHITE_SPACE = " "
_ENCODINGS = (  # Unicode, and what Windows programs write
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030"),
)
_FIGURES = re.compile(rb"[-0-9.,;\t \r\n]{8,}")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SPACED_NUMBERS = re.compile(rf"\s*{_NUMBER} (?!\d{{3}}\b.*[;\t|]) *{_NUMBER}(?:\s|$)")
_QUOTED = re.compile(r'(?<![^,;\t| \n])"(?:[^"]|"")*+"')
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|#(?:\s.*|$)|\S+')


@dataclass
class Grid:
    """Columns of trimmed text. For each row, its line in the file and how many cells were written there."""

    columns: list[Cells]
    lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    separator: str = ""  # empty for a worksheet
    overflow: dict[int, list[str]] = field(default_factory=dict)  # by row: the cells beyond the last column

    def row(self, position: int) -> list[str]:
        """The row at this position, as wide as the grid."""
        return [column[position].as_py() for column in self.columns]

    def rows(self, positions: NDArray[np.intp]) -> list[list[str]]:
        """The rows at these positions, each as wide as the grid."""
        return [list(row) for row in zip(*(column.take(positions).to_pylist() for column in self.columns), strict=True)]


def check_size(what: str, size: int, limit: int) -> None:
    """Refuse a table that is past one of the limits."""
    if size > limit:
        raise DataError(f"The table has more than {limit:,} {what}, which is the limit. Save a part of it.")


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a file, with plain line ends."""
    import chardet

    words = _FIGURES.sub(b" ", data)  # chardet judges by language, which figures would drown
    found = encoding or chardet.detect(words, max_bytes=len(words), include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise DataError("This is not a table in text, xlsx or Parquet. If it is text, name its `encoding`.")
    try:
        text = data.decode(found)
    except (UnicodeError, LookupError) as error:
        raise DataError(f"Cannot read the text as {found} ({error}). Name the right `encoding`.") from None
    if not (encoding or text.isascii() or found.lower().startswith("utf")):
        notes.append(f"Read the text as {found}. If letters look wrong, name the `encoding`.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a\0\n") + "\n"


def from_text(text: str, separator: str | None, notes: list[str]) -> Grid:
    """Split text into cells. Rows may differ in length: titles and footers do."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # Excel's way to state the separator
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    separator = separator or _sniff(_sample(text))
    mark = "\t" if separator == WHITE_SPACE else separator
    if separator == WHITE_SPACE:
        text = _tabulated(text, notes)
    elif '"' in text and f'{mark} "' in text:  # or else these quotes would count as part of the cell
        text = re.sub(rf'(?<![^{re.escape(mark)}\n]) *("(?:[^"]|"")*+")', r"\1", text)
    counts = [len(_split(line, mark)) for line in _sample(text)]
    width = max(1, *statistics.multimode(counts))
    check_size("columns", width, MAX_COLUMNS)
    line_count = text.count("\n")
    check_size("cells", width * line_count, MAX_CELLS)
    columns, ragged = _parse(text.encode(), mark, width)
    widths = np.full(len(columns[0]), width)
    widths[list(ragged)] = [len(cells) for cells in ragged.values()]
    spans_lines = len(widths) < line_count or any(column[-1].as_py().endswith("\n") for column in columns)
    lines = _starts(text, mark) if spans_lines else np.arange(1, line_count + 1)
    overflow = {row: cells[width:] for row, cells in ragged.items() if "".join(cells[width:]).strip()}
    return Grid([trimmed(column) for column in columns], lines, widths, separator, overflow)


def _sample(text: str) -> list[str]:
    """The first rows, enough to outnumber any titles. Comments and what stands in quotes are left out."""
    lines = [line for line in text[: 1 << 21].replace("\0", "").split("\n")[:5000] if line.strip()]
    lines = [line for line in lines if not line.lstrip().startswith("#")] or lines
    return _QUOTED.sub('"q"', "\n".join(lines)).split("\n")[:200]


def _sniff(lines: list[str]) -> str:
    """The separator. CleverCSV chooses, among those that remain once numbers have had their say."""
    import clevercsv

    if 2 * sum(bool(_SPACED_NUMBERS.match(line[:200])) for line in lines) > len(lines):
        return WHITE_SPACE
    if "," not in lines[0] and all(re.fullmatch(_NUMBER, line.strip()[:100]) for line in lines[1:]):
        return WHITE_SPACE if len(lines) == 1 and ";" not in lines[0] else ";"  # one column, perhaps with commas
    if re.search("[,;\t|]", lines[0]) is None and len({len(line.split()) for line in lines}) == 1 and " " in lines[0]:
        return WHITE_SPACE  # a header with no other mark, over rows with decimal commas
    # A rare mark that cuts every line alike is the separator, however regular the decimal commas are.
    regular = [mark for mark in ";\t|" if {line.count(mark) for line in lines} == {lines[0].count(mark) or -1}]
    sample = "\n".join(lines[: max(3, 20_000 // max(1, *map(len, lines)))])[:60_000] + "\n"
    for candidates in (regular or list(",;\t|"), [WHITE_SPACE]):
        common = [mark for mark in candidates if 2 * sum(mark in line for line in lines) >= len(lines)]
        if len(common) > 1 and (dialect := clevercsv.Detector().detect(sample, common)) and dialect.delimiter:
            return str(dialect.delimiter)
        if common:
            return common[0]
    return ","


def _tabulated(text: str, notes: list[str]) -> str:
    """A white-space table with one tab between cells, and no comments at the ends of lines."""
    lines, comments = [], 0
    for line in text.split("\n"):
        words = _WORD.findall(line) if '"' in line or "#" in line else line.split()
        if words and words[0].startswith("#") and words[0] != "#N/A":
            words = ['"' + line.replace('"', '""') + '"']
        elif words and words[-1][:2].strip() == "#":
            words.pop()
            comments += 1
        lines.append("\t".join(words))
    if comments:
        notes.append(f"Left out the comments at the ends of {counted(comments, 'line')}.")
    return "\n".join(lines)


def _split(record: str, mark: str) -> list[str]:
    try:
        return next(csv.reader([record], delimiter=mark), [])
    except csv.Error:  # a cell is huge, most likely after a stray quote, which `_starts` will find
        return [record]


def _parse(data: bytes, mark: str, width: int) -> tuple[list[Cells], dict[int, list[str]]]:
    """Every row, cut or padded to `width`, and by position the rows that had another width."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = _split(row.text, mark)
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=mark, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    columns = [column.combine_chunks() for column in table.columns]
    if ragged:
        is_ragged = np.zeros(len(table) + len(ragged), bool)
        is_ragged[list(ragged)] = True
        order = np.where(is_ragged, len(table) + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
        columns = [
            pa.concat_arrays([column, extra]).take(order)
            for column, extra in zip(columns, _transposed(list(ragged.values()), width), strict=True)
        ]
    return columns, ragged


def _transposed(rows: list[list[str]], width: int) -> list[Cells]:
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in range(width)]


def _starts(text: str, mark: str) -> NDArray[np.intp]:
    """The line on which each row starts, when cells span lines. A stray quote would swallow rows, so be strict."""
    reader = csv.reader(io.StringIO(text), delimiter=mark, strict=True)
    starts = [1]
    try:
        starts.extend(reader.line_num + 1 for _ in reader)
    except csv.Error as error:
        raise DataError(f"The quotes in line {starts[-1]:,} do not pair up ({error}). Mend that line.") from None
    return np.array(starts[:-1])


def from_workbook(data: bytes, sheet: str | None, notes: list[str]) -> Grid:
    """The cells of the named worksheet, or else of the first visible one that holds a table."""
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size("bytes when unpacked", sum(member.file_size for member in archive.infolist()), MAX_BYTES)
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that openpyxl would not save again
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {page.title: page for page in book.worksheets}
        if sheet is not None and sheet not in sheets:
            raise DataError(f"There is no sheet {sheet!r}. {suggestion(sheet, sheets)}")
        titles = (
            [title for title, page in sheets.items() if page.sheet_state == "visible"] if sheet is None else [sheet]
        )
        title, rows = _first_table((title, _rows(sheets[title])) for title in titles)
    if sheet is None and len(sheets) > 1:
        notes.append(f"Read the sheet {title!r}, one of {len(sheets)}. `sheet` chooses another.")
    width = max(map(len, rows), default=0) or 1
    check_size("cells", width * len(rows), MAX_WORKBOOK_CELLS)
    columns = [trimmed(column) for column in _transposed(rows, width)]
    return Grid(columns, np.arange(1, len(rows) + 1), np.full(len(rows), width))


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


def _rows(page: Any) -> list[list[str]]:
    page.reset_dimensions()  # many programs state the size wrongly
    rows, cells = [], 0
    for values in page.iter_rows(values_only=True):
        cells += len(values) or 1
        check_size("cells", cells, MAX_WORKBOOK_CELLS)
        row = ["" if value is None else unmistakable(value) if type(value) is float else str(value) for value in values]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    return rows

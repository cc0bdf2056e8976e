"""Delimited text and white-space tables as grids."""

import csv
import io
import re
import statistics
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted
from deapx.data.cells import Cells, trimmed
from deapx.data.reading.grid import WHITE_SPACE, Grid, RaggedError, check_size, no_such_line, transposed
from deapx.data.reading.preamble import names_in, without_preamble
from deapx.data.reading.separators import find_separator

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_QUOTED = re.compile(r'(?<![^,;\t| \n])"(?:[^"]|"")*+"')
_WORD = re.compile(r'"(?:[^"]|"")*"(?!\S)|#(?:\s.*|$)|\S+')


def decode(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a file, with plain line ends."""
    import chardet

    found = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise DataError("This is not a table in text, a workbook or Parquet. If it is text, name its `encoding`.")
    try:
        text = data.decode(found)
    except (UnicodeError, LookupError) as error:
        raise DataError(f"Cannot read the text as {found} ({error}). Name the right `encoding`.") from None
    if not (encoding or text.isascii() or found.lower().startswith("utf")):
        notes.append(f"The text is not Unicode, so it was read as {found}. If letters look wrong, name the `encoding`.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip("\x1a\0\n") + "\n"


def from_text(text: str, separator: str | None, header: int | None, notes: list[str]) -> Grid:
    """Split text into cells. Rows may differ in length: titles and footers do."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text):  # Excel's way to state the separator
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if header:
        text = without_preamble(text, header, notes)
    first_line = text[(header or 1) - 1 :].partition("\n")[0].strip()
    if header and not first_line:
        raise no_such_line(header)
    separator = separator or find_separator(_sample(text))
    mark = "\t" if separator == WHITE_SPACE else separator
    if separator == WHITE_SPACE:
        text = _tabulated(text, notes)
    elif '"' in text and f'{mark} "' in text:  # or else these quotes would count as part of the cell
        text = re.sub(rf'(?<![^{re.escape(mark)}\n]) *("(?:[^"]|"")*+")', r"\1", text)
    counts = [len(_split(line, mark)) for line in _sample(text)]
    width = max(1, *statistics.multimode(counts[1:] if header and counts[1:] else counts))
    if (
        header
        and counts[0] != width
        and (separator == WHITE_SPACE or mark not in first_line)
        and (names := names_in(first_line, width))
    ):
        rows = text.split("\n", header)
        text = "\n".join([*rows[: header - 1], mark.join(map(_quoted, names)), *rows[header:]])
    check_size("columns", width)
    line_count = text.count("\n")
    check_size("cells", width * line_count)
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


def _tabulated(text: str, notes: list[str]) -> str:
    """A white-space table with one tab between cells, and no comments at the ends of lines."""
    lines, comments = [], 0
    for line in text.split("\n"):
        words = _WORD.findall(line) if '"' in line or "#" in line else line.split()
        if words and words[0].startswith("#") and words[0] != "#N/A":
            words = [_quoted(line)]
        elif words and words[-1][:2].strip() == "#":
            words.pop()
            comments += 1
        lines.append("\t".join(words))
    if comments:
        notes.append(f"Left out the comments at the ends of {counted(comments, 'line')}.")
    return "\n".join(lines)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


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
            for column, extra in zip(columns, transposed(list(ragged.values()), width), strict=True)
        ]
    return columns, ragged


def _starts(text: str, mark: str) -> NDArray[np.intp]:
    """The line on which each row starts, when cells span lines. A stray quote would swallow rows, so be strict."""
    reader = csv.reader(io.StringIO(text), delimiter=mark, strict=True)
    starts = [1]
    try:
        starts.extend(reader.line_num + 1 for _ in reader)
    except csv.Error as error:
        raise RaggedError(f"The quotes in line {starts[-1]:,} do not pair up ({error}). Mend that line.") from None
    return np.array(starts[:-1])

"""`read_table`: a user's file as a DataFrame, with notes on all that was done to it."""

import gzip
import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from deapx.core.errors import DataError, OptionError, check_choice, check_count
from deapx.core.messages import counted, named
from deapx.data import cells
from deapx.data.columns import Columns
from deapx.data.conversion import Conversion
from deapx.data.names import distinct, find_columns, positional
from deapx.data.reading import grid, typed
from deapx.data.reading.delimited import decode, from_text
from deapx.data.reading.layout import Body, find_body
from deapx.data.reading.preamble import likely_header, without_preamble
from deapx.data.reading.workbook import from_workbook
from deapx.data.units import stated_unit
from deapx.persistence.files import user_path

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how they begin
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | Mapping[str, str] | None = None,
    header: int | None = None,
    footer: int | None = None,
    missing: str | Iterable[str] = (),
    text: str | Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    like: Columns | None = None,
) -> pd.DataFrame:
    """Read delimited text, a white-space table, a workbook (xlsx, xls, xlsb, ods), ARFF or Parquet.

    `frame.attrs["notes"]` lists, as sentences, whatever was left out or read in a particular way. Where the file can
    be read in two ways, a `DataError` names the place and the option that settles it.

    Args:
        path: The file. Text may be gzipped.
        separator: One character, or "tab". A space stands for any run of white space.
        decimal: "." or ",", for all columns or by column name. The other one is then the thousands mark.
        header: The line that holds the names, counted from 1, or 0 if there is none. Columns are then x0, x1, ...
        footer: How many rows at the end are not data.
        missing: More cells that mean no value, such as "-999".
        text: Columns to keep exactly as written. They become categorical.
        encoding: Python's name for the encoding of text.
        sheet: The name of a worksheet.
        like: The `Columns` of a training table, so that this table is read as that one was.
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"path must be a file's path, not {path!r:.80}.")
    separator = None if separator is None else _SEPARATORS.get(str(separator), str(separator))
    if separator is not None and not (len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'):
        raise OptionError(f"separator must be one character, such as ';', or 'tab' or 'space', not {separator!r}.")
    header = None if header is None else check_count("header", int(header) if isinstance(header, bool) else header, 0)
    footer = None if footer is None else check_count("footer", footer, 0)
    notes: list[str] = []
    try:
        content = _content(_load(user_path(path)), encoding, sheet, notes)
        if isinstance(content, pd.DataFrame):
            marks = _texts(missing) + (like.reading["missing"] if like else [])
            frame = typed.with_options(content, marks, _texts(text), notes)
        else:
            source, body = _body(content, separator, header, footer, notes)
            frame = _frame(body, source.separator, decimal, _texts(missing), _texts(text), like, notes)
            frame.attrs["sheets"] = source.sheets
    except DataError as error:
        raise DataError(f"{os.fspath(path)}: {error}") from error.__cause__
    frame.attrs["notes"] = notes
    return frame


def _texts(option: str | Iterable[str]) -> list[str]:
    return [
        str(item) for item in (option if isinstance(option, Iterable) and not isinstance(option, str) else [option])
    ]


def _load(path: Path) -> bytes:
    try:
        grid.check_size("bytes", path.stat().st_size)
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = source.read(grid.LIMITS["bytes"] + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read the file: {getattr(error, 'strerror', None) or error}.") from error
    grid.check_size("bytes", len(data))
    if not data.strip():
        raise DataError("The file is empty.")
    return data


def _content(data: bytes, encoding: str | None, sheet: str | None, notes: list[str]) -> pd.DataFrame | grid.Grid | str:
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return typed.from_parquet(data, notes)
    if data.startswith(_WORKBOOKS):
        return from_workbook(data, sheet, notes)
    text = decode(data, encoding, notes)
    return typed.from_arff(text) if typed.is_arff(text) else text


def _body(
    content: grid.Grid | str, separator: str | None, header: int | None, footer: int | None, notes: list[str]
) -> tuple[grid.Grid, Body]:
    """Text that makes no table as a whole may do so below a preamble."""
    said: list[str] = []
    try:
        source = from_text(content, separator, header, said) if isinstance(content, str) else content
        body = find_body(source, header, footer, said)
    except grid.RaggedError:
        if header or not isinstance(content, str) or (line := likely_header(content)) is None:
            raise
        if header == 0:
            return _body(without_preamble(content, line + 1, notes), separator, 0, footer, notes)
        return _body(content, separator, line, footer, notes)
    notes += said
    return source, body


def _named_columns(body: Body, like: Columns | None, notes: list[str]) -> dict[str, int]:
    """The name and the position of each column that is kept."""
    given = body.names or [""] * len(body.columns)
    kept = [at for at, name in enumerate(given) if name or cells.first(body.columns[at], ".") is not None]
    if body.names is None:  # an empty column between others still holds its place
        kept = list(range(kept[0], kept[-1] + 1))
    if dropped := len(given) - len(kept):
        notes.append(f"Left out {counted(dropped, 'empty column')} with no name.")
    if body.names is None:
        names = like.names_by_position(len(kept)) if like else positional(len(kept))
        notes.append(f"There is no header, so the columns are called {named(names, 3)}, in their order.")
    else:
        names = distinct([given[at] or (f"x{place}" if place else "index") for place, at in enumerate(kept)])
        if renamed := [name for name, at in zip(names, kept, strict=True) if name != given[at]]:
            notes.append(f"Columns with a blank or repeated name are called {named(renamed)}.")
    return dict(zip(names, kept, strict=True))


def _frame(
    body: Body,
    separator: str,
    decimal: str | Mapping[str, str] | None,
    missing: list[str],
    text: list[str],
    like: Columns | None,
    notes: list[str],
) -> pd.DataFrame:
    positions = _named_columns(body, like, notes)
    names = list(positions)
    marks = decimal if isinstance(decimal, Mapping) else dict.fromkeys(names if decimal is not None else (), decimal)
    stated = [check_choice("decimal mark", mark, cells.MARKS) for mark in marks.values()]
    conversion = Conversion(
        place=lambda row: f"{'line' if separator else 'row'} {body.lines[row]:,}",
        notes=notes,
        separator=separator,
        missing=missing,
        text=set(find_columns("text", text, names)),
        stated={
            name: mark
            for key, mark in zip(marks, stated, strict=True)
            for name in find_columns("decimal", [key], names)
        },
    )
    if like:
        like.guide(conversion, names)
    frame = pd.DataFrame(conversion.convert({name: body.columns[at] for name, at in positions.items()}), copy=False)
    reading: dict[str, Any] = {
        "columns": names,
        "separator": separator,
        "missing": list(conversion.missing),
        "marks": sorted(conversion.marks),
        "decimals": conversion.decimals,
        "units": {name: unit or stated_unit(body.units[positions[name]]) for name, unit in conversion.units.items()},
    }
    frame.attrs = {"header": body.names is not None, "reading": reading}
    return frame

"""The files of TSPLIB and QAPLIB."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.core.messages import counted, printable, quoted, suggestion
from deapx.data.reading.content import read_content
from deapx.persistence.files import user_path

Floats = NDArray[np.float64]

MAX_CITIES = 1_000_000
MAX_MATRIX_CITIES = 4000
MAX_FACILITIES = 1000
_MAX_BYTES = 2**26
_MAX_KEYWORDS = 10_000

# A triangle read by columns is the opposite triangle read by rows. The number says whether the diagonal is left out.
_UPPER = {"UPPER_ROW": 1, "LOWER_COL": 1, "UPPER_DIAG_ROW": 0, "LOWER_DIAG_COL": 0}
_LOWER = {"LOWER_ROW": -1, "UPPER_COL": -1, "LOWER_DIAG_ROW": 0, "UPPER_DIAG_COL": 0}
_KEYWORD = re.compile(r"\n[^\S\n]*+(?!nan\b|inf\b)([A-Z][A-Z_]++)[^\S\n]*+:?", re.IGNORECASE)


def read_tsplib(path: str | os.PathLike[str]) -> tuple[Floats, str]:
    """The cities of a TSP or ATSP file and its type of distance, as `TravellingSalesman` takes them."""
    with _reading(path) as text:
        entries = _entries(text)
        if (kind := _word(entries, "TYPE", "TSP")) not in ("TSP", "ATSP"):
            raise DataError(f"Its TYPE is {quoted(kind)}. Only TSP and ATSP are round trips without other conditions.")
        for section in sorted(entries.keys() & {"FIXED_EDGES_SECTION", "EDGE_DATA_SECTION"}):
            raise DataError(f"It has a {section}, and no edge can be made compulsory or forbidden.")
        distance = _word(entries, "EDGE_WEIGHT_TYPE")
        if distance == "SPECIAL":
            raise DataError("Its distances are SPECIAL, which means that the file does not say what they are.")
        most = MAX_MATRIX_CITIES if distance == "EXPLICIT" else MAX_CITIES
        size = _size(_word(entries, "DIMENSION"), "Its DIMENSION", most)
        return _matrix(entries, size) if distance == "EXPLICIT" else _coordinates(entries, size), distance


def read_qaplib(path: str | os.PathLike[str]) -> tuple[Floats, Floats]:
    """The two matrices of a QAPLIB file, as `QuadraticAssignment` takes them."""
    with _reading(path) as text:
        first_line, _, _ = (text := text.lstrip()).partition("\n")
        size = _size(next(iter(text[:100].split()), ""), "The size that it begins with", MAX_FACILITIES)
        numbers, needed = _numbers(text, "It")[1:], 2 * size * size
        known_values = len(first_line.split(maxsplit=3)) - 1  # some copies put the optimum and a bound there
        if known_values < 3 and len(numbers) == needed + known_values:
            numbers = numbers[known_values:]
        _check_count(numbers, needed, "After its size, it", f"two matrices of {size} × {size}")
        flows, distances = numbers.reshape(2, size, size)
        return flows, distances


@contextlib.contextmanager
def _reading(path: str | os.PathLike[str]) -> Iterator[str]:
    """The file's text. Errors get its name."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"path must name a file, not {path!r}. Put a name that looks like a number in quotes.")
    try:
        data = read_content(user_path(path), _MAX_BYTES)
        yield data.decode(json.detect_encoding(data), "replace").replace("\r", "\n")  # only comments go beyond ASCII
    except DataError as error:
        raise DataError(f"{printable(os.fspath(path))}: {error}") from None


def _entries(text: str) -> dict[str, str]:
    """Each keyword, with the text up to the next."""
    text = f"\n{text}"
    found = list(islice(_KEYWORD.finditer(text), _MAX_KEYWORDS))
    entries: dict[str, str] = {}
    for match, end in zip(found, [*(each.start() for each in found[1:]), len(text)], strict=False):
        if (keyword := match[1].upper()) == "EOF":
            break
        if keyword in entries and keyword.endswith(("_SECTION", "TYPE", "FORMAT", "DIMENSION")):
            raise DataError(f"It has {quoted(keyword)} twice.")
        entries[keyword] = text[match.end() : end]
    return entries


def _entry(entries: dict[str, str], keyword: str) -> str:
    if not entries.get(keyword, "").strip():
        raise DataError(f"It has no {keyword}, which a TSPLIB file needs.")
    return entries[keyword]


def _word(entries: dict[str, str], keyword: str, default: str = "") -> str:
    if default and keyword not in entries:
        return default
    return _entry(entries, keyword).split(maxsplit=1)[0][:60].upper()


def _size(word: str, what: str, most: int) -> int:
    if not (re.fullmatch("[0-9]{1,18}", word) and 2 <= int(word) <= most):
        raise DataError(f"{what} must be a whole number from 2 to {most:,}, not {quoted(word)}.")
    return int(word)


def _numbers(text: str, where: str) -> Floats:
    """Piece by piece, since a list of all the words would take many times the memory of the file."""
    pieces = []
    for piece in re.finditer(r".{1,1000000}\S*", text, re.DOTALL):
        try:
            pieces.append(np.array(piece[0].split(), np.float64))
        except ValueError as error:
            raise DataError(f"{where} holds {str(error).partition(': ')[2]:.60}, which is no number.") from None
    return np.concatenate(pieces)


def _check_count(numbers: Floats, needed: int, where: str, what: str) -> None:
    if len(numbers) != needed:
        raise DataError(f"{where} has {counted(len(numbers), 'number')}, and {what} would have {needed:,}.")


def _coordinates(entries: dict[str, str], size: int) -> Floats:
    section = _entry(entries, "NODE_COORD_SECTION")
    numbers = _numbers(section, "Its NODE_COORD_SECTION")
    width = 4 if len(section.lstrip().partition("\n")[0].split(maxsplit=4)) == 4 else 3
    _check_count(numbers, size * width, "Its NODE_COORD_SECTION", f"{size:,} numbered cities in {width - 1}D")
    rows = numbers.reshape(size, width)
    rows = rows[np.argsort(rows[:, 0])]
    if (missing := np.setdiff1d(np.arange(size) + (rows[0, 0] != 0), rows[:, 0])).size:  # some count from 0
        raise DataError(f"Its NODE_COORD_SECTION has no city {missing[0]}.")
    return rows[:, 1:]


def _matrix(entries: dict[str, str], size: int) -> Floats:
    layout, layouts = _word(entries, "EDGE_WEIGHT_FORMAT"), ["FULL_MATRIX", *_UPPER, *_LOWER]
    if layout not in layouts:
        raise DataError(f"Its EDGE_WEIGHT_FORMAT {quoted(layout)} is unknown. {suggestion(layout, layouts)}")
    numbers = _numbers(_entry(entries, "EDGE_WEIGHT_SECTION"), "Its EDGE_WEIGHT_SECTION")
    given = np.ones((size, size), bool)
    if layout != "FULL_MATRIX":
        given = np.triu(given, _UPPER[layout]) if layout in _UPPER else np.tril(given, _LOWER[layout])
    _check_count(numbers, int(given.sum()), "Its EDGE_WEIGHT_SECTION", f"{layout} for {size:,} cities")
    matrix = np.zeros((size, size))
    matrix[given] = numbers
    matrix = np.where(given, matrix, matrix.T)
    np.fill_diagonal(matrix, 0)  # no tour uses it, and files put any large number there
    return matrix

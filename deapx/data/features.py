"""How one column of a table becomes inputs of a model: a number as it is, or a category as indicators."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted, named, quoted
from deapx.data import cells
from deapx.data.conversion import Conversion

MAX_LEVELS = 30

_IDENTIFIER = re.compile(
    r"(?i:id|index|idx|#|n[or]\.?|unnamed: 0|(row|serial|s\.?)[ _]?(id|n[or]\.?|number|names)|row|.+[ _.]id|id[ _.].+)"
    r"|.*[a-z](Id|ID)"
)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?\.?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9}\.? \d\d?, \d{4})([ T]\d.*)?"
)
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_TIMES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}


@dataclass(frozen=True)
class Number:
    """A numeric or Boolean column. `fill` stands in for its missing cells."""

    column: str
    fill: float

    @property
    def names(self) -> list[str]:
        return [self.column]

    def encode(self, values: pd.Series, notes: list[str]) -> NDArray[np.float64]:
        numbers = _numbers(self.column, values, notes, required=True)
        assert numbers is not None
        if (absent := np.isnan(numbers)).any():
            count = counted(int(absent.sum()), "missing cell")
            notes.append(f"Filled {count} of {self.column!r} with the training median, {self.fill:g}.")
        return np.where(absent, self.fill, numbers)[:, None]


@dataclass(frozen=True)
class Category:
    """A column with few values. Each of `levels` has a 0/1 indicator, except the first if `paired`."""

    column: str
    levels: tuple[str, ...]
    paired: bool  # there are two levels and no missing cells, so one indicator tells all
    verbatim: bool  # cells such as NA are levels, not missing

    @property
    def names(self) -> list[str]:
        return [f"{self.column}={level}" for level in self.levels[self.paired :]]

    def encode(self, values: pd.Series, notes: list[str]) -> NDArray[np.float64]:
        codes, words = _words(self.column, values, self.verbatim)
        loose = defaultdict(list)
        for position, level in enumerate(self.levels):
            loose[_loosely(level)].append(position)
        matches = [[self.levels.index(word)] if word in self.levels else loose[_loosely(word)] for word in words]
        outcome = f"count as {quoted(self.levels[0])}" if self.paired else "get 0 in every indicator"
        if unseen := [word for word, match in zip(words, matches, strict=True) if len(match) != 1]:
            notes.append(f"{self.column!r} has values that training did not: {named(unseen)}. They {outcome}.")
        if absent := np.count_nonzero(codes < 0):
            notes.append(f"{self.column!r} has {counted(int(absent), 'missing cell')}. Such cells {outcome}.")
        levels = np.array([match[0] if len(match) == 1 else -1 for match in matches] + [-1])[codes]
        indicators: NDArray[np.float64] = (levels[:, None] == np.arange(self.paired, len(self.levels))).astype(float)
        return indicators


def learn(name: str, values: pd.Series, alone: bool, notes: list[str]) -> Number | Category | str:
    """How to encode a training column, or else why it is left out. A column that is `alone` is no identifier."""
    if values.isna().all():
        return "no values"
    verbatim = isinstance(values.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(values) in _TIMES:
        return "dates or times"
    if not verbatim and (numbers := _numbers(name, values, notes, required=False)) is not None:
        known = numbers[~np.isnan(numbers)]
        if not len(known):
            return "no values"
        if not alone and _IDENTIFIER.fullmatch(name) and (known % 1 == 0).all() and len(set(known)) == len(numbers):
            return "identifiers"
        middle = np.partition(known, ranks := [(len(known) - 1) // 2, len(known) // 2])[ranks]
        return Number(name, float(middle[0] / 2 + middle[1] / 2))  # halved first, so that the sum cannot overflow
    codes, words = _words(name, values, verbatim)
    levels, gaps = tuple(sorted(words)), bool((codes < 0).any())
    if not verbatim and all(_DATE.fullmatch(level) for level in levels[:100]):
        return "dates or times"
    if len(levels) > MAX_LEVELS:
        return f"more than {MAX_LEVELS} different texts"
    if len(levels) == len(values) > 2 and not verbatim:
        return "another text in every row"
    if len(levels) + gaps < 2:
        return "the same text in every row"
    return Category(name, levels, len(levels) == 2 and not gaps, verbatim)


def _numbers(name: str, values: pd.Series, notes: list[str], required: bool) -> NDArray[np.float64] | None:
    """The column as floats, with NaN where missing. None if it is text and numbers are not `required`."""
    kind = pd.api.types.infer_dtype(values)
    if kind == "complex":
        raise DataError(
            f"Complex data not supported: column {name!r}. Give the real and imaginary parts a column each."
        )
    if kind not in _NUMERIC:
        written = [_as_written(value) for value in values.astype(object).where(values.notna(), "")]
        said: list[str] = []
        conversion = Conversion(lambda row: _row(values, row), said, from_file=False, numbers=[name] * required)
        converted = pd.Series(conversion.convert({name: cells.trimmed(pa.array(written, pa.string()))})[name])
        if pd.api.types.infer_dtype(converted) not in _NUMERIC:
            return None
        notes += [f"Read the text in {name!r} as numbers.", *said]
        values = converted.set_axis(values.index)
    if values.dtype == object:
        values = values.where(values.notna(), np.nan)
    numbers: NDArray[np.float64] = values.to_numpy(float, na_value=np.nan)
    if (infinite := np.isinf(numbers)).any():
        row = int(infinite.argmax())
        raise DataError(f"Column {name!r} is {numbers[row]} in {_row(values, row)}. Give a finite number, or none.")
    return numbers


def _row(values: pd.Series, position: int) -> str:
    """A row as its owner would look for it. Labels outlive the dropping and shuffling of rows."""
    label = values.index[position]
    return f"data row {label + 1:,} (index {label})" if isinstance(label, int | np.integer) else f"row {label!r}"


def _as_written(value: Any) -> str:
    if isinstance(value, float | np.floating | Decimal):
        return cells.unmistakable(float(value))
    return str(value)


def _words(name: str, values: pd.Series, verbatim: bool) -> tuple[NDArray[np.intp], list[str]]:
    """For each row the position of its text among the distinct ones, -1 where missing; and those texts."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise DataError(f"Column {name!r} holds lists or the like. Each cell must be one number or text.") from None
    absent = {""} if verbatim else cells.MISSING
    words: dict[str, int] = {}
    places = [-1 if word in absent else words.setdefault(word, len(words)) for word in map(_word, distinct)]
    return np.array([*places, -1])[codes], list(words)


def _word(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, int | np.integer) and float(value).is_integer():
        value = int(float(value))  # one missing cell turns a column of codes into floats
    return unicodedata.normalize("NFC", str(value).strip())


def _loosely(word: str) -> str | float:
    """What stays of a level when another program reads it: 007 comes back as 7, and true as True."""
    return float(word) if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]*)?", word) else word.casefold()

"""How one column of a table becomes inputs of a model: a number as it is, a date as days, a category as indicators."""

import contextlib
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted, named, quoted
from deapx.data import cells
from deapx.data.conversion import Conversion
from deapx.data.plain import as_days, as_word, level_of

MAX_LEVELS = 30

_IDENTIFIER = re.compile(
    r"(?i:id|index|idx|#|n[or]\.?|unnamed: 0|(row|serial|s\.?)[ _]?(id|n[or]\.?|number|names)|row|.+[ _.]id|id[ _.].+)"
    r"|.*[a-z](Id|ID)"
)
DATE_FORMS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y"),
    *("%b %d, %Y", "%B %d, %Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y"),
)
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_TIMES = {"timedelta64", "timedelta", "time"}


@dataclass(frozen=True)
class Number:
    """A numeric or Boolean column. `fill` stands in for its missing cells."""

    column: str
    fill: float

    @property
    def names(self) -> list[str]:
        return [self.column]

    def encode(self, values: pd.Series, notes: list[str]) -> NDArray[np.float64]:
        numbers = self.numbers(values, notes)
        if (absent := np.isnan(numbers)).any():
            count = counted(int(absent.sum()), "missing cell")
            notes.append(f"Filled {count} of {self.column!r} with the training median, {self.fill:g}.")
        return np.where(absent, self.fill, numbers)[:, None]

    def numbers(self, values: pd.Series, notes: list[str]) -> NDArray[np.float64]:
        """With NaN where missing."""
        return np.asarray(_numbers(self.column, values, notes, required=True))


@dataclass(frozen=True)
class Date(Number):
    """Days since `origin`, which is itself in days since 1970. `form` is for dates that are not in ISO 8601."""

    origin: int
    form: str

    def numbers(self, values: pd.Series, notes: list[str]) -> NDArray[np.float64]:
        codes, words = _words(self.column, values, False)
        try:
            return np.asarray(np.array([*(as_days(word, self.form) for word in words), np.nan])[codes] - self.origin)
        except ValueError as error:
            raise DataError(f"Column {self.column!r} holds dates, but {error}.") from None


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
        matches = [level_of(word, self.levels) for word in words]
        outcome = f"count as {quoted(self.levels[0])}" if self.paired else "get 0 in every indicator"
        if unseen := [word for word, match in zip(words, matches, strict=True) if match < 0]:
            notes.append(f"{self.column!r} has values that training did not: {named(unseen)}. They {outcome}.")
        if absent := np.count_nonzero(codes < 0):
            notes.append(f"{self.column!r} has {counted(int(absent), 'missing cell')}. Such cells {outcome}.")
        levels = np.array([*matches, -1])[codes]
        indicators: NDArray[np.float64] = (levels[:, None] == np.arange(self.paired, len(self.levels))).astype(float)
        return indicators


def learn(name: str, values: pd.Series, alone: bool, notes: list[str]) -> Number | Category | str:
    """How to encode a training column, or else why it is left out. A column that is `alone` is no identifier."""
    if values.isna().all():
        return "no values"
    verbatim = isinstance(values.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(values) in _TIMES:
        return "times of day or durations"
    if not verbatim and (date := as_date(name, values)) is not None:
        if isinstance(date, Date):
            notes.append(f"Read {name!r} as days since {np.datetime64(date.origin, 'D')}.")
        return date
    if not verbatim and (numbers := _numbers(name, values, notes, required=False)) is not None:
        known = numbers[~np.isnan(numbers)]
        if not len(known):
            return "no values"
        if not alone and _IDENTIFIER.fullmatch(name) and (known % 1 == 0).all() and len(set(known)) == len(numbers):
            return "identifiers"
        return Number(name, float(2 * np.median(known / 2)))  # halved first, so that a sum cannot overflow
    codes, words = _words(name, values, verbatim)
    levels, gaps = tuple(sorted(words)), bool((codes < 0).any())
    if len(levels) > MAX_LEVELS:
        return f"more than {MAX_LEVELS} different texts"
    if len(levels) == len(values) > 2 and not verbatim:
        return "another text in every row"
    if len(levels) + gaps < 2:
        return "the same text in every row"
    return Category(name, levels, len(levels) == 2 and not gaps, verbatim)


def as_date(name: str, values: pd.Series) -> Date | str | None:
    """None if the column is not all dates, and why it is left out if they can be read in two ways."""
    if values.dtype.kind not in "OM" or not (first := _words(name, values.dropna()[:20], False)[1]):
        return None
    if not re.search("[0-9][-/., ]|^[0-9]{8}T", first[0]):  # eight digits would be a date too
        return None
    readings: dict[str, NDArray[np.float64]] = {}
    for form in DATE_FORMS:
        with contextlib.suppress(ValueError):  # which a DataError is too
            as_days(first[0], form)
            readings[form] = Date(name, 0.0, 0, form).numbers(values, [])
            if form.startswith("%Y"):
                break
    if not readings:
        return None
    (form, days), *others = readings.items()
    if not all(np.array_equal(days, other, equal_nan=True) for _, other in others):
        return "dates in which the day or the month could come first. Write them as 2024-12-31"
    origin = int(np.nanmin(days) // 1)
    return Date(name, float(np.nanmedian(days)) - origin, origin, form)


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
    places = [-1 if word in absent else words.setdefault(word, len(words)) for word in map(as_word, distinct)]
    return np.array([*places, -1])[codes], list(words)

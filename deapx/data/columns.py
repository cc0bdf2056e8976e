"""`Columns`: how a table becomes a matrix of floats, learnt from the training rows and kept with the model."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted, named
from deapx.data.arrays import as_frame
from deapx.data.conversion import Conversion
from deapx.data.features import Category, Number, learn
from deapx.data.names import Finder, distinct, nearest, other_sheets, positional
from deapx.data.units import same_unit, unit_in_name, without_unit


class Reading(TypedDict):
    """How a file was read: its columns, the cells that meant no value, its decimal marks, and units by column."""

    columns: list[str]
    separator: str
    missing: list[str]
    marks: list[Literal[".", ","]]
    decimals: dict[str, Literal[".", ","]]
    units: dict[str, str]


UNREAD = Reading(columns=[], separator="", missing=[], marks=[], decimals={}, units={})


@dataclass(frozen=True)
class Columns:
    """Turns tables into a model's inputs. Make one with `Columns.fit`.

    Attributes:
        inputs: All the training table's columns, used or not.
        features: How each used column is encoded.
        notes: What fitting left out, filled in or converted, as sentences.
        reading: How `read_table` read the training file, so that `read_table(path, like=columns)` does the same.
    """

    inputs: list[str]
    features: list[Number | Category]
    notes: list[str]
    reading: Reading = field(repr=False)

    @classmethod
    def fit(cls, frame: Any) -> Self:
        """Learn from the training rows: a DataFrame without the target, or a matrix."""
        series = _series(frame := _as_frame(frame))
        notes: list[str] = []
        features, left_out = [], defaultdict(list)
        for name, values in series.items():
            feature = learn(name, values, len(series) == 1, notes)
            if isinstance(feature, str):
                left_out[feature].append(name)
                continue
            features.append(feature)
            if isinstance(feature, Category):
                notes.append(f"Turned {name!r} into 0/1 indicators: {named(feature.names)}.")
            feature.encode(values, notes)
        reasons = [f"Left out {named(names)}: {reason}." for reason, names in left_out.items()]
        if not features:
            raise DataError(" ".join(["No column can serve as an input.", *reasons]))
        return cls(list(series), features, list(dict.fromkeys(reasons + notes)), frame.attrs.get("reading", UNREAD))

    @classmethod
    def of_numbers(cls, names: list[str], X: NDArray[np.float64]) -> Self:
        """For a finite matrix, all of whose columns are inputs."""
        medians = (2 * np.median(X / 2, axis=0)).tolist()
        return cls(names, list(map(Number, names, medians)), [], UNREAD)

    @property
    def names(self) -> list[str]:
        """The distinct names of the matrix's columns, such as `body mass` and `island=Dream`."""
        return distinct([name for feature in self.features for name in feature.names])

    @property
    def used(self) -> list[str]:
        """The columns that a table must have."""
        return [feature.column for feature in self.features]

    def transform(self, frame: Any, notes: list[str] | None = None) -> NDArray[np.float64]:
        """The finite matrix for a table, whose columns are matched by name, or by position if it has no header.

        Sentences on filled cells and unseen categories are appended to `notes`. Without that list, what the training
        table did not have as well comes as a warning.
        """
        series = _series(frame := self.with_names(frame))
        sources = self._match(list(series))
        if absent := [name for name in self.used if name not in sources]:
            spare = [name for name in series if name not in sources.values()]
            advice = nearest(absent[0], spare).replace("The columns", "Its other columns") if spare else ""
            raise DataError(
                f"The table lacks {named(absent)}, which the model needs. {advice}".strip() + other_sheets(frame)
            )
        units = frame.attrs.get("reading", UNREAD)["units"]
        said: list[str] = []
        blocks = []
        for feature in self.features:
            source = sources[feature.column]
            self._check_unit(feature.column, source, units.get(source))
            blocks.append(feature.encode(series[source], said))
        if notes is not None:
            notes += said
        elif news := [note for note in said if "training did not" in note or not self._was_noted(note)]:
            warnings.warn(" ".join(news), stacklevel=2)
        return np.hstack(blocks)

    def with_names(self, frame: Any) -> pd.DataFrame:
        """The table as a DataFrame, with the training table's names if it has no header."""
        frame = _as_frame(frame)
        count = frame.shape[1]
        made_up = frame.attrs.get("header") is False and list(frame.columns) == positional(count)
        if made_up or list(frame.columns) == list(range(count)):
            frame = frame.set_axis(self.names_by_position(count), axis=1)
            frame.attrs["header"] = True
        return frame

    def names_by_position(self, count: int) -> list[str]:
        """The names of a table without a header, which has the training file's columns with or without the target."""
        choices = (self.inputs, self.reading["columns"], self.used)
        for names in choices:
            if len(names) == count:
                return list(names)
        raise DataError(
            f"The table has no header and {counted(count, 'column')}, but the model was trained on "
            f"{len(self.inputs):,}: {named(self.inputs)}. Give those, in that order, or add a header."
        )

    def guide(self, conversion: Conversion, names: list[str]) -> None:
        """Tell the reader of a table with these columns what the training table showed of them."""
        sources = self._match(names)
        found = [(sources[feature.column], feature) for feature in self.features if feature.column in sources]
        conversion.unneeded = set(names) - set(sources.values())
        conversion.numbers = {name for name, feature in found if type(feature) is Number}
        conversion.words = {name for name, feature in found if isinstance(feature, Category)}
        conversion.text = {*conversion.text, *(n for n, f in found if isinstance(f, Category) and f.verbatim)}
        conversion.missing = sorted({*conversion.missing, *self.reading["missing"]})
        if conversion.separator == self.reading["separator"]:
            conversion.earlier_marks = self.reading["marks"]
            conversion.earlier = {sources.get(name, name): mark for name, mark in self.reading["decimals"].items()}

    def _match(self, names: list[str]) -> dict[str, str]:
        """For each used column that is among `names`, its spelling there."""
        finder, bare, inputs = Finder(names), Finder(map(without_unit, names)), set(self.inputs)
        found = {}
        for name in self.used:
            position = finder.find(name)
            if position is None and self._unit(name):  # one table may have the unit in the name, the other in a row
                position = bare.find(without_unit(name))
            if position is not None and (names[position] == name or names[position] not in inputs):
                found[name] = names[position]
        return found

    def _unit(self, name: str) -> str:
        return self.reading["units"].get(name) or unit_in_name(name)

    def _check_unit(self, name: str, source: str, written: str | None) -> None:
        trained, same_name = self._unit(name), Finder([source]).find(name) is not None
        unit = written or ("" if source == name else unit_in_name(source))  # names forgive case, but mW is not MW
        if unit and trained and not same_unit(unit, trained):
            raise DataError(f"Column {source!r} is in {unit!r}, but the model was trained on {trained!r}. Convert it.")
        if not unit and not same_name:
            raise DataError(f"Column {source!r} states no unit. If it is in {trained!r}, call it {name!r}.")

    def _was_noted(self, note: str) -> bool:
        """Whether fitting said the same, but for the number of cells."""
        return _countless(note) in map(_countless, self.notes)


def _countless(note: str) -> str:
    return re.sub(r"[\d,]+ missing cells?", "", note)


def _as_frame(table: Any) -> pd.DataFrame:
    if np.ndim(table := as_frame(table)) != 2:
        raise DataError(f"Expected a table with rows and columns, not {np.ndim(table)}-dimensional data.")
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    if frame.empty:
        raise DataError(f"The table has {counted(len(frame), 'row')} and {counted(frame.shape[1], 'input column')}.")
    return frame


def _series(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """A table's columns by name."""
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = positional(frame.shape[1]) if numbered else [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        repeated = next(name for name, fresh in zip(names, distinct(names), strict=True) if name != fresh)
        raise DataError(f"Several columns are called {repeated!r}. Give each its own name.")
    bare = pd.DataFrame(frame, copy=False)  # without `attrs`, which pandas would copy deeply for each column
    return {name: values for name, (_, values) in zip(names, bare.items(), strict=True)}

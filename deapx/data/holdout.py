"""Which rows of a table to hold out, so that their score says how a model will do on rows that are yet to come."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError, check_probability
from deapx.core.messages import counted
from deapx.data.features import Date, as_date
from deapx.data.names import find_column
from deapx.data.splitting import split_rows

Positions = NDArray[np.intp]

_CALENDAR = re.compile(r"(?i)(?<![a-z])(date(time)?|timestamp|year|datum|jahr)(?![a-z])")
_CLOCK = re.compile(r"^t(?![\w])|(?i:(?<![a-z])(time|zeit|epoch|step|month|week|day|hour|minute|second)s?(?![a-z]))")
_WANDERING, _LEAST_SERIES = 0.9, 50


@dataclass(frozen=True)
class Holdout:
    """A `share` of the rows: whole `groups`, or the latest by their `times`, or else any."""

    share: float
    seed: int
    groups: pd.Series | None = None
    times: pd.Series | None = None
    table: pd.DataFrame | None = None
    """In which to look for signs of an order in time."""

    @classmethod
    def of(cls, X: pd.DataFrame, share: float, seed: int, group: str | None, order: str | bool | None) -> Self:
        """With the options of `table_problem`."""
        share = check_probability("test", share)
        if group is not None and order not in (None, False):
            raise OptionError("Give either `group` or `order`: each says which rows are held out.")
        if group is not None:
            return cls(share, seed, groups=X[find_column("group", group, list(X.columns))])
        if order is None or order is False:
            return cls(share, seed, table=X if order is None else None)
        name = find_column("order", order, list(X.columns))
        if (times := _as_times(X[name])) is None:
            raise DataError(f"`order` needs numbers, or dates such as 2024-12-31, and {name!r} holds neither.")
        return cls(share, seed, times=times)

    @property
    def group_columns(self) -> list[str]:
        """No input, since a new group would mean nothing to the model."""
        return [] if self.groups is None else [str(self.groups.name)]

    def split(self, rows: Positions, y: NDArray[Any], classify: bool, notes: list[str]) -> tuple[Positions, Positions]:
        """Those of `rows` to train on, and those held out."""
        if self.share and self.groups is not None:
            held = self._by_group(self.groups.iloc[rows], notes)
            return rows[~held], rows[held]
        times = self.times if self.table is None or not self.share else _find_times(self.table, y)
        if self.share and times is not None:
            held = _latest(times.to_numpy()[rows], self.share)
            # A table that is sorted by time and by class alike would leave a class with nothing to learn from.
            if self.table is None or (held.any() and (not classify or np.isin(y[rows[held]], y[rows[~held]]).all())):
                reason = "since neighbouring rows are alike" if times.name is None else f"by {times.name!r}"
                notes.append(
                    f"Held out the latest {counted(int(held.sum()), 'row')}, {reason}, so the score is a forecast's. "
                    "For random rows, give --shuffle or order=false."
                )
                return rows[~held], rows[held]
        train, test = split_rows(y[rows], self.seed, stratify=classify, test=self.share)
        return rows[train], rows[test]

    def _by_group(self, groups: pd.Series, notes: list[str]) -> NDArray[np.bool_]:
        numbers, names = pd.factorize(groups, use_na_sentinel=False)
        if len(names) < 2:
            raise DataError(f"All rows are in one group of {groups.name!r}, so none can be held out.")
        _, chosen = split_rows(np.zeros(len(names)), self.seed, test=self.share)
        notes.append(f"Held out {len(chosen):,} of the {counted(len(names), 'group')} in {groups.name!r}.")
        return np.isin(numbers, chosen)


def _latest(times: NDArray[np.float64], share: float) -> NDArray[np.bool_]:
    """Rows of one moment stay together."""
    known = np.sort(times[~np.isnan(times)])
    moments = np.unique(known)[1:]
    later = len(known) - np.searchsorted(known, moments)
    return np.asarray(times >= (moments[np.abs(later - share * len(times)).argmin()] if len(moments) else np.inf))


def _as_times(values: pd.Series) -> pd.Series | None:
    if values.dtype.kind in "fiu":
        return pd.Series(values.to_numpy(float, na_value=np.nan), name=values.name)
    date = as_date(str(values.name), values)
    return pd.Series(date.numbers(values, []), name=values.name) if isinstance(date, Date) else None


def _find_times(X: pd.DataFrame, y: NDArray[Any]) -> pd.Series | None:
    """A column of dates, a sorted one that is named like a time, or the rows' numbers if they look like a series."""
    X = pd.DataFrame(X, copy=False)  # without its `attrs`
    numeric = X.select_dtypes("number")
    for _, values in X.drop(columns=numeric.columns).items():
        if (times := _as_times(values)) is not None and times.nunique() > 3:
            return times
    for name, values in numeric.items():
        if (_CALENDAR.search(name) or _CLOCK.search(name)) and values.nunique() > 3:
            steps = values.dropna().diff()[1:]
            # Years that start again for each country count. Hours that start again each day do not.
            if max((steps >= 0).mean(), (steps <= 0).mean()) >= (0.8 if _CALENDAR.search(name) else 1):
                return _as_times(values)
    if y.dtype.kind == "f" and _wanders(y) and any(map(_wanders, numeric.to_numpy(float, na_value=np.nan).T)):
        return pd.Series(np.arange(len(y), dtype=float))
    return None


def _wanders(values: NDArray[np.float64]) -> bool:
    """Each value is near the one before, and yet they go up and down, as a sorted column or a grid does not."""
    rises = np.sign(np.diff(values))
    if len(values) < _LEAST_SERIES or (rises[1:] * rises[:-1] < 0).mean() < 0.1:
        return False
    return bool(np.var(np.diff(values)) < 2 * (1 - _WANDERING) * np.var(values))

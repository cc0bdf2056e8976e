"""Which rows of a table to hold out, so that their score says how a model will do on rows that are yet to come."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.core.messages import counted
from deapx.data.features import Date, as_date
from deapx.data.splitting import split_rows

Positions = NDArray[np.intp]

_CALENDAR = re.compile(r"(?i)(?<![a-z])(date(time)?|timestamp|year|datum|jahr)(?![a-z])")
_CLOCK = re.compile(r"^t(?![\w])|(?i:(?<![a-z])(time|zeit|epoch|step|month|week|day|hour|minute|second)s?(?![a-z]))")
_WANDERING, _LEAST_SERIES = 0.9, 50


def by_group(groups: pd.Series, share: float, seed: int, notes: list[str]) -> tuple[Positions, Positions]:
    """The training rows and the held-out ones, which have no group in common."""
    numbers, names = pd.factorize(groups, use_na_sentinel=False)
    if len(names) < 2:
        raise DataError(f"All rows are in one group of {groups.name!r}, so none can be held out.")
    _, chosen = split_rows(np.zeros(len(names)), seed, test=share)
    notes.append(f"Held out {len(chosen):,} of the {counted(len(names), 'group')} in {groups.name!r}.")
    held = np.isin(numbers, chosen)
    return np.flatnonzero(~held), np.flatnonzero(held)


def by_time(times: NDArray[np.float64], count: int) -> tuple[Positions, Positions]:
    """The earlier rows, and about `count` of the latest. Rows of one moment stay together."""
    moments = np.unique(times[~np.isnan(times)])[1:]
    later = np.count_nonzero(~np.isnan(times)) - np.searchsorted(np.sort(times), moments)
    held = times >= (moments[np.abs(later - count).argmin()] if len(moments) else np.inf)
    return np.flatnonzero(~held), np.flatnonzero(held)


def as_times(values: pd.Series) -> NDArray[np.float64] | None:
    if values.dtype.kind in "fiu":
        return np.asarray(values.to_numpy(float, na_value=np.nan))
    date = as_date(str(values.name), values)
    return date.numbers(values, []) if isinstance(date, Date) else None


def find_times(X: pd.DataFrame, y: NDArray[np.generic]) -> tuple[str, NDArray[np.float64]] | None:
    """What shows that the rows are ordered in time, and each row's time."""
    numeric = {str(name): times for name in X if (times := as_times(X[name])) is not None and len(np.unique(times)) > 3}
    for name, times in sorted(numeric.items(), key=lambda item: X[item[0]].dtype.kind in "fiu"):  # dates first
        steps = np.diff(times[~np.isnan(times)])
        in_order = max((steps >= 0).mean(), (steps <= 0).mean())
        # Years that start again for each country count. Hours that start again each day do not.
        is_named = (in_order > 0.8 and _CALENDAR.search(name)) or (in_order == 1 and _CLOCK.search(name))
        if is_named or X[name].dtype.kind not in "fiu":
            return f"by {name!r}", times
    if y.dtype.kind == "f" and _wanders(y.astype(float)) and any(map(_wanders, numeric.values())):
        return "since neighbouring rows are alike, as in a time series", np.arange(len(y), dtype=float)
    return None


def _wanders(values: NDArray[np.float64]) -> bool:
    """Each value is near the one before, and yet they go up and down, as a sorted column or a grid does not."""
    rises = np.sign(np.diff(values))
    if len(values) < _LEAST_SERIES or (rises[1:] * rises[:-1] < 0).mean() < 0.1:
        return False
    return bool(np.var(np.diff(values)) < 2 * (1 - _WANDERING) * np.var(values))

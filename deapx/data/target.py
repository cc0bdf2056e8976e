"""Parting a table into its inputs and its target."""

from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deapx.core.errors import DataError, check_choice
from deapx.core.messages import counted, named, quoted
from deapx.data.names import Finder, nearest, other_sheets

TASKS = ("regression", "classification")
FEW_VALUES = 10
MOST_LEFT_OUT = 0.2


def features_and_target(frame: pd.DataFrame, target: str | int | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """The other columns, and the target: a name, a position counted from 0, or by default the last column.

    Rows without a target are left out. The features' `attrs["notes"]` says so, after the table's own notes.
    """
    if frame.shape[1] < 2:
        raise DataError(
            f"The table has {counted(frame.shape[1], 'column')}, and needs a target and at least one input. "
            "If the file has more, set `separator`."
        )
    position = _position(frame, -1 if target is None else target)
    y = frame.iloc[:, position]
    notes = list(frame.attrs.get("notes", ()))
    if target is None:
        notes.append(f"The target is the last column, {y.name!r}.")
    known = y.notna().to_numpy()
    if not known.any():
        raise DataError(f"The target {y.name!r} has no values.")
    if target is None and known.mean() < 0.5:
        raise DataError(f"The last column, {y.name!r}, is mostly empty. Name the column to predict as `target`.")
    if y.dtype.kind == "f" and (infinite := np.isinf(y.to_numpy(float, na_value=np.nan))).any():
        raise DataError(f"The target {y.name!r} is infinite in data row {infinite.argmax() + 1:,}. Mend or empty it.")
    if not known.all():
        notes.append(f"Left out {counted(int((~known).sum()), 'row')} with no value for the target {y.name!r}.")
    features, y = frame.iloc[known, np.arange(frame.shape[1]) != position], y[known]
    features.attrs, y.attrs = {**frame.attrs, "notes": notes}, {}
    return features, y


def complete_rows(features: pd.DataFrame, notes: list[str]) -> NDArray[np.bool_]:
    """Which rows a regression learns from. A filled-in number bends a law's constants, so its row is left out.

    That would cost too much where gaps are common, and there all rows stay.
    """
    gaps = features.select_dtypes("number").isna()
    gaps = gaps.loc[:, gaps.any().to_numpy() & (gaps.mean().to_numpy() <= MOST_LEFT_OUT)]
    incomplete: NDArray[np.bool_] = gaps.to_numpy(bool).any(axis=1)
    if not 0 < incomplete.sum() <= MOST_LEFT_OUT * len(features):
        return np.ones(len(features), bool)
    notes.append(f"Left out {counted(int(incomplete.sum()), 'row')} with no number in {named(list(map(str, gaps)))}.")
    return ~incomplete


def is_classification(y: pd.Series, task: str | None, notes: list[str]) -> bool:
    """Whether the target is to be taken as classes. Unless `task` says otherwise, it is if it is not numbers."""
    numeric = y.dtype.kind in "fiu"
    if task is None and numeric and y.nunique() <= min(FEW_VALUES, len(y) // 3) and not (y % 1).any():
        notes.append(f"{y.name!r} is fitted as a number. If its {y.nunique()} values are classes, set `task`.")
    classify = not numeric if task is None else check_choice("task", task, TASKS) == "classification"
    if not classify and y.dtype.kind not in "fiub":
        raise DataError(f"The target {y.name!r} is not a number, so `task` cannot be regression.")
    if classify and y.dtype.kind == "f" and (y % 1).any():
        raise DataError(f"The target {y.name!r} has fractions. If they are classes, name the column in `text`.")
    if y.dtype.kind == "O" and not isinstance(y.dtype, pd.CategoricalDtype):
        spellings: dict[str, str] = {}
        for label in map(str, y.unique()):
            if (other := spellings.setdefault(label.casefold(), label)) != label:
                raise DataError(
                    f"The target {y.name!r} has both {quoted(other)} and {quoted(label)}. Write them alike, or name "
                    "the column in `text` if they are different classes."
                )
    return classify


def _position(frame: pd.DataFrame, target: str | int) -> int:
    names = [str(name) for name in frame.columns]
    if not isinstance(target, Integral):
        target = str(target)
        if (found := Finder(names).find(target)) is not None:
            return found
        if not target.strip().removeprefix("-").isdecimal():
            raise DataError(f"There is no column {target!r}. {nearest(target, names)}{other_sheets(frame)}")
    if not -len(names) <= int(target) < len(names):
        raise DataError(f"There is no column {target}: positions run from 0 to {len(names) - 1}.")
    return int(target) % len(names)

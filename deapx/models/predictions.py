"""What `deapx predict` does."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from deapx.data.names import distinct, find_columns
from deapx.data.tables import read_table
from deapx.models.model import SymbolicModel


def predict_table(
    model: SymbolicModel, path: str | os.PathLike[str], keep: Sequence[str], reading: dict[str, Any], notes: list[str]
) -> pd.DataFrame:
    """The columns to `keep`, exactly as written, then the prediction, and then any classes' probabilities."""
    frame = read_table(path, like=model.columns, **reading)
    notes += frame.attrs["notes"]
    predictions = model.predict(frame, notes)
    names, columns = [f"predicted {model.target}"], [predictions]
    if model.formulas.rule == "logits":
        names += [f"probability {label}" for label in model.classes]
        columns += list(model.predict_proba(frame, []).T)
    if kept := list(dict.fromkeys(find_columns("keep", keep, list(frame.columns)))):
        verbatim = read_table(path, like=model.columns, **{**reading, "text": kept})
        names, columns = kept + names, [verbatim[name].to_numpy() for name in kept] + columns
    return pd.DataFrame(dict(zip(distinct(names), columns, strict=True)))

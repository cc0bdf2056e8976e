"""What `deapx fit` and `deapx predict` do: from a file to a scored model, and from there to predictions."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deapx.core.display import text_table
from deapx.core.errors import DataError
from deapx.core.messages import named, printable
from deapx.data.arrays import as_column
from deapx.data.names import distinct, find_columns
from deapx.data.splitting import split_rows
from deapx.data.tables import read_table
from deapx.data.target import complete_rows, features_and_target, is_classification
from deapx.engine.table import Floats
from deapx.estimators.model import SymbolicModel
from deapx.tasks.metrics import r_squared

if TYPE_CHECKING:
    from deapx.estimators.recipe import Fit


@dataclass(frozen=True, repr=False)
class TableFit:
    """A model with its scores. `scores[name][part][metric]` has "deapx" and the baselines, on "train" and "test"."""

    fit: "Fit"
    scores: dict[str, dict[str, dict[str, float]]]
    rows: dict[str, int]

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        model, front, notes, _, law, constants = self.fit
        return {
            "formula": model.formula,
            "size": model.size,
            "target": model.target,
            "law": law,
            "constants": {name: constant._asdict() for name, constant in constants.items()},
            "scores": self.scores,
            "rows": self.rows,
            "front": [{"size": each.size, "train": each.train, "formula": each.formula} for each in front],
            "notes": notes,
        }

    def __repr__(self) -> str:
        words = {"r2": "R²", "rmse": "RMSE", "accuracy": "accuracy", "train": "training", "test": "held-out"}
        keys = [(part, metric) for part, metrics in reversed(self.scores["deapx"].items()) for metric in metrics]
        rows = [["", *(f"{words[part]} {words[metric]}" for part, metric in keys)]]
        for name, own in self.scores.items():
            rows.append(
                [name.replace("deapx", "formula"), *(_shown(metric, own[part][metric]) for part, metric in keys)]
            )
        model, *_, law, constants = self.fit
        lines = [] if law is None else ["", f"from the grammar's {printable(law)}"]
        lines += [f"    {name} = {value:.5g} ± {error:.2g}" for name, (value, error) in constants.items()]
        footer = f"size {model.size}, fitted to {self.rows['train']:,} rows, {self.rows['test']:,} held out"
        return "\n".join([repr(model), *lines, "", text_table(rows), "", footer])


def _shown(metric: str, value: float) -> str:
    return f"{value:.5g}" if metric == "rmse" or value < -1e4 else f"{value:z.5f}"


def fit_table(
    path: str | os.PathLike[str],
    target: str | None,
    *,
    task: str | None = None,
    drop: Sequence[str] = (),
    weights: str | None = None,
    relative: bool = False,
    test: float = 0.25,
    seed: int = 0,
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> TableFit:
    """Fit with the estimators' `options` to all but the share `test` of the rows. Ctrl-C keeps the best so far."""
    from deapx.estimators.recipe import Recipe

    X, y = features_and_target(read_table(path, **(reading or {})), target)
    notes = list(X.attrs["notes"])
    if dropped := find_columns("drop", drop, list(X.columns)):
        X = X.drop(columns=dropped)
        notes.append(f"Left out {named(dropped)}, as asked.")
    classify = is_classification(y, task, notes)
    if not classify:
        complete = complete_rows(X, notes)
        X, y = X[complete], y[complete]
    X, weighing = _weights(X, y, weights, relative, classify)
    train, held = map(np.sort, split_rows(y.to_numpy(), seed, stratify=classify, test=test))
    recipe = Recipe(random_state=np.random.RandomState(seed % 2**32), **options)
    try:
        fit = recipe.fit(X.iloc[train], y.iloc[train], weighing[train], str(y.name), classify)
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "fit"):
            raise
        fit = interrupt.fit
    parts = {name: (X.iloc[rows], y.iloc[rows]) for name, rows in (("train", train), ("test", held)) if len(rows)}
    notes += fit.notes + (_on_held_out_rows(fit.model, X.iloc[train], X.iloc[held]) if len(held) else [])
    return TableFit(fit._replace(notes=notes), _scores(fit.model, parts), {"train": len(train), "test": len(held)})


def _weights(
    X: pd.DataFrame, y: pd.Series, column: str | None, relative: bool, classify: bool
) -> tuple[pd.DataFrame, Floats]:
    """The inputs without the column of weights, and each row's weight."""
    weights = np.ones(len(y))
    if column is not None:
        column, *more = find_columns("weights", [column], list(X.columns))
        if more:
            raise DataError("`weights` takes one column.")
        X, weights = X.drop(columns=column), as_column(X[column], len(y), f"The column of weights, {column!r},")
    if relative:
        if classify or not y.all():
            raise DataError(f"`relative` needs a target that is a number and never 0, and {y.name!r} is not.")
        sizes = np.abs(y.to_numpy(float))
        weights = weights * np.square(sizes.min() / sizes)
    return X, weights


def _on_held_out_rows(model: SymbolicModel, train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    said: list[str] = []
    seen, held = ([*inputs.values()] for inputs in (model.used_inputs(train, []), model.used_inputs(test, said)))
    notes = [f"In the held-out rows: {note}" for note in said]
    measured = not model.classes and not np.isin(seen, (0, 1)).all()
    if measured and pd.MultiIndex.from_arrays(held).isin(pd.MultiIndex.from_arrays(seen)).mean() > 0.5:
        notes.append("Most held-out rows are replicates of training rows: the score says little of inputs in between.")
    return notes


def _scores(model: SymbolicModel, parts: dict[str, Any]) -> dict[str, dict[str, dict[str, float]]]:
    from deapx.tasks.classification import Classification
    from deapx.tasks.regression import Regression

    matrices = {part: model.columns.transform(X, []) for part, (X, _) in parts.items()}
    problem = (Classification if model.classes else Regression)(matrices["train"], parts["train"][1].to_numpy())
    predictors = {"deapx": lambda X: model.labelled(model.decide(X))} | problem.baseline_predictors()
    return {
        name: {part: _measured(model, y.to_numpy(), predictor(matrices[part])) for part, (_, y) in parts.items()}
        for name, predictor in predictors.items()
    }


def _measured(model: SymbolicModel, y: Any, predictions: Any) -> dict[str, float]:
    if model.classes:
        return {"accuracy": float(np.mean(predictions == y))}
    y = y.astype(float)
    return {"r2": r_squared(y, predictions), "rmse": math.hypot(*(predictions - y)) / math.sqrt(len(y))}


def predict_table(
    model: SymbolicModel, path: str | os.PathLike[str], keep: Sequence[str], reading: dict[str, Any], notes: list[str]
) -> pd.DataFrame:
    """The columns to `keep`, exactly as written, then the prediction, and then any classes' probabilities."""
    frame = read_table(path, like=model.columns, **reading)
    notes += frame.attrs["notes"]
    predictions = model.predict(frame, notes)
    names, columns = [f"predicted {model.target}"], [predictions]
    if model.classes:
        names += [f"probability {label}" for label in model.classes]
        columns += list(model.predict_proba(frame, []).T)
    if kept := list(dict.fromkeys(find_columns("keep", keep, list(frame.columns)))):
        verbatim = read_table(path, like=model.columns, **{**reading, "text": kept})
        names, columns = kept + names, [verbatim[name].to_numpy() for name in kept] + columns
    return pd.DataFrame(dict(zip(distinct(names), columns, strict=True)))

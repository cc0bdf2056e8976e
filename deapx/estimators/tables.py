"""What `deapx fit` and `deapx predict` do: from a file to a scored model, and from there to predictions."""

import math
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapx.data.names import distinct, find_columns
from deapx.data.splitting import split_rows
from deapx.data.tables import read_table
from deapx.data.target import features_and_target, is_classification
from deapx.display import text_table
from deapx.estimators.front import Front
from deapx.estimators.model import SymbolicModel
from deapx.tasks.metrics import r_squared
from deapx.wording import named


@dataclass(frozen=True, repr=False)
class TableFit:
    """A model with its scores. `scores[name][part][metric]` has "deapx" and the baselines, on "train" and "test"."""

    model: SymbolicModel
    front: Front
    scores: dict[str, dict[str, dict[str, float]]]
    rows: dict[str, int]
    notes: list[str]
    interrupted: bool

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        front = [{"size": each.size, "train": each.train, "formula": each.formula} for each in self.front]
        about = {"formula": self.model.formula, "size": self.model.size, "target": self.model.target}
        return {**about, "scores": self.scores, "rows": self.rows, "front": front, "notes": self.notes}

    def __repr__(self) -> str:
        words = {"r2": "R²", "rmse": "RMSE", "accuracy": "accuracy", "train": "training", "test": "held-out"}
        keys = [(part, metric) for part, metrics in reversed(self.scores["deapx"].items()) for metric in metrics]
        rows = [["", *(f"{words[part]} {words[metric]}" for part, metric in keys)]]
        for name, own in self.scores.items():
            rows.append(
                [name.replace("deapx", "formula"), *(_shown(metric, own[part][metric]) for part, metric in keys)]
            )
        footer = f"size {self.model.size}, fitted to {self.rows['train']:,} rows, {self.rows['test']:,} held out"
        return "\n".join([repr(self.model), "", text_table(rows), "", footer])


def _shown(metric: str, value: float) -> str:
    return f"{value:.5g}" if metric == "rmse" or value < -1e4 else f"{value:z.5f}"


def fit_table(
    path: str | os.PathLike[str],
    target: str | None,
    *,
    task: str | None = None,
    drop: Sequence[str] = (),
    test: float = 0.25,
    seed: int = 0,
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> TableFit:
    """Fit an estimator with these `options` to all but the share `test` of the rows. Ctrl-C keeps the best so far."""
    from deapx.estimators.classifier import SymbolicClassifier
    from deapx.estimators.regressor import SymbolicRegressor

    X, y = features_and_target(read_table(path, **(reading or {})), target)
    notes = list(X.attrs["notes"])
    if dropped := find_columns("drop", drop, list(X.columns)):
        X = X.drop(columns=dropped)
        notes.append(f"Left out {named(dropped)}, as asked.")
    classify = is_classification(y, task, notes)
    train, held = map(np.sort, split_rows(y.to_numpy(), seed, stratify=classify, test=test))
    estimator = (SymbolicClassifier if classify else SymbolicRegressor)(random_state=seed % 2**32, **options)
    interrupted = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they are among the notes
        try:
            estimator.fit(X.iloc[train], y.iloc[train])
        except KeyboardInterrupt:
            if not (interrupted := hasattr(estimator, "model_")):
                raise
    notes += estimator.notes_
    parts = {name: (X.iloc[rows], y.iloc[rows]) for name, rows in (("train", train), ("test", held)) if len(rows)}
    said: list[str] = []
    scores = _scores(estimator.model_, parts, said)
    notes += [f"In the held-out rows: {note}" for note in said]
    return TableFit(
        estimator.model_, estimator.front_, scores, {"train": len(train), "test": len(held)}, notes, interrupted
    )


def _scores(model: SymbolicModel, parts: dict[str, Any], notes: list[str]) -> dict[str, dict[str, dict[str, float]]]:
    from deapx.tasks.classification import Classification
    from deapx.tasks.regression import Regression

    matrices = {part: model.columns.transform(X, notes if part == "test" else []) for part, (X, _) in parts.items()}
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

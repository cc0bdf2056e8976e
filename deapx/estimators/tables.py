"""What `deapx fit` does: search a table's problem as an estimator would, and score the model beside the baselines."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapx.core.display import text_table
from deapx.core.messages import printable
from deapx.data.arrays import Rows
from deapx.estimators.options import FitOptions
from deapx.estimators.robust import Fit
from deapx.tasks.problem import DataProblem
from deapx.tasks.tabular import table_problem


@dataclass(frozen=True, repr=False)
class TableFit:
    """A model with its scores. `scores[name][part][metric]` has "deapx" and the baselines, on "train" and "test"."""

    fit: Fit
    scores: dict[str, dict[str, dict[str, float]]]
    rows: dict[str, int]

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        model, front, notes, _, law, _ = self.fit
        return {
            "formula": model.formula,
            "size": model.size,
            "target": model.target,
            "law": law,
            "constants": {name: constant._asdict() for name, constant in model.formulas.constants.items()},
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
        model, law = self.fit.model, self.fit.law
        lines = [] if law is None else ["", f"from the grammar's {printable(law)}"]
        lines += [
            f"    {name} = {value:.5g} ± {error:.2g}" for name, (value, error) in model.formulas.constants.items()
        ]
        footer = f"size {model.size}, fitted to {self.rows['train']:,} rows, {self.rows['test']:,} held out"
        return "\n".join([repr(model), *lines, "", text_table(rows), "", footer])


def _shown(metric: str, value: float) -> str:
    return f"{value:.5g}" if metric == "rmse" or value < -1e4 else f"{value:z.5f}"


def fit_table(table: dict[str, Any], options: FitOptions) -> TableFit:
    """`table` has the arguments of `table_problem`. Ctrl-C keeps the best so far."""
    problem = table_problem(**table, primitives=options._primitives())
    fit = options._search(problem, np.random.RandomState(table["seed"] % 2**32))
    parts = {part: rows for part, rows in (("train", problem.train), ("test", problem.test)) if rows is not None}
    if _has_replicates(problem, fit.model.formulas.used(len(problem.names))):
        fit.notes.append(
            "Most held-out rows are replicates of training rows: the score says little of inputs in between."
        )
    scores = {
        name: {part: _measured(problem, Rows(X, y), predictor(X)) for part, (X, y, _) in parts.items()}
        for name, predictor in {"deapx": fit.model.predictor, **problem.baseline_predictors()}.items()
    }
    return TableFit(fit, scores, {"train": 0, "test": 0} | {part: len(rows.y) for part, rows in parts.items()})


def _has_replicates(problem: DataProblem, used: list[int]) -> bool:
    if problem.test is None or problem.schema.classes or np.isin(problem.train.X[:, used], (0, 1)).all():
        return False
    seen, held = (pd.MultiIndex.from_arrays(rows.X[:, used].T) for rows in (problem.train, problem.test))
    return bool(held.isin(seen).mean() > 0.5)


def _measured(problem: DataProblem, rows: Rows, predictions: Any) -> dict[str, float]:
    goodness = problem.goodness(rows, predictions)
    if problem.schema.classes:
        return {"accuracy": goodness}
    return {"r2": goodness, "rmse": math.hypot(*(predictions - rows.y)) / math.sqrt(len(rows.y))}

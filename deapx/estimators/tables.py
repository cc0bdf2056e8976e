"""What `deapx fit` does: search a table's problem as an estimator would, and score the model beside the baselines."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deapx.core.display import text_table
from deapx.core.errors import OptionError
from deapx.core.messages import counted, listed, printable
from deapx.data.arrays import Rows
from deapx.data.features import Category, Date
from deapx.data.names import find_columns
from deapx.data.units import stated_units
from deapx.estimators.options import FitOptions
from deapx.estimators.robust import Fit, on_rows
from deapx.models.schema import Schema
from deapx.symbolic.units import dimension
from deapx.tasks.outliers import gross_outliers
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
            "constants": {name: constant._asdict() for name, constant in model.constants.items()},
            "converged": model.converged,
            "scores": self.scores,
            "rows": self.rows,
            "front": [{"size": each.size, "train": each.train, "formula": each.formula} for each in front],
            "notes": notes,
        }

    def score_rows(self) -> list[list[str]]:
        """With a header."""
        words = {"r2": "R²", "rmse": "RMSE", "accuracy": "accuracy", "train": "training", "test": "held-out"}
        keys = [(part, metric) for part, metrics in reversed(self.scores["deapx"].items()) for metric in metrics]
        rows = [["", *(f"{words[part]} {words[metric]}" for part, metric in keys)]]
        for name, own in self.scores.items():
            rows.append(
                [name.replace("deapx", "formula"), *(_shown(metric, own[part][metric]) for part, metric in keys)]
            )
        return rows

    def constant_rows(self) -> list[list[str]]:
        """A value has six digits, or as many as reach the second of its error."""
        rows = []
        for name, (value, error) in self.fit.model.constants.items():
            needed = 2 + math.ceil(math.log10(abs(value) / error)) if value and error else 0
            rows.append([name, f"{value:.{min(max(needed, 6), 12)}g}", f"{error:.3g}"])
        return rows

    def extent(self) -> str:
        return f"size {self.fit.model.size}, fitted to {self.rows['train']:,} rows, {self.rows['test']:,} held out"

    def __repr__(self) -> str:
        model, law = self.fit.model, self.fit.law
        doubt = ", which may not have converged" * (model.converged is False)
        lines = [] if law is None else ["", f"from the law {printable(law)}{doubt}"]
        lines += [f"    {name} = {value} ± {error}" for name, value, error in self.constant_rows()]
        return "\n".join([repr(model), *lines, "", text_table(self.score_rows()), "", self.extent()])


def _shown(metric: str, value: float) -> str:
    return f"{value:.5g}" if metric == "rmse" or value < -1e4 else f"{value:z.5f}"


def fit_table(table: dict[str, Any], options: FitOptions, units: Mapping[str, str] | None = None) -> TableFit:
    """`table` has the arguments of `table_problem`. `units` add to those that it states, and None ignores them all."""
    problem = table_problem(**table, primitives=options._primitives())
    if units is not None and (units or (options.law is None and options.grammar is None)):
        options = _with_units(options, problem, units)
    fit = options._search(problem, np.random.RandomState(table["seed"] % 2**32))
    parts = {"train": fit.kept(problem)} | ({} if problem.test is None else {"test": problem.test})
    if _has_replicates(problem, fit.model.formulas.used(len(problem.names))):
        fit.notes.append(
            "Most held-out rows are replicates of training rows: the score says little of inputs in between. "
            "`group` keeps such rows together."
        )
    if (
        fit.outliers
        and problem.test
        and (count := gross_outliers(problem.test, fit.model.predictor(problem.test.X)).sum())
    ):
        fit.notes.append(f"The held-out score includes {counted(int(count), 'such outlier')}.")
    cleaned = on_rows(problem, parts["train"]) if fit.outliers else problem
    scores = {
        name: {part: _measured(problem, Rows(X, y), predictor(X)) for part, (X, y, _) in parts.items()}
        for name, predictor in {"deapx": fit.model.predictor, **cleaned.baseline_predictors()}.items()
    }
    return TableFit(fit, scores, {"train": 0, "test": 0} | {part: len(rows.y) for part, rows in parts.items()})


def _with_units(options: FitOptions, problem: DataProblem, given: Mapping[str, str]) -> FitOptions:
    """Unless the user gave some, units are used only if the target and every input state one that pint can read."""
    schema: Schema = problem.schema
    reading, features = schema.columns.reading, schema.columns.features
    units = {name: unit for name, unit in stated_units(reading["columns"], reading["units"]).items() if _is_unit(unit)}
    units |= {feature.column: "day" for feature in features if isinstance(feature, Date)}
    units |= {
        column: unit for name, unit in given.items() for column in find_columns("units", [name], reading["columns"])
    }
    needed = [schema.target, *(feature.column for feature in features if not isinstance(feature, Category))]
    if not given and (schema.classes or not set(needed) <= set(units)):
        return options
    told = listed([f"{name!r} in {units[name]}" for name in needed if name in units])
    problem.notes = [*problem.notes, f"The search prefers formulas whose units agree: {told}."]
    return dataclasses.replace(options, units=units, target_unit=units.get(schema.target))


def _is_unit(text: str) -> bool:
    try:
        dimension(text)
    except OptionError:
        return False
    return True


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

"""A run's model. On data it is its formulas and nothing else."""

import dataclasses
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.data.arrays import Rows, as_column
from deapx.engine.code import Op, nodes
from deapx.engine.table import Floats
from deapx.models import notation
from deapx.models.edges import find_edges
from deapx.models.formulas import Formulas
from deapx.models.rules import softmax
from deapx.models.schema import Schema

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Predictor = Callable[[Floats], NDArray[Any]]
_MOST_SHOWN = 2000


class Shown(NamedTuple):
    """What a model's plot draws: rows by their legend, and the size and training score of each model on the front."""

    parts: dict[str, Rows]
    front: Sequence[tuple[int, float]]

    @classmethod
    def of(cls, parts: Mapping[str, Rows | None], front: Sequence[tuple[int, float]] = ()) -> "Shown":
        """With a random sample of many rows."""
        rng = np.random.default_rng(0)
        given = {name: rows for name, rows in parts.items() if rows is not None and len(rows.y)}
        return cls(
            {name: rows.take(rng.permutation(len(rows.y))[:_MOST_SHOWN].tolist()) for name, rows in given.items()},
            front,
        )


class Model:
    """A program with all that was fitted to it. `train` and `test` are in the problem's metric.

    A problem of your own gives the `formula` as text, and may set `train`. Problems on data give a `SymbolicModel`.
    """

    notes: Sequence[str] = ()
    """What was done to the best program to make it this model."""
    converged: bool | None = None
    """For a law of your own: whether its constants are at a minimum that your start, or several of ours, led to."""

    def __init__(self, problem: Any, formula: str, predictor: Predictor | None = None) -> None:
        self.problem, self.formula, self.predictor = problem, formula, predictor

    def predict(self, X: Any) -> NDArray[Any]:
        """A prediction for each row. A table's columns are matched by name."""
        if self.predictor is None or not isinstance(schema := getattr(self.problem, "schema", None), Schema):
            raise OptionError(f"There is nothing to predict with: the best program for {self.problem.name} is {self}.")
        return self.predictor(schema.matrix(X, list(range(len(schema.names)))))

    @cached_property
    def train(self) -> float:
        return self._score(getattr(self.problem, "train", None))

    @cached_property
    def test(self) -> float | None:
        rows = getattr(self.problem, "test", None)
        return None if rows is None else self._score(rows)

    def _score(self, rows: Any) -> float:
        if self.predictor is None or not hasattr(rows, "X"):
            return -math.inf if self.problem.maximise else math.inf
        return float(self.problem.score(rows, self.predictor(rows.X)))

    def __str__(self) -> str:
        return self.formula


class SymbolicModel(Model):
    """Formulas in the columns of a table, as any run on data gives them, whatever its encoding.

    A regression has one. A logistic classifier has the log-odds of the second class, or a score for each of more
    classes, in which shared terms are named t1, t2 and so on. Other classifiers print their rule.

    Attributes:
        columns: How a table becomes numbers.
        target: The name of what is predicted.
        classes: The labels, or nothing for a regression.
        train: In the problem's metric. From an estimator or a file it is R² or accuracy, and `test` is None.
    """

    def __init__(self, fitted: Formulas, schema: Schema, problem: Any = None) -> None:
        self.fitted, self.schema, self.problem = fitted, schema, problem
        self.target, self.classes = schema.target, schema.classes
        self.shown: Shown | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"shown": None}  # whoever is sent a model is not sent its rows

    @cached_property
    def formulas(self) -> Formulas:
        """Simplified only when they are looked at, since a study scores many models and shows few."""
        parts = () if self.problem is None else (self.problem.train, self.problem.test)
        return self.fitted.simplified([rows.X for rows in parts if rows is not None])

    @property
    def columns(self) -> Any:
        return self.schema.columns

    @property
    def size(self) -> int:
        """The number of operators, functions, names and constants in the formulas."""
        return self.formulas.size

    @property
    def variables(self) -> list[str]:
        """The inputs that the formulas use."""
        return [self.schema.names[column] for column in self._used()]

    @property
    def constants(self) -> dict[str, Any]:
        """For a law of your own: the `value` and standard `error` of each constant that the data determine."""
        return dict(self.formulas.constants)

    @cached_property
    def goodness(self) -> float:
        """R² or accuracy on the training rows, whatever the problem's metric."""
        if self.problem is None:
            return self.train
        return float(self.problem.goodness(self.problem.train, self.predictor(self.problem.train.X)))

    def _used(self) -> list[int]:
        return self.formulas.used(len(self.schema.names))

    # Predicting

    def predictor(self, X: Floats) -> NDArray[Any]:
        """What is scored: the fitted programs on a problem's own rows, run as the search ran them."""
        return self.schema.labelled(self.fitted.decide(self.fitted.values(X)))

    def predict(self, X: Any, notes: list[str] | None = None) -> NDArray[Any]:
        """A number or a label for each row.

        A table's columns are matched by name, and it needs only those in the formula. An array must have all the
        training columns, in order. What was done about odd cells is added to `notes`, or else comes as a warning.
        """
        return self.schema.labelled(self.formulas.decide(self._values(X, notes)))

    def predict_proba(self, X: Any, notes: list[str] | None = None) -> Floats:
        """For each row, the probability of each of `classes`."""
        if self.formulas.rule != "logits":
            raise OptionError("Only a classifier from the encoding terms has probabilities. Use predict.")
        return np.asarray(softmax(self.formulas.scores(self._values(X, notes))))

    def _values(self, X: Any, notes: list[str] | None) -> Floats:
        matrix = self.schema.matrix(X, self._used(), notes, encoded=self.problem is not None)
        said: list[str] = [] if notes is None else notes
        values = self.formulas.values(matrix, numpy=True, notes=said)
        if len(lost := np.flatnonzero(~np.isfinite(values).all(axis=0))):
            message = (
                f"The formula has no finite value for {len(lost):,} of the rows, first for data row {lost[0] + 1:,}. "
                "An input there lies outside what the model was trained on, such as a zero under a logarithm."
            )
            if self.formulas.rule == "logits":  # a label cannot be NaN, and any other would be made up
                raise DataError(message)
            said.append(message)
        if said and notes is None:
            warnings.warn(" ".join(said), stacklevel=3)
        return values

    # Exports

    @property
    def formula(self) -> str:  # type: ignore[override]
        """The formula in Python's notation, or a line for each if there are several. Odd names are in backticks."""
        equations = notation.equations(self.formulas, self.schema)
        return equations[0][1] if len(equations) == 1 else "\n".join(map(" = ".join, equations))

    def sympy(self) -> Any:
        """An expression in symbols named after the columns. A threshold gives the condition for the second class.

        Where each class has a score, of which the highest wins, this is a dict of them.
        """
        return notation.sympy(self.formulas, self.schema)

    def latex(self, terms_per_line: int | None = None) -> str:
        """The formula for maths mode. Several formulas, or `terms_per_line`, give an `aligned` block of equations."""
        return notation.latex(self.formulas, self.schema, terms_per_line)

    def numpy(self) -> str:
        """The source of a module that needs only NumPy, whose `predict(X)` gives what this model's does."""
        from deapx.models.source import numpy_module

        return numpy_module(self._portable(), self.schema)

    def __repr__(self) -> str:
        return "\n".join(notation.wrapped(" = ".join(each)) for each in notation.equations(self.formulas, self.schema))

    def __str__(self) -> str:
        return repr(self) if self.problem is None else self.formula

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex(terms_per_line=4)}\n$$"

    def plot(self, X: Any = None, y: Any = None) -> "Figure":
        """The typeset formula, the data against the fit, the residuals and any front, as a matplotlib figure.

        It shows the rows that the model was fitted to, or else X and y. A loaded or unpickled model needs those.
        """
        from deapx.models.plots import overview

        if X is not None or y is not None:
            matrix = self.schema.matrix(X, self._used(), encoded=self.problem is not None)
            rows = Rows(matrix, as_column(y, len(matrix), "y", numeric=not self.classes))
            return overview(self, Shown.of({"given": rows}, self.shown.front if self.shown else ()))
        if self.shown is None and self.problem is None:
            raise OptionError("This model holds no rows. Give it some: plot(X, y).")
        return overview(self, self.shown or Shown.of({"training": self.problem.train, "held out": self.problem.test}))

    # Storage

    def standalone(self) -> Self:
        """The model as its file would give it back: without the problem and its rows."""
        if self.problem is None:
            return self
        formulas = dataclasses.replace(self.formulas, final=True)
        model = type(self)(formulas, dataclasses.replace(self.schema, source=self.columns, row_labels=None))
        model.train, model.converged = self.goodness, self.converged
        return model

    def with_edges(self, X: Floats) -> Self:
        """A standalone model that has a value for rows just beyond these too. See `deapx.models.edges`."""
        edges = find_edges(self.formulas.outputs[0], X, self._used())
        model = type(self)(dataclasses.replace(self.formulas, edges=edges), self.schema)
        model.train = self.train
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON."""
        from deapx.models import file

        file.write(path, self._portable(), self.schema, self.goodness)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved model. Nothing in the file is run, and a damaged one raises a `StorageError`."""
        from deapx.models import file

        formulas, schema, train = file.read(path)
        model = cls(formulas, schema)
        model.train = train
        return model

    def _portable(self) -> Formulas:
        for node in (node for program in self.formulas.programs for node in nodes(program)):
            if node.opcode >= Op.FOREIGN:
                name = self.formulas.foreign[node.opcode - Op.FOREIGN].name
                raise OptionError(f"The formula uses your own {name}, which no file can hold. Pickle the model.")
        return self.formulas

    def _identity(self) -> tuple[Any, ...]:
        formulas = self.formulas
        return formulas.programs, formulas.rule, [*formulas.arguments], self.target, self.classes, self.columns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SymbolicModel) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(tuple(self.formulas.programs))

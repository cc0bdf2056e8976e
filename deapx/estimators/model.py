"""A fitted model, which is its formulas and nothing else."""

import dataclasses
import os
import warnings
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.data.arrays import as_frame, as_inputs
from deapx.data.columns import Columns
from deapx.data.features import Number
from deapx.engine.code import WORD, Op, nodes
from deapx.engine.table import Floats
from deapx.estimators import export, modelfile
from deapx.estimators.names import code_names, latex_name, text_name
from deapx.estimators.source import numpy_module

Label = str | int | float | bool


@dataclass(repr=False)
class SymbolicModel:
    """Formulas in the columns of a table.

    A regression has one. So have two classes: the log-odds of the second. More classes have a score each, whose
    softmax gives the probabilities, and these scores share terms that are named t1, t2 and so on.

    Attributes:
        columns: How a table becomes numbers.
        target: The name of what is predicted.
        classes: The labels, or nothing for a regression.
        train: R² or accuracy on the training rows.
    """

    columns: Columns
    target: str
    classes: list[Label] = field(default_factory=list)
    shared: list[bytes] = field(default_factory=list)
    outputs: list[bytes] = field(default_factory=list)
    train: float = 0.0

    def with_formulas(self, shared: list[bytes], outputs: list[bytes]) -> Self:
        """A model of the same table. Shared term i is column `len(columns.names) + i` of the outputs."""
        return dataclasses.replace(self, shared=shared, outputs=outputs)

    @property
    def size(self) -> int:
        """The number of operators, functions, names and constants in the formulas."""
        return sum(map(len, self.shared + self.outputs)) // WORD

    @property
    def variables(self) -> list[str]:
        """The inputs that the formulas use."""
        names = self.columns.names
        return [names[column] for column in self._used()]

    def _used(self) -> list[int]:
        used = {int(n.value) for each in self.shared + self.outputs for n in nodes(each) if n.opcode == Op.COLUMN}
        return sorted(used.intersection(range(len(self.columns.names))))

    # Predicting

    def predict(self, X: Any, notes: list[str] | None = None) -> NDArray[Any]:
        """A number or a label for each row.

        A DataFrame's columns are matched by name, and it needs only those in the formula. An array must have all the
        training columns, in order. What was done about odd cells is added to `notes`, or else comes as a warning.
        """
        return self.labelled(self._decided(self._checked_scores(X, notes)))

    def labelled(self, decided: NDArray[Any]) -> NDArray[Any]:
        """What `decide` gives, with classes as their labels."""
        return np.array(self.classes)[decided] if self.classes else decided

    def predict_proba(self, X: Any, notes: list[str] | None = None) -> Floats:
        """For each row, the probability of each of `classes`."""
        if not self.classes:
            raise OptionError("A regression model has no classes. Use predict.")
        return self._softmax(self._checked_scores(X, notes))

    def decide(self, matrix: Floats) -> NDArray[Any]:
        """Predictions, or the numbers of classes, for the matrix that `columns` makes."""
        return self._decided(self._matrix_scores(matrix))

    def probabilities(self, matrix: Floats) -> Floats:
        """`predict_proba` for such a matrix."""
        return self._softmax(self._matrix_scores(matrix))

    def _matrix_scores(self, matrix: Floats) -> Floats:
        return self._scores({at: np.ascontiguousarray(matrix[:, at]) for at in self._used()}, len(matrix))

    def _softmax(self, scores: Floats) -> Floats:
        scores = self._class_scores(scores)
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray((odds / odds.sum(axis=0)).T)

    def _decided(self, scores: Floats) -> NDArray[Any]:
        return np.asarray(self._class_scores(scores).argmax(axis=0) if self.classes else scores[0])

    def _class_scores(self, scores: Floats) -> Floats:
        return np.vstack([np.zeros_like(scores), scores]) if len(self.classes) == 2 else scores

    def _scores(self, columns: dict[int, Any], rows: int) -> Floats:
        first = len(self.columns.names)
        columns = columns | {first + at: export.evaluate(term, columns) for at, term in enumerate(self.shared)}
        return np.array([np.broadcast_to(export.evaluate(output, columns), rows) for output in self.outputs])

    def used_inputs(self, frame: pd.DataFrame, notes: list[str] | None) -> dict[int, Floats]:
        """By their numbers, the inputs from those of a table's columns that the formulas need."""
        used, places, features, first = set(self._used()), list[int](), [], 0
        for feature in self.columns.features:
            own = range(first, first := first + len(feature.names))
            if not used.isdisjoint(own):
                features.append(feature)
                places += own
        matrix = dataclasses.replace(self.columns, features=features).transform(frame, notes).T if features else ()
        return dict(zip(places, map(np.ascontiguousarray, matrix), strict=True))

    def _checked_scores(self, X: Any, notes: list[str] | None) -> Floats:
        frame = self._named(X)
        scores = self._scores(self.used_inputs(frame, notes), len(frame))
        if len(lost := np.flatnonzero(~np.isfinite(scores).all(axis=0))):
            message = (
                f"The formula has no finite value for {len(lost):,} of the rows, first for data row {lost[0] + 1:,}. "
                "An input there lies outside what the model was trained on, such as a zero under a logarithm."
            )
            if self.classes:  # a label cannot be NaN, and any other would be made up
                raise DataError(message)
            warnings.warn(message, stacklevel=3) if notes is None else notes.append(message)
        return scores

    def _named(self, X: Any) -> pd.DataFrame:
        """A frame with the training table's names."""
        if isinstance(X := as_frame(X), pd.DataFrame):
            return self.columns.with_names(X)
        inputs = self.columns.inputs
        if np.ndim(X) != 2 or np.shape(X)[1] != len(inputs):
            raise DataError(f"X has shape {np.shape(X)}, but the model needs rows of {len(inputs)} columns.")
        numbers = sum(isinstance(feature, Number) for feature in self.columns.features)
        return pd.DataFrame(as_inputs(X) if numbers == len(inputs) else X, columns=inputs, copy=False)

    # Exports

    @property
    def formula(self) -> str:
        """The formula in Python's notation, or a line for each if there are several. Odd names are in backticks."""
        equations = self._equations()
        return equations[0][1] if len(equations) == 1 else "\n".join(f"{left} = {right}" for left, right in equations)

    def _shared_names(self) -> list[str]:
        return code_names((f"t{at + 1}" for at in range(len(self.shared))), self.columns.names)

    def _output_names(self) -> list[str]:
        if len(self.classes) == 2:
            return [f"log_odds({self.classes[1]!r})"]
        return [f"score({label!r})" for label in self.classes] or [self.target]

    def _equations(self) -> list[tuple[str, str]]:
        names = [text_name(name) for name in self.columns.names + self._shared_names()]
        lefts = self._shared_names() + (self._output_names() if self.classes else [text_name(self.target)])
        return [(left, export.infix(each, names)) for left, each in zip(lefts, self.shared + self.outputs, strict=True)]

    def sympy(self) -> Any:
        """An expression in symbols named after the columns. More than two classes give a dict of their scores."""
        import sympy

        columns = [sympy.Symbol(name) for name in self.columns.names]
        columns += [export.to_sympy(term, columns) for term in self.shared]
        expressions = [export.to_sympy(output, columns) for output in self.outputs]
        return expressions[0] if len(expressions) == 1 else dict(zip(self.classes, expressions, strict=True))

    def latex(self, terms_per_line: int | None = None) -> str:
        """The formula for maths mode. Several formulas, or `terms_per_line`, give an `aligned` block of equations."""
        import sympy

        names = self.columns.names + self._shared_names()
        symbols = {sympy.Symbol(name): latex_name(name) for name in names}
        style = {"symbol_names": symbols, "mul_symbol": r"\,"}  # or two names would run together
        expressions = [export.to_sympy(each, list(symbols)) for each in self.shared + self.outputs]
        if len(expressions) == 1 and not terms_per_line:
            return str(sympy.latex(expressions[0], **style))
        lines = []
        for left, expression in zip(self._shared_names() + self._output_names(), expressions, strict=True):
            terms = [sympy.latex(term, **style) for term in expression.as_ordered_terms()]
            terms[1:] = [term if term.startswith("-") else f"+ {term}" for term in terms[1:]]
            step = terms_per_line or len(terms)
            rows = (" ".join(terms[at : at + step]) for at in range(0, len(terms), step))
            lines.append(f"{latex_name(left)} &= " + r" \\ &\quad ".join(rows))
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def numpy(self) -> str:
        """The source of a module that needs only NumPy, whose `predict(X)` gives what this model's does."""
        return numpy_module(
            self.columns,
            self.classes,
            self._used(),
            dict(zip(self._shared_names(), self.shared, strict=True)),
            self.outputs,
        )

    def __repr__(self) -> str:
        return "\n".join(export.wrapped(f"{left} = {right}") for left, right in self._equations())

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex(terms_per_line=4)}\n$$"

    # Storage

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON."""
        modelfile.write(path, modelfile.to_data(**vars(self)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved model. Nothing in the file is run, and a damaged one raises a `StorageError`."""
        return cls(**modelfile.read(path))

"""Symbolic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import check_flag
from deapx.data.arrays import Rows
from deapx.engine.language import Language
from deapx.engine.scorer import Objective
from deapx.engine.table import Floats
from deapx.models.model import Predictor
from deapx.tasks.fitting import LinearModelError, SingleError
from deapx.tasks.metrics import Metric, find_metric, measure
from deapx.tasks.problem import ARITHMETIC, DEFAULT, DataProblem
from deapx.tasks.symbols import Primitive


class Regression(DataProblem):
    """Find a formula for y in the columns of X.

    Args:
        X: An array or a DataFrame of numbers, with one row for each case.
        y: The target.
        test: A pair (X, y) that the search never sees.
        primitives: Built-in names, functions, or pairs (function, arity).
        constants: The range of random constants, or None for none. By default −1 to 1, and 0 to 1 for multitrees.
        linear_scaling: Score the best straight line through a program's output, and not the output itself.
        metric: "rmse", "mse", "mae" or a function `metric(y, predictions)` for which lower is better.
        weights: One for each row.
        names: Of the columns. By default a DataFrame's, or x0, x1 and so on.
        grammar: BNF text for GE. By default one is derived from the primitives.
        name: For reports.
    """

    task, maximise = "regression", False

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        test: tuple[Any, Any] | None = None,
        primitives: Sequence[Primitive] = ARITHMETIC,
        constants: tuple[float, float] | None = DEFAULT,
        linear_scaling: bool = True,
        metric: str | Metric = "rmse",
        weights: Any = None,
        names: Sequence[str] | None = None,
        grammar: str | None = None,
        name: str = "regression",
    ) -> None:
        super().__init__(X, y, test, primitives, constants, weights, names, grammar, name)
        self.linear_scaling, self.error = check_flag("linear_scaling", linear_scaling), find_metric(metric)
        self.metric = getattr(self.error, "__name__", "error")

    def fingerprint(self) -> dict[str, Any]:
        return super().fingerprint() | {"linear_scaling": self.linear_scaling, "metric": self.error}

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        if many_outputs:
            return LinearModelError(language, self.train, self.error)
        return SingleError(language, self.train, self.error, self.linear_scaling)

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        return measure(self.error, rows, predictions)

    def baseline_predictors(self) -> dict[str, Predictor]:
        X, y, weights = self.train
        centre, mean = np.average(X, axis=0, weights=weights), np.average(y, weights=weights)
        root = np.ones(len(y)) if weights is None else np.sqrt(weights)
        centred = X - centre
        centred *= root[:, None]
        scale = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), np.inf)  # so that no column is lost to its units
        centred /= scale
        solution, _, _, strengths = np.linalg.lstsq(centred, (y - mean) * root)
        slopes: Floats = solution / scale
        if ((strengths > 1e-12 * strengths[0]) & (strengths < 1e-6 * strengths[0])).any():
            # Nearly collinear columns would make the exact fit wild, so cut it off where scikit-learn does.
            slopes = np.linalg.lstsq((X - centre) * root[:, None], (y - mean) * root, rcond=1e-6)[0]
        return {"constant": lambda X: np.full(len(X), mean), "linear": lambda X: mean + (X - centre) @ slopes}


def regression_grammar(columns: int) -> str:
    """The grammar of the LAHC experiments, in which about 3 alternatives in 5 are functions, however many inputs."""
    functions = "<e>+<e> | <e>-<e> | <e>*<e> | pdiv(<e>,<e>) | psqrt(<e>) | sin(<e>) | tanh(<e>) | exp(<e>) | plog(<e>)"
    variables = [f"x[{column}]" for column in range(columns)] * max(round(5 / columns), 1)
    repeats = max(round(len(variables) / 5), 1)
    alternatives = [*[functions] * repeats, *variables, *["<d><d>.<d><d>"] * repeats]
    return f"<e> ::= {' | '.join(alternatives)}\n<d> ::= GE_RANGE:10\n"

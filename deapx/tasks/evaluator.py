"""The engine as the `evaluate` of a user's own toolbox."""

from typing import Any

from deapx.core.errors import check_flag
from deapx.data.arrays import as_inputs, as_rows, column_names
from deapx.engine.language import Language
from deapx.engine.scorer import Scorer
from deapx.engine.table import Floats
from deapx.tasks.fitting import SingleError
from deapx.tasks.metrics import Metric, find_metric


class Evaluator(Scorer):
    """The RMSE of any `gp.PrimitiveTree` over a primitive set, for a toolbox of your own.

    Register it as `evaluate`, and its `map` as `map` to evaluate a whole generation in one call. The columns of X are
    the set's arguments, in order, or by name if X is a DataFrame that has them all. The options are `Regression`'s.
    """

    def __init__(
        self,
        pset: Any,
        X: Any,
        y: Any,
        *,
        linear_scaling: bool = False,
        metric: str | Metric = "rmse",
        weights: Any = None,
    ) -> None:
        self.language = Language(pset)
        self._names = pset.arguments if set(pset.arguments) <= set(column_names(X) or ()) else column_names(X)
        rows = as_rows(as_inputs(X, self._names, self.language.columns), y, weights)
        self._error = SingleError(
            self.language, rows, find_metric(metric), check_flag("linear_scaling", linear_scaling)
        )
        super().__init__(self._error, self.language.encode)

    def formula(self, tree: Any) -> str:
        """The tree as an expression, linear scaling included."""
        return self.language.formula(self._error.fitted(self.program(tree)))

    def predict(self, tree: Any, X: Any) -> Floats:
        """The tree's prediction for each row of X, linear scaling included."""
        inputs = as_inputs(X, self._names, self.language.columns)
        return self.language.outputs(self._error.fitted(self.program(tree)), inputs)

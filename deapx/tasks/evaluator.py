"""The engine as the `evaluate` of a user's own toolbox."""

from typing import Any

from deapx.core.errors import check_count, check_flag
from deapx.data.arrays import as_inputs, as_rows, column_names
from deapx.engine.code import MAX_NODES
from deapx.engine.inlining import Branches, InlinedObjective
from deapx.engine.language import Language
from deapx.engine.scorer import Scorer
from deapx.engine.table import Floats
from deapx.persistence.pools import allow_in_pools
from deapx.tasks.fitting import SingleError
from deapx.tasks.metrics import Metric, find_metric


class Evaluator(Scorer):
    """The RMSE of any `gp.PrimitiveTree` over a primitive set, for a toolbox of your own.

    Register it as `evaluate`, and its `map` as `map` to evaluate a whole generation in one call. The columns of X are
    the set's arguments, in order, or by name if X is a DataFrame that has them all. The options are `Regression`'s.

    For ADFs, `pset` is the list of sets that `gp.compileADF` takes, and an individual is a list of trees. One that has
    more than `max_size` nodes once its ADFs are inlined gets the worst fitness.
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
        max_size: int = 100_000,
    ) -> None:
        max_size = check_count("max_size", max_size, 1, MAX_NODES)
        branches = Branches(pset, max_size) if isinstance(pset, list | tuple) else None
        self.language = branches.main if branches else Language(pset)
        arguments = self.language.pset.arguments
        self._names = arguments if set(arguments) <= set(column_names(X) or ()) else column_names(X)
        rows = as_rows(as_inputs(X, self._names, self.language.columns), y, weights)
        error = SingleError(self.language, rows, find_metric(metric), check_flag("linear_scaling", linear_scaling))
        if branches:
            super().__init__(InlinedObjective(error, branches), branches.encode)
        else:
            super().__init__(error, self.language.encode)
        allow_in_pools(type(self))

    def formula(self, tree: Any) -> str:
        """The tree as an expression, with its ADFs inlined and linear scaling included."""
        return self.language.formula(self.objective.fitted(self.program(tree)))

    def predict(self, tree: Any, X: Any) -> Floats:
        """The tree's prediction for each row of X, linear scaling included."""
        inputs = as_inputs(X, self._names, self.language.columns)
        return self.language.outputs(self.objective.fitted(self.program(tree)), inputs)

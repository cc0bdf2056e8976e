"""`SymbolicRegressor`."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, clone

from deapx.core.errors import OptionError
from deapx.data.arrays import as_frame, column_names
from deapx.estimators.base import SymbolicEstimator
from deapx.models.model import SymbolicModel

_OF_EACH_TARGET = ("model_", "front_", "notes_", "outliers_", "law_", "constants_", "converged_")
_OF_EACH_RUN = ("logbook_", "evaluations_", "stop_reason_")


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds a short formula for a number, or fits a law of your own.

    Args:
        primitives: The functions that a formula may use: built-in names, your own functions, or pairs (function,
            arity). Sums, products and whole powers always may be. By default div, sqrt, pow, exp, log, abs, tanh, sin,
            cos, tan and their inverses.
        max_size: The most nodes in a formula: by default 80. For classes it limits the terms and one score.
        parsimony: Multiplies the price of every node. Above 1, formulas get shorter.
        loss: "squared", "absolute", "huber", "relative", "poisson", or a function `loss(y, predictions)`. By default
            it is squared, with a few gross outliers left out.
        units: Each column's unit, by name, such as {"d": "m", "t": "s"}.
        target_unit: Such as "m/s**2". For several targets, a list.
        law: A law to fit as it is written, such as "a * exp(-t / tau)". Names that are no columns are its constants.
        grammar: A grammar of laws, its text or its file. Its `c[i]` are fitted.
        linear_scaling: Add a scale and an offset where the data call for them. By default only to a grammar's laws.
        bounds: For any constant of a law, a pair (low, high). Either may be None.
        start: For any constant of a law, a value to start from.
        evaluations: How many formulas to try. By default 200 to 1,500, by the number of rows.
        seconds: How long to search. Results then depend on the machine.
        algorithm: Any algorithm of `deapx.run`. By default late-acceptance hill climbing.
        controller: Any controller of `deapx.run`.
        encoding: Any encoding of `deapx.run`, in place of the default's guided operators.
        initial: Formulas to start from.
        plugins: Objects with hooks.
        random_state: As in scikit-learn.

    Attributes:
        model_: The `SymbolicModel` that predicts.
        formula_: Its text.
        front_: Models of other sizes. See `choose`.
        notes_: What was done with text columns, missing cells and outliers, and what is doubtful about a law's fit.
        outliers_: The index of each row that was left out as one.
        law_: Your law, or the best phenotype of your grammar.
        constants_: The `value` and standard `error` of each of its constants that is identifiable.
        converged_: Whether those are at a minimum that your start, or several of ours, led to.
        logbook_: Of the run, like `evaluations_` and `stop_reason_`.
        estimators_: With several targets, a regressor for each. The attributes above, and the exports, are then lists.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula, or for one for each column of y. After Ctrl-C it is fitted with the best so far.

        A DataFrame may have text columns, dates and missing cells: `notes_` and a warning say what was done with them.
        """
        table = y if isinstance(y := as_frame(y), pd.DataFrame) else np.asarray(y)
        if table.ndim != 2 or table.shape[1] < 2:
            self.estimators_: list[SymbolicRegressor] = []
            return super().fit(X, y, sample_weight)
        self._checked(X, reset=True)
        names = column_names(table) or [f"y{at}" for at in range(table.shape[1])]
        is_list = isinstance(self.target_unit, Sequence) and not isinstance(self.target_unit, str)
        units: Any = self.target_unit if is_list else [self.target_unit] * len(names)
        if len(units) != len(names):
            raise OptionError(f"target_unit must be one unit, or a list of one for each of the {len(names)} targets.")
        self.estimators_ = [
            clone(self).set_params(target_unit=unit, plugins=self.plugins).fit(X, column.rename(name), sample_weight)
            for name, unit, (_, column) in zip(names, units, pd.DataFrame(table).items(), strict=True)
        ]
        return self._gathered()

    def _gathered(self) -> Self:
        for name in _OF_EACH_TARGET + _OF_EACH_RUN:
            setattr(self, name, [getattr(each, name) for each in self.estimators_])
        return self

    def _ask(self, question: Callable[[SymbolicModel], Any]) -> Any:
        models: Any = self._model()
        return list(map(question, models)) if self.estimators_ else question(models)

    def choose(self, max_size: int) -> Self:
        """Predict from now on with the longest model of `front_` that has at most `max_size` nodes."""
        if not getattr(self, "estimators_", None):
            return super().choose(max_size)
        for each in self.estimators_:
            each.choose(max_size)
        return self._gathered()

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The formula's value for each row, with a column for each of several targets. Columns are matched by name."""
        self._model()
        if self.estimators_:
            return np.column_stack([each.predict(X) for each in self.estimators_])
        return self.model_.predict(self._checked(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

"""`SymbolicRegressor`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from deapx.estimators.base import SymbolicEstimator


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds a short formula for a number.

    Args:
        primitives: The names of the functions that a formula may use. Sums, products and whole powers always may be.
            By default div, sqrt, pow, exp, log, sin, cos, tanh and abs.
        max_size: The most nodes in a formula: by default 80. For classes it limits the terms and one score.
        parsimony: Multiplies the price of every node. Above 1, formulas get shorter.
        evaluations: How many formulas to try. By default 200 to 1,500, by the number of rows.
        seconds: How long to search. Results then depend on the machine.
        algorithm: Any algorithm of `deapx.run`. By default late-acceptance hill climbing.
        controller: Any controller of `deapx.run`.
        encoding: Any encoding of `deapx.run`, in place of the default's guided operators.
        grammar: A grammar, its text or its file, for grammatical evolution. Its `c[i]` are fitted.
        initial: Formulas to start from.
        plugins: Objects with hooks.
        random_state: As in scikit-learn.

    Attributes:
        model_: The `SymbolicModel` that predicts.
        formula_: Its text.
        front_: Models of other sizes. See `choose`.
        notes_: What was done with text columns and missing cells.
        law_: With a grammar, its best phenotype.
        constants_: The `value` and standard `error` of each of its `c[i]` that the data determine.
        logbook_: Of the run, like `evaluations_` and `stop_reason_`.
    """

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The formula's value for each row. A DataFrame's columns are matched by name."""
        return self._model().predict(self._checked(X, reset=False))

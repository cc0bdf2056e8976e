"""`SymbolicClassifier`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from deapx.engine.table import Floats
from deapx.errors import DataError
from deapx.estimators.base import SymbolicEstimator
from deapx.estimators.model import Label
from deapx.estimators.modelfile import MAX_CLASSES
from deapx.tasks.arrays import as_column


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds terms that tell classes apart, and weighs them by logistic regression.

    The options and attributes are `SymbolicRegressor`'s, with `classes_` besides. By default `max_size` is 40 for each
    class, up to 400, and more classes get up to three times the evaluations.
    """

    def _target(self, y: Any, rows: int, kept: Any) -> tuple[Floats, list[Label]]:
        labels = as_column(column_or_1d(y, warn=True), rows, "y", numeric=False)[kept]
        try:
            self.classes_, numbers = np.unique(labels, return_inverse=True)
        except TypeError:
            raise DataError("The labels in y mix text and numbers. Make them all one or the other.") from None
        check_classification_targets(labels)
        if not 2 <= len(self.classes_) <= MAX_CLASSES:
            found = "only one class" if len(self.classes_) == 1 else f"{len(self.classes_):,} classes"
            raise DataError(f"y has {found}, and a classifier takes 2 to {MAX_CLASSES}.")
        return numbers.astype(float), np.array(self.classes_.tolist()).tolist()

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`."""
        return self._model().predict_proba(self._checked(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        return self._model().predict(self._checked(X, reset=False)).astype(self.classes_.dtype)

"""`SymbolicClassifier`."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from deapx.data.arrays import as_column, number_classes
from deapx.engine.table import Floats
from deapx.estimators.base import SymbolicEstimator


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):  # type: ignore[misc]
    """Finds terms that tell classes apart, and weighs them by logistic regression.

    The options and attributes are `SymbolicRegressor`'s, with `classes_` besides. By default `max_size` is 40 for each
    class, up to 400, and more classes get up to three times the evaluations.
    """

    def _target(self, y: Any) -> NDArray[Any]:
        labels = super()._target(y)
        number_classes(as_column(labels, len(labels), "y", numeric=False))  # its errors say more than scikit-learn's
        check_classification_targets(labels)
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the probability of each of `classes_`."""
        return self._model().predict_proba(self._checked(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        return self._model().predict(self._checked(X, reset=False)).astype(self.classes_.dtype)

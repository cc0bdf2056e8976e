"""What the two estimators share: scikit-learn's conventions for options, data and fitted attributes."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted, check_random_state, column_or_1d, validate_data

from deapx.core.errors import DataError, check_count
from deapx.data.arrays import as_frame, as_inputs
from deapx.estimators.options import FitOptions
from deapx.estimators.robust import Fit
from deapx.models.model import SymbolicModel
from deapx.tasks.tabular import frame_problem


class SymbolicEstimator(FitOptions, BaseEstimator):  # type: ignore[misc]
    """See `SymbolicRegressor` for the options."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula. After Ctrl-C the estimator is fitted with the best so far.

        A DataFrame may have text columns and missing cells: `notes_` and a warning say what was done with them.
        """
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X = self._checked(X, reset=True)
        name = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "name", None)
        y = self._target(y)
        target = name if isinstance(name, str) else "y"
        problem = frame_problem(
            pd.DataFrame(X), y, sample_weight, target, is_classifier(self), primitives=self._primitives()
        )
        fit = self._search(problem, check_random_state(self.random_state))
        self._keep(fit, y)
        self.outliers_ = np.asarray(problem.schema.row_labels)[list(fit.outliers)].tolist()
        if self.stop_reason_ == "interrupted":
            raise KeyboardInterrupt
        if self.notes_:
            warnings.warn(" ".join(self.notes_), stacklevel=2)
        return self

    def _target(self, y: Any) -> NDArray[Any]:
        return np.asarray(column_or_1d(y, warn=True))

    def _keep(self, fit: Fit, y: NDArray[Any]) -> None:
        self.model_, self.front_, self.notes_, result, self.law_, _ = fit
        self.constants_, self.converged_ = fit.model.constants, fit.model.converged
        self.logbook_, self.evaluations_, self.stop_reason_ = result.logbook, result.evaluations, result.stop_reason
        if fit.model.classes:
            self.classes_ = np.array(fit.model.classes, y.dtype)

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame as it is, or else a finite matrix."""
        if isinstance(X := as_frame(X), pd.DataFrame):
            if reset:
                validate_data(self, X, skip_check_array=True)
            if reset or hasattr(self, "feature_names_in_") or list(map(str, X.columns)) == self.model_.columns.inputs:
                return X
            X = X.set_axis(range(X.shape[1]), axis=1)  # fitted without names, so columns count by position
            validate_data(self, X, skip_check_array=True, reset=False)
            return X
        X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        try:
            return as_inputs(X)
        except DataError as error:
            raise DataError(f"{error} An array may hold no NaN or inf. A DataFrame's gaps are filled.") from None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _model(self) -> SymbolicModel:
        check_is_fitted(self)
        return self.model_

    def _ask(self, question: Callable[[SymbolicModel], Any]) -> Any:
        return question(self._model())

    @property
    def formula_(self) -> Any:
        """The model as text. It predicts exactly what `predict` does."""
        return self._ask(lambda model: model.formula)

    def choose(self, max_size: int) -> Self:
        """Predict from now on with the longest model of `front_` that has at most `max_size` nodes."""
        check_is_fitted(self)
        check_count("max_size", max_size, self.front_[0].size)
        self.model_ = [model for model in self.front_ if model.size <= max_size][-1]
        return self

    def sympy(self) -> Any:
        """See `SymbolicModel.sympy`."""
        return self._ask(SymbolicModel.sympy)

    def latex(self) -> Any:
        """See `SymbolicModel.latex`."""
        return self._ask(SymbolicModel.latex)

    def numpy(self) -> Any:
        """See `SymbolicModel.numpy`."""
        return self._ask(SymbolicModel.numpy)

    def plot(self, X: Any = None, y: Any = None) -> Any:
        """See `SymbolicModel.plot`."""
        return self._ask(lambda model: model.plot(X, y))

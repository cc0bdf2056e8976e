"""Classification: with one program for two classes, or with M3GP for any number."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from deapx.core.errors import DataError, OptionError, check_flag
from deapx.data.arrays import number_classes
from deapx.engine.language import Language
from deapx.engine.scorer import Objective
from deapx.models.model import Predictor
from deapx.tasks.fitting import SingleError
from deapx.tasks.mahalanobis import ClusterAccuracy
from deapx.tasks.metrics import rmse
from deapx.tasks.problem import DEFAULT, DataProblem
from deapx.tasks.symbols import Primitive


class Classification(DataProblem):
    """Predict the label y, a number or a text, from the columns of X. The options are `Regression`'s.

    The default primitives are + − × and protected ÷: a label is bounded, so a pole does no harm.
    One program is fitted by RMSE to the two sorted labels as 0 and 1, and predicts the second from 0.5 up.
    """

    task, metric, decision_rule = "classification", "accuracy", "threshold"

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        test: tuple[Any, Any] | None = None,
        primitives: Sequence[Primitive] | None = None,
        constants: tuple[float, float] | None = DEFAULT,
        linear_scaling: bool = True,
        weights: Any = None,
        names: Sequence[str] | None = None,
        grammar: str | None = None,
        name: str = "classification",
    ) -> None:
        super().__init__(X, y, test, primitives, constants, weights, names, grammar, name)
        self.linear_scaling = check_flag("linear_scaling", linear_scaling)
        self.classes, self._labels = number_classes(self.train.y)
        self.schema = dataclasses.replace(self.schema, classes=np.array(self.classes.tolist()).tolist())
        if self.test is not None and set(self.classes.tolist()).isdisjoint(self.test.y.tolist()):
            [example], known = self.test.y[:1].tolist(), self.classes[:5].tolist()
            raise DataError(f"No test label, such as {example!r}, is among the training labels, such as {known}.")
        self.default_encoding = "tree" if len(self.classes) == 2 else "multitree"

    def fingerprint(self) -> dict[str, Any]:
        return super().fingerprint() | {"linear_scaling": self.linear_scaling}

    def ranges(self) -> dict[str, int]:
        return {"dataset_n_is": len(np.unique(self.train.X)), "dataset_n_os": len(self.classes)}

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        if many_outputs:
            return ClusterAccuracy(language, self.train._replace(y=self._labels))
        if len(self.classes) > 2:
            raise OptionError(
                f"{self.name} has {len(self.classes)} classes, and one program can tell only two apart. "
                "Use the encoding multitree."
            )
        return SingleError(language, self.train._replace(y=self._labels.astype(float)), rmse, self.linear_scaling)

    def baseline_predictors(self) -> dict[str, Predictor]:
        """The commonest class, and linear discriminant analysis. Importing scikit-learn's would outlast a small run."""
        X, labels, classes = self.train.X, self._labels, self.classes
        weights = np.ones(len(X)) if self.train.weights is None else self.train.weights
        centre, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), np.inf)
        Z, totals = (X - centre) / scale, np.bincount(labels, weights)
        means = np.array([np.average(Z[labels == c], 0, weights[labels == c]) for c in range(len(classes))])
        within = Z - means[labels]
        slopes = np.linalg.pinv((within.T * weights) @ within / weights.sum(), 1e-10, hermitian=True) @ means.T
        offsets = np.log(totals) - (means.T * slopes).sum(axis=0) / 2
        return {
            "constant": lambda X: classes[np.full(len(X), totals.argmax())],
            "linear": lambda X: classes[((X - centre) / scale @ slopes + offsets).argmax(axis=1)],
        }

"""How far predictions are from their targets."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from deapx.core.errors import check_choice
from deapx.data.arrays import Rows
from deapx.engine.table import Floats

Metric = Callable[..., float]
"""`metric(y, predictions)`, for which lower is better. It also gets `sample_weight=` if the rows have weights."""


def average(values: Floats, weights: Floats | None) -> float:
    """`np.average`, without the checks that cost ten times as much as the sum."""
    return float(values.sum() / len(values) if weights is None else (values * weights).sum() / weights.sum())


def mse(y: Floats, predictions: Floats, sample_weight: Floats | None = None) -> float:
    return average(np.square(predictions - y), sample_weight)


def rmse(y: Floats, predictions: Floats, sample_weight: Floats | None = None) -> float:
    return math.sqrt(mse(y, predictions, sample_weight))


def mae(y: Floats, predictions: Floats, sample_weight: Floats | None = None) -> float:
    return average(np.abs(predictions - y), sample_weight)


_BY_NAME: dict[str, Metric] = {"rmse": rmse, "mse": mse, "mae": mae}


def find_metric(metric: str | Metric) -> Metric:
    return metric if callable(metric) else _BY_NAME[check_choice("metric", metric, _BY_NAME)]


def measure(metric: Metric, rows: Rows, predictions: Floats) -> float:
    """Infinite unless every prediction, and the error itself, is finite."""
    if not np.isfinite(predictions).all():
        return math.inf
    with np.errstate(all="ignore"):
        error = float(metric(rows.y, predictions, **{} if rows.weights is None else {"sample_weight": rows.weights}))
    return error if math.isfinite(error) else math.inf


def r_squared(y: Any, predictions: Any, weights: Floats | None = None) -> float:
    """The share of the variance that is explained. A constant target gives 1 if it is met, and otherwise 0."""
    with np.errstate(all="ignore"):
        centred = y - y[0] - np.average(y - y[0], weights=weights)
        if not (scale := np.abs(centred).max()):
            return float((predictions == y).all())
        missed, total = (np.average(np.square(part / scale), weights=weights) for part in (predictions - y, centred))
    return float(1 - missed / total) if missed == missed else -math.inf

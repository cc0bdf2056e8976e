"""What `loss=` can be. Every fit here is by least squares, so a loss also says how to weigh the rows to imitate it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from deapx.core.errors import DataError, OptionError, check_choice
from deapx.data.arrays import Rows
from deapx.engine.table import Floats

HUBER_THRESHOLD = 1.35  # in standard deviations: 95% as efficient as least squares on normal noise
_FAR = 3.0  # standard deviations, beyond which a row misleads a search no further


def robust_deviation(misses: Floats) -> float:
    """The standard deviation of normal noise, from the median miss."""
    return 1.4826 * float(np.median(np.abs(misses))) + 1e-150


def row_weights(rows: Rows) -> Floats:
    return np.ones(len(rows.y)) if rows.weights is None else rows.weights


def relative_weights(y: Floats) -> Floats:
    """1/y², scaled so that it cannot overflow."""
    if not y.all():
        raise DataError("Relative errors need a target that is a number and never 0.")
    return np.asarray(np.square(np.abs(y).min() / y))


class Loss:
    """The squared error."""

    is_least_squares = True

    def prepare(self, rows: Rows) -> Rows:
        """The rows with any weights that follow from the target alone, which must suit the loss."""
        return rows

    def error(self, rows: Rows, predictions: Floats) -> float:
        """It is 0 for a perfect fit, and grows as a squared error does."""
        return float(np.average(np.square(predictions - rows.y), weights=rows.weights))

    def weights(self, rows: Rows, predictions: Floats) -> Floats:
        """With these, least squares heads for this loss's minimum from near the predictions."""
        return row_weights(rows)

    def reined_in(self, rows: Rows, predictions: Floats) -> Floats:
        """For a loss that expects outliers: with no miss beyond a few standard deviations."""
        return predictions

    def precisions(self, rows: Rows, predictions: Floats, freedom: float) -> Floats:
        """1/σ² of each row, for standard errors. `freedom` is the number of rows less that of the constants."""
        weights = row_weights(rows)
        squares = np.square(predictions - rows.y) + np.square(1e-16 * rows.y)  # even an exact law is rounded
        return weights / (float(weights @ squares) / freedom + 1e-300)


class Relative(Loss):
    def prepare(self, rows: Rows) -> Rows:
        return rows._replace(weights=relative_weights(rows.y) * row_weights(rows))


class Poisson(Loss):
    """The deviance of counts whose mean is the prediction."""

    is_least_squares = False

    def prepare(self, rows: Rows) -> Rows:
        if rows.y.min() < 0 or not rows.y.any():
            raise DataError("The loss poisson needs counts: a target that is never negative, and not always 0.")
        return rows

    def error(self, rows: Rows, predictions: Floats) -> float:
        y, means = rows.y, np.maximum(predictions, 1e-12 * rows.y.mean())
        excess = (means - y) / np.where(y > 0, y, 1)
        deviances = 2 * np.where(y > 0, y * (excess - np.log1p(excess)), means)
        return float(np.average(deviances + len(y) * (means - predictions), weights=rows.weights))  # no negative mean

    def weights(self, rows: Rows, predictions: Floats) -> Floats:
        """Where the fit is still far too low, the count itself says more of the variance."""
        least = np.maximum(0.1 * rows.y, 0.05 * rows.y[rows.y > 0].min())
        return np.asarray(row_weights(rows) / np.maximum(predictions, least))

    def precisions(self, rows: Rows, predictions: Floats, freedom: float) -> Floats:
        return np.asarray(row_weights(rows) / np.maximum(predictions, 1e-12 * rows.y.mean()))


class Absolute(Loss):
    is_least_squares = False
    efficiency = 2 / math.pi

    def error(self, rows: Rows, predictions: Floats) -> float:
        return float(np.square(np.average(np.abs(predictions - rows.y), weights=rows.weights)))

    def weights(self, rows: Rows, predictions: Floats) -> Floats:
        return _tempered(row_weights(rows), predictions - rows.y)

    def reined_in(self, rows: Rows, predictions: Floats) -> Floats:
        return np.asarray(
            rows.y + (predictions - rows.y) * np.sqrt(self.weights(rows, predictions) / row_weights(rows))
        )

    def precisions(self, rows: Rows, predictions: Floats, freedom: float) -> Floats:
        weights = row_weights(rows)
        return weights * self.efficiency / robust_deviation((predictions - rows.y) * np.sqrt(weights)) ** 2


class Huber(Absolute):
    """Squared near the fit and absolute beyond. The noise's scale is fitted too, as in Owen's hybrid of 2007."""

    efficiency = 0.95

    def error(self, rows: Rows, predictions: Floats) -> float:
        order = np.argsort(misses := np.abs(predictions - rows.y))
        misses, shares = misses[order], row_weights(rows)[order] / row_weights(rows).sum()
        # The best scale solves σ² = mean(min(miss, threshold × σ)²). Try each count of misses below the threshold.
        room = 1 - HUBER_THRESHOLD**2 * (1 - shares.cumsum())
        scale = math.sqrt(((shares * misses**2).cumsum() / room)[room > 0].min()) + 1e-150
        near = np.minimum(misses, HUBER_THRESHOLD * scale)
        return float(np.square((scale + shares @ (near * (2 * misses - near)) / scale) / 2))


class OwnLoss(Loss):
    """A user's `function(y, predictions)`, which gives a loss for each row or one for all."""

    is_least_squares = False

    def __init__(self, function: Callable[[Floats, Floats], Any]) -> None:
        self.function = function

    def prepare(self, rows: Rows) -> Rows:
        losses = self._losses(rows.y, rows.y + np.std(rows.y))
        if losses.shape not in ((), rows.y.shape):
            raise OptionError(f"loss must give one number, or one for each row, not the shape {losses.shape}.")
        if not losses.shape and np.ptp(row_weights(rows)):
            raise OptionError("With weights, loss must give a number for each row, and not their mean or sum.")
        return rows

    def error(self, rows: Rows, predictions: Floats) -> float:
        losses = self._excess(rows.y, predictions)
        return float(np.average(losses, weights=rows.weights) if losses.shape else losses)

    def weights(self, rows: Rows, predictions: Floats) -> Floats:
        """The loss of each row's miss over its square. A miss counts as no smaller than the usual one."""
        y, misses = rows.y, predictions - rows.y
        sizes = np.maximum(np.abs(misses), np.minimum(robust_deviation(misses), np.where(y, np.abs(y), np.inf) / 2))
        sizes = np.maximum(sizes, 1e-9 * np.abs(y))
        moved = y + np.copysign(sizes, misses)
        if not (losses := self._excess(y, moved)).shape:
            losses = np.array([self._excess(*pair) for pair in zip(y[:, None], moved[:, None], strict=True)])
        weights = losses / np.square(sizes)
        if not (usable := np.isfinite(weights) & (weights > 0)).any():
            return row_weights(rows)
        return _tempered(row_weights(rows) * np.where(usable, weights, np.median(weights[usable])), misses)

    def _excess(self, y: Floats, predictions: Floats) -> Floats:
        """Over the loss of a perfect fit, which for a log-likelihood is not 0."""
        return self._losses(y, predictions) - np.nan_to_num(self._losses(y, y), posinf=0, neginf=0)

    @np.errstate(all="ignore")
    def _losses(self, y: Floats, predictions: Floats) -> Floats:
        return np.asarray(self.function(y.copy(), predictions.copy()), float)


def _tempered(weights: Floats, misses: Floats) -> Floats:
    sizes = np.abs(misses) * np.sqrt(weights)
    shares = np.minimum(1, _FAR * robust_deviation(sizes) / (sizes + 1e-300))
    return np.asarray(weights * np.maximum(np.square(shares), 1e-60))


LOSSES = {"squared": Loss, "absolute": Absolute, "huber": Huber, "relative": Relative, "poisson": Poisson}


def find_loss(loss: str | Callable[[Floats, Floats], Any] | None) -> Loss:
    if callable(loss):
        return OwnLoss(loss)
    return LOSSES[check_choice("loss", "squared" if loss is None else loss, LOSSES)]()

"""From a model's outputs, a row for each, to a score for each class. The highest score wins.

A model's NumPy export holds the source of these functions, so they use nothing but `np`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def logits(outputs: Any) -> Any:
    """A lone output is the log-odds of the second class."""
    return np.vstack([np.zeros_like(outputs), outputs]) if len(outputs) == 1 else outputs


def threshold(outputs: Any) -> Any:
    return 1.0 * np.vstack([outputs < 0.5, outputs >= 0.5])


def truth(outputs: Any) -> Any:
    return 1.0 * np.vstack([outputs == 0, outputs != 0])


def nearest_class(outputs: Any, means: Any, whiteners: Any) -> Any:
    """Minus the squared Mahalanobis distance, |W (x - mean)|^2."""
    pairs = zip(np.array(means), np.array(whiteners), strict=True)
    return np.array([-np.square(W @ (outputs - mean[:, None])).sum(axis=0) for mean, W in pairs])


def winners(scores: Any) -> Any:
    return np.fmax(scores, -np.inf).argmax(axis=0)


def softmax(scores: Any) -> Any:
    odds = np.exp(scores - scores.max(axis=0))
    return (odds / odds.sum(axis=0)).T


RULES: dict[str, Callable[..., Any]] = {rule.__name__: rule for rule in (logits, threshold, truth, nearest_class)}

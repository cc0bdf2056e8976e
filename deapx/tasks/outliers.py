"""Telling a few gross errors in a target from long tails, and from structure that a formula has missed."""

import math

import numpy as np
from numpy.typing import NDArray

from deapx.data.arrays import Rows
from deapx.encodings.terms.sample import repeats
from deapx.engine.table import Floats
from deapx.symbolic.losses import robust_deviation, row_weights

LEAST_ROWS, SMALL_TABLE, MOST_OUTLIERS = 12, 200, 0.15
DEVIATIONS = 5.0  # of the noise
SHARE_OF_SPREAD = 0.25  # of the target's: a smaller miss wrecks nothing
SHARE_OF_SWING = 0.5  # of the prediction's distance from the middle: a law's extremes are its noisiest rows


@np.errstate(all="ignore")
def gross_outliers(rows: Rows, predictions: Floats) -> NDArray[np.bool_]:
    """Rows that miss by far more than the rest, hold most of the squared error, and lie in no particular place."""
    none, weights = np.zeros(len(rows.y), bool), row_weights(rows)
    roots = np.sqrt(weights / repeats(weights))

    def distances(values: Floats) -> Floats:
        return np.asarray(np.abs(values - np.median(values)) * roots)

    if len(rows.y) < LEAST_ROWS or not np.median(distances(rows.y)):  # in a target that is mostly 0, the rest is signal
        return none
    misses = np.nan_to_num(distances(np.nan_to_num(rows.y - predictions)))
    least = max(DEVIATIONS * robust_deviation(misses), SHARE_OF_SPREAD * robust_deviation(distances(rows.y)))
    found = _beyond_a_gap(misses, misses > np.maximum(least, SHARE_OF_SWING * distances(predictions)))
    if np.square(misses[found]).sum() <= np.square(misses[~found]).sum() or _are_gathered(
        found, [predictions, *rows.X.T]
    ):
        return none
    if found.sum() > 2:  # with outliers about, a miss at an extreme is likelier to be one too
        found |= _beyond_a_gap(misses, misses > np.maximum(least, SHARE_OF_SWING / 4 * distances(predictions)))
    return found


def suspects(rows: Rows, predictions: Floats) -> NDArray[np.bool_]:
    """In a small table, outliers can spoil a fit so much that they no longer stand out. These are worth a trial."""
    weights = row_weights(rows)
    misses = np.nan_to_num(rows.y - predictions) * np.sqrt(weights / repeats(weights))
    misses = np.abs(misses - np.median(misses))
    far = misses > max(3 * robust_deviation(misses), SHARE_OF_SPREAD * robust_deviation(rows.y - np.median(rows.y)))
    is_few = LEAST_ROWS <= len(far) <= SMALL_TABLE and far.mean() <= MOST_OUTLIERS
    return np.asarray(far & (is_few and np.square(misses[far]).sum() > np.square(misses).sum() / 3))


def _beyond_a_gap(misses: Floats, far: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Even Cauchy's noise has as many misses between m/2 and m as beyond m. Outliers leave a gap there."""
    limits, ranked = np.sort(misses[far])[::-1][: int(MOST_OUTLIERS * len(misses))], np.sort(misses)
    beyond = np.arange(1, len(limits) + 1)
    below = len(ranked) - np.searchsorted(ranked, limits / 2) - beyond
    return np.asarray(far & (misses >= limits[2 * below <= beyond].min(initial=np.inf)))


def _are_gathered(found: NDArray[np.bool_], columns: list[Floats]) -> bool:
    """By Kolmogorov and Smirnov's statistic: most of them are where few rows are, and hardly by chance."""
    count = int(found.sum())
    least = max(0.6, math.sqrt(math.log(2 * len(columns) / 0.01) / (2 * count)))
    for column in columns if least < 1 else ():
        own, every = np.sort(column[found]), np.sort(column)
        for side in ("left", "right"):
            if np.abs(own.searchsorted(own, side) / count - every.searchsorted(own, side) / len(every)).max() > least:
                return True
    return False

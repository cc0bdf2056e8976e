"""The hypervolume of each run's front, on a scale that all runs of a problem share."""

import math
from collections.abc import Sequence

import numpy as np

from deapx.engine.table import Floats
from deapx.study.record import Record

_REFERENCE = 1.1  # beyond the worst point, so that a front's ends count too
_MOST_EXACT = 4  # objectives; the exact volume takes exponential time


def front_points(record: Record) -> Floats:
    """A run's finite costs, a row for each member of its front."""
    front = record.get("front", {"costs": [], "signs": [1]})
    costs = np.array(front["costs"], float).reshape(-1, len(front["signs"]))
    return np.compress(np.isfinite(costs).all(axis=1), costs, axis=0)


def hypervolumes(records: Sequence[Record]) -> list[float]:
    """The share of the box around all fronts that each dominates. NaN unless the runs traded several objectives."""
    if not any(record.get("front", {}).get("traded") for record in records):
        return [math.nan] * len(records)
    import moocore

    fronts = list(map(front_points, records))
    width = max(front.shape[1] for front in fronts)
    together = np.concatenate([np.empty((0, width)), *(front for front in fronts if front.shape[1] == width)])
    if not len(together):
        return [0.0] * len(records)
    ideal, span = together.min(axis=0), np.ptp(together, axis=0)
    volume = moocore.hypervolume if width <= _MOST_EXACT else moocore.hv_approx
    return [
        float(volume((front - ideal) / np.where(span > 0, span, 1), ref=[_REFERENCE] * width)) / _REFERENCE**width
        if front.shape[1] == width and len(front)
        else math.nan
        for front in fronts
    ]

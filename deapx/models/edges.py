"""A formula that only approximates, such as log(x) for counts from 1 to 9, must not fail at the first 0.

If it has no value for a row that lies just beyond the training rows, it is taken at their edge.
"""

from typing import Any

import numpy as np

from deapx.engine.table import Floats
from deapx.symbolic.intervals import bounds

Edge = tuple[int, float, float, float, float]
"""A column, the least that is still like its training values, their range, and the most."""
_WIDEST = 0.3  # of a column's range


def to_edge(values: Any, least: float, low: float, high: float, most: float) -> Any:
    return np.where((least <= values) & (values <= most), np.clip(values, low, high), values)


def find_edges(program: bytes, X: Floats, used: list[int]) -> list[Edge]:
    """None, if the program is sure to have a value for all rows like those of X."""
    edges, box = [], [(0.0, 0.0)] * X.shape[1]
    for column in used:
        values = np.sort(X[:, column])
        low, high = float(values[0]), float(values[-1])
        box[column] = least, most = low - _margin(values - low), high + _margin(high - values[::-1])
        edges.append((column, least, low, high, most))
    return edges if bounds(program, box) is None else []


def _margin(distances: Floats) -> float:
    """New extremes lie about as far apart as the old ones, and whole numbers at least a step."""
    step = distances[(distances > 0).argmax()]
    return float(min(max(2 * distances[:5].max(), 2 * step), _WIDEST * distances[-1]))

"""Which items are near each other. Each function gives a row of other items for each, the nearest first."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Near = NDArray[np.int64]


def nearest_in(distances: NDArray[Any], count: int) -> Near:
    return _without_self(np.argsort(distances, axis=1, kind="stable")[:, : count + 1])


def nearest_points(points: NDArray[Any], count: int, norm: float = 2) -> Near:
    """Without a matrix of distances."""
    from scipy.spatial import KDTree

    return _without_self(KDTree(points).query(points, min(count + 1, len(points)), p=norm)[1])


def most_alike(matrix: NDArray[Any], count: int) -> Near:
    """Those whose rows and columns differ least, so that exchanging the two changes little."""
    from scipy.spatial.distance import pdist, squareform

    return nearest_in(squareform(pdist(np.hstack([matrix, matrix.T]), "sqeuclidean")), count)


def _without_self(ranked: NDArray[Any]) -> Near:
    """Among cities at one spot, a city need not come first in its own row, or be in it at all."""
    is_self = ranked == np.arange(len(ranked))[:, None]
    others = np.take_along_axis(ranked, np.argsort(is_self, axis=1, kind="stable"), axis=1)
    return np.ascontiguousarray(others[:, :-1], np.int64)

"""The travelling salesman."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from deapx.core.errors import DataError, check_choice
from deapx.core.moves import Move
from deapx.encodings.permutation.crossover import OrderCrossover
from deapx.encodings.permutation.moves import OnTour
from deapx.encodings.permutation.neighbours import Near, nearest_in, nearest_points
from deapx.encodings.permutation.representation import checked
from deapx.engine import kernels
from deapx.engine.permuting import Metric, TourMove
from deapx.engine.table import Floats
from deapx.tasks.permutation import PermutationProblem, as_table

_REVERSING = TourMove.NEAR_TWO_OPT, TourMove.TWO_OPT
_TSPLIB_PI = 3.141592  # the published optima rest on these digits
_DISTANCES = ["EXACT", "EXPLICIT", "EUC_2D", "EUC_3D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "CEIL_2D"]
_DISTANCES += ["ATT", "GEO", "XRAY1", "XRAY2"]


class TravellingSalesman(PermutationProblem):
    """The shortest round trip that visits each city once.

    Args:
        cities: A row for each, with its two or three coordinates. Under "EXPLICIT", with its distance to every city.
        distance: "EXACT" for straight lines, or one of TSPLIB's types such as "EUC_2D", "GEO" or "EXPLICIT".
    """

    crossover = OrderCrossover

    def __init__(self, cities: Any, distance: str = "EXACT", name: str = "tsp") -> None:
        self.distance, self.name = check_choice("distance", distance, _DISTANCES), name
        self._metric = Metric[distance.partition("_")[0]].value
        if distance == "EXPLICIT":
            self._table = as_table("distances", cities, square=True)
        else:
            self._table = _in_space(as_table("coordinates", cities, square=False), distance)
        self.size = len(self._table)
        self.symmetric = distance != "EXPLICIT" or np.array_equal(self._table, self._table.T)

    def fingerprint(self) -> dict[str, Any]:
        return {"cities": self._table, "distance": self.distance}

    def cost(self, order: Iterable[int]) -> float:
        return float(kernels.tours.length(checked(order, self.size), self._table, self._metric))

    def moves(self, neighbours: int) -> dict[str, Move]:
        """Where the way back is of another length, a reversal cannot be priced cheaply, so there is no 2-opt."""
        near = self._near(neighbours)
        kinds = [kind for kind in TourMove if self.symmetric or kind not in _REVERSING]
        return {
            kind.name.lower(): OnTour(kind.value, self._table, self._metric, near, self.symmetric) for kind in kinds
        }

    def _near(self, count: int) -> Near:
        if self._metric == Metric.EXPLICIT:
            return nearest_in(self._table, count)
        if self._metric == Metric.GEO:
            latitude, longitude, _ = self._table.T
            on_globe = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)
            return nearest_points(np.column_stack(on_globe), count)
        by_longest_axis = self._metric in (Metric.MAX, Metric.XRAY1, Metric.XRAY2)
        return nearest_points(self._table, count, 1 if self._metric == Metric.MAN else np.inf if by_longest_axis else 2)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.size:,} cities, {self.distance}>"


def _in_space(points: Floats, distance: str) -> Floats:
    """With three coordinates, and degrees.minutes as radians."""
    wanted = [2, 3] if distance == "EXACT" else [3] if distance.endswith("3D") or distance.startswith("XRAY") else [2]
    if points.shape[1] not in wanted:
        raise DataError(
            f"Under {distance} a city has {' or '.join(map(str, wanted))} coordinates, not {len(points.T)}."
        )
    if distance == "GEO":
        degrees = np.trunc(points)
        points = _TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])

"""Quadratic assignment."""

from collections.abc import Iterable
from typing import Any

from deapx.core.errors import DataError
from deapx.core.moves import Move
from deapx.encodings.permutation.crossover import CycleCrossover
from deapx.encodings.permutation.moves import OnAssignment
from deapx.encodings.permutation.neighbours import most_alike
from deapx.encodings.permutation.representation import checked
from deapx.engine import kernels
from deapx.engine.permuting import AssignmentMove
from deapx.tasks.permutation import PermutationProblem, as_table


class QuadraticAssignment(PermutationProblem):
    """A location p[i] for each facility i, with the least sum of flows[i, j] × distances[p[i], p[j]]."""

    crossover = CycleCrossover

    def __init__(self, flows: Any, distances: Any, name: str = "qap") -> None:
        self._flows = as_table("flows", flows, square=True)
        self._distances = as_table("distances", distances, square=True)
        self.size, self.name = len(self._flows), name
        if len(self._distances) != self.size:
            raise DataError(f"{self.size} facilities need as many locations, not {len(self._distances)}.")

    def fingerprint(self) -> dict[str, Any]:
        return {"flows": self._flows, "distances": self._distances}

    def cost(self, order: Iterable[int]) -> float:
        return float(kernels.assignments.cost(checked(order, self.size), self._flows, self._distances))

    def moves(self, neighbours: int) -> dict[str, Move]:
        facilities, locations = most_alike(self._flows, neighbours), most_alike(self._distances, neighbours)
        moves: dict[str, Move] = {}
        for kind in AssignmentMove:
            near = locations if kind is AssignmentMove.SWAP_LOCATIONS else facilities
            moves[kind.name.lower()] = OnAssignment(kind.value, self._flows, self._distances, near)
        return moves

    def __repr__(self) -> str:
        return f"<{self.name}: {self.size:,} facilities>"

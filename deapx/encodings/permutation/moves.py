"""The moves on tours and assignments. Each spends one random number, and its kernel makes all choices from that."""

from dataclasses import dataclass
from typing import Any, ClassVar

from deapx.core.moves import Move
from deapx.core.randomness import generator
from deapx.encodings.permutation.representation import Permutation
from deapx.engine import kernels

_BITS = 63


@dataclass(eq=False)
class OnTour(Move):
    """`kind` is a `TourMove`, and each row of `near` lists a city's near neighbours."""

    kind: int
    table: Any
    metric: int
    near: Any
    symmetric: bool
    parents: ClassVar[int] = 1

    def propose(self, tour: Permutation) -> tuple[float, Any]:
        bits = generator().getrandbits(_BITS)
        delta, change = kernels.tours.propose(
            self.kind, tour, tour.places, self.table, self.metric, self.near, self.symmetric, bits
        )
        return delta, change if change[0] else None

    def apply(self, tour: Permutation, change: Any) -> None:
        kernels.tours.apply(tour, tour.places, change)


@dataclass(eq=False)
class OnAssignment(Move):
    """`kind` is an `AssignmentMove`, and each row of `near` lists the facilities, or locations, most like one."""

    kind: int
    flows: Any
    distances: Any
    near: Any
    parents: ClassVar[int] = 1

    def propose(self, order: Permutation) -> tuple[float, Any]:
        bits = generator().getrandbits(_BITS)
        proposal: tuple[float, Any] = kernels.assignments.propose(
            self.kind, order, order.places, self.flows, self.distances, self.near, bits
        )
        return proposal

    def apply(self, order: Permutation, change: Any) -> None:
        kernels.assignments.apply(order, order.places, change)

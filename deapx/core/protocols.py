"""What the runner may assume of a toolbox beyond DEAP's own aliases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Individual = Any
Toolbox = Any


class Representation(Protocol):
    """How one encoding makes, reads and stores its individuals. They come without a fitness."""

    def create(self, count: int) -> list[Individual]:
        """A random population."""

    def program(self, individual: Individual) -> Any:
        """What the objective scores, or None for an invalid individual. It must be hashable."""

    def size(self, individual: Individual) -> int:
        """What the logbook reports as its size."""

    def parse(self, text: str) -> Individual:
        """The individual for a hand-written program."""

    def dump(self, individual: Individual) -> Any:
        """Its genes as JSON data."""

    def load(self, data: Any) -> Individual:
        """The reverse of `dump`."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a toolbox declares about itself, as `toolbox.traits`. No other attribute or alias is probed for.

    Attributes:
        operators: The aliases that a population uses by default.
        mutations: Those that a hill climber uses. By default all `operators` but `mate`.
        parents: How many parents an operator takes, where its signature does not tell.
        size: Of an individual. By default its length.
        prune: `prune(individual, position)` gives a new individual without that part, or None past the last part.
        archive: Whether the operators read `run.archive`, which is kept only then.
        representation: With it and the class of `fitness`, individuals are read from text and stored as data.
        problem: The problem that made the toolbox.
    """

    operators: Sequence[str] = ("mate", "mutate")
    mutations: Sequence[str] | None = None
    parents: Mapping[str, int] = field(default_factory=dict)
    size: Callable[[Individual], int] | None = None
    prune: Callable[[Individual, int], Individual | None] | None = None
    archive: bool = False
    representation: Representation | None = None
    fitness: type | None = None
    problem: Any = None


def traits_of(toolbox: Toolbox) -> Traits:
    """A user's own alias of that name is no declaration."""
    traits = getattr(toolbox, "traits", None)
    return traits if isinstance(traits, Traits) else Traits()

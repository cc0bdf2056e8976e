"""All that the runner assumes of an algorithm, a plugin, or a toolbox beyond DEAP's own aliases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, Protocol

Individual = Any
Toolbox = Any


class Algorithm(Protocol):
    """Advances a run by a generation at a time. It keeps its state in attributes, where a checkpoint finds it.

    Three attributes are optional. `encoding_defaults` maps an encoding's class to defaults for its options.
    `by_dominance` says that several objectives are compared by dominance, and not one after another. With it,
    `trades_size` makes size a second objective on a problem.
    """

    def start(self, run: Any) -> None:
        """Set `run.population` to the initial generation."""

    def step(self, run: Any) -> None:
        """Set `run.population` to the next generation."""


class Climber(Algorithm, Protocol):
    """An algorithm with one solution, which therefore uses only mutations."""

    block: int
    """The steps in a generation."""


def block_of(algorithm: Algorithm) -> int | None:
    """None unless it is a `Climber`. A flag or a method that happens to be called `block` does not make it one."""
    block = getattr(algorithm, "block", None)
    return int(block) if isinstance(block, Integral) and not isinstance(block, bool) else None


class Selection(Protocol):
    """Picks parents. It may have `sample`, the share of the cases that each generation is to be evaluated on."""

    def parents(self, run: Any) -> Iterator[Individual]:
        """Members of `run.population`, without end. It is called once a generation."""


class PluginTraits(NamedTuple):
    """What a plugin may declare about itself, as attributes of these names."""

    reads_births: bool = True
    """False promises not to look at rejected children, nor at `run.births` and `run.best` while choosing."""
    checkpointed: bool = True
    """False keeps a watcher out of checkpoints."""
    named_operators: Sequence[str] = ()
    """Those that a controller adds to a run, unless the run lists its own."""

    @classmethod
    def of(cls, plugin: object) -> "PluginTraits":
        return cls(**{name: getattr(plugin, name) for name in cls._fields if hasattr(plugin, name)})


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
        weights: The operators' weights until a controller sets others. One that is left out has 1.
        parsimony: For an operator that makes individuals grow, the share of the cost that a hill climber which uses it
            adds for each unit of size.
        parents: How many parents an operator takes, where its signature does not tell.
        size: Of an individual. By default its length.
        prune: `prune(individual, position)` gives a new individual without that part, or None past the last part.
        archive: Whether the operators read `run.archive`, which is kept only then.
        representation: With it and the class of `fitness`, individuals are read from text and stored as data.
        problem: The problem that made the toolbox.
    """

    operators: Sequence[str] = ("mate", "mutate")
    mutations: Sequence[str] | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    parsimony: Mapping[str, float] = field(default_factory=dict)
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

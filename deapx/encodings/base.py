"""What all encodings share: the shape of an encoding, of its individuals and of its operators."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from deap import base, gp

from deapx.core.protocols import Individual, Representation, Toolbox, Traits
from deapx.encodings.selection import select_tournament

if TYPE_CHECKING:
    from deapx.engine.language import Language


class Fitness(base.Fitness):  # type: ignore[misc]
    """A DEAP fitness that is cheap to make, since it does not check its weights each time."""

    def __init__(self, values: Sequence[float] | None = None) -> None:
        if values is not None and len(values):
            self.values = values

    def __deepcopy__(self, memo: object) -> "Fitness":
        duplicate = object.__new__(type(self))
        duplicate.wvalues = self.wvalues
        return duplicate


class Minimised(Fitness):
    weights = (-1.0,)


class Maximised(Fitness):
    weights = (1.0,)


class Encoding(Protocol):
    """Turns a problem's language into the half of a toolbox that makes and varies individuals.

    The problem adds `evaluate`, `map` and `model`. See `new_toolbox` for the encoding's half.
    """

    many_outputs: ClassVar[bool]
    """Whether `toolbox.program` gives a tuple of programs and not one."""

    def toolbox(self, language: "Language", fitness: type, grammar: str | None) -> Toolbox:
        """`fitness` is the class of each individual's fitness, and `grammar` the problem's own, if it has one."""


class Operator:
    """A variation operator, written once as a function from parents to new individuals.

    Called as DEAP calls operators, it changes its arguments in place. A run asks for `child` or `children` instead,
    which saves cloning the parents. Both ways draw the same random numbers. Neither touches a fitness.
    """

    parents: ClassVar[int] = 1
    makes: ClassVar[type]
    """The class of the children. Parents of any other class are cloned and changed in place."""

    def child(self, *parents: Any) -> Individual | None:
        """The first child, or None if it would break a limit. The parents stay as they are."""
        raise NotImplementedError

    def children(self, *parents: Any) -> tuple[Individual | None, ...]:
        """One child for each parent."""
        return (self.child(*parents),)

    def overwrite(self, individual: Individual, child: Individual) -> None:
        """Give `individual` the genes of `child`."""
        individual[:] = child

    def __call__(self, *individuals: Individual) -> tuple[Individual, ...]:
        results = []
        for individual, child in zip(individuals, self.children(*individuals), strict=True):
            if child is not None:
                self.overwrite(individual, child)
            # A fresh copy is how `gp.staticLimit` too marks a fallback, and a run knows it by that.
            results.append(copy.deepcopy(individual) if child is None else individual)
        return tuple(results)


def copy_attributes(original: Individual, duplicate: Individual) -> Individual:
    """Finish a `__deepcopy__`: carry over the fitness, the id and whatever a user has attached."""
    if (fitness := getattr(original, "fitness", None)) is not None:
        duplicate.fitness = fitness.__deepcopy__({})
    if hasattr(original, "uid"):
        duplicate.uid = original.uid
    if original.__dict__:
        duplicate.__dict__.update(copy.deepcopy(original.__dict__))
    return duplicate


def clone(individual: Individual) -> Individual:
    """`copy.deepcopy` without its bookkeeping, for individuals that copy themselves."""
    return individual.__deepcopy__({})


def as_text(individual: Individual) -> str:
    """`str`, which for a plain list of trees would show only the addresses of their nodes."""
    if isinstance(individual, list) and individual and isinstance(individual[0], gp.PrimitiveTree):
        return "; ".join(map(str, individual))
    return str(individual)


def same_genes(first: Any, second: Any) -> bool:
    """`==`, also for NumPy arrays and lists of them."""
    try:
        return bool(first == second)
    except ValueError:
        return len(first) == len(second) and all(map(same_genes, first, second))


def new_toolbox(
    representation: Representation,
    fitness: type,
    operators: Mapping[str, Operator],
    defaults: Iterable[str],
    mutations: Iterable[str],
    **traits: Any,
) -> Toolbox:
    """An encoding's toolbox. A population uses the operators `defaults`, and a hill climber `mutations`."""
    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("population", _population, representation, fitness)
    toolbox.register("individual", _individual, representation, fitness)
    toolbox.register("parse", _with_fitness, representation.parse, fitness)
    toolbox.register("load", _with_fitness, representation.load, fitness)
    toolbox.register("select", select_tournament, tournsize=5)
    toolbox.dump, toolbox.program, toolbox.size = representation.dump, representation.program, representation.size
    for alias, operator in operators.items():
        toolbox.register(alias, operator)
    toolbox.traits = Traits(
        operators=tuple(defaults),
        mutations=tuple(mutations),
        parents={alias: operator.parents for alias, operator in operators.items()},
        size=representation.size,
        representation=representation,
        fitness=fitness,
        **traits,
    )
    return toolbox


def _population(representation: Representation, fitness: type, n: int) -> Sequence[Individual]:
    population = representation.create(n)
    for individual in population:
        individual.fitness = fitness()
    return population


def _individual(representation: Representation, fitness: type) -> Individual:
    return _population(representation, fitness, 1)[0]


def _with_fitness(make: Callable[[Any], Individual], fitness: type, source: Any) -> Individual:
    individual = make(source)
    individual.fitness = fitness()
    return individual

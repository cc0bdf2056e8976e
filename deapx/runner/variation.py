"""Applying a toolbox's operators without ever changing a parent."""

import copy
import inspect
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from deapx.encodings.base import Individual, Operator, Toolbox, clone
from deapx.engine.scorer import unwrapped
from deapx.errors import OptionError, check_count, suggestion

_NOT_OPERATORS = {"clone", "map", "evaluate", "select", "population", "individual"}


class Variation:
    """One operator of a toolbox.

    `direct` is the operator itself if it is one of ours, undecorated, and the toolbox clones in the plain way. Then
    it can build a child straight from the parents, which gives the same child as changing a clone would.
    """

    def __init__(self, toolbox: Toolbox, name: str, parents: int) -> None:
        self.name, self.parents = name, parents
        self.function, self.clone = getattr(toolbox, name), toolbox.clone
        operator = unwrapped(self.function)
        plain = isinstance(operator, Operator) and unwrapped(self.clone) in (clone, copy.deepcopy)
        self.direct: Any = operator if plain else None
        self.makes = operator.makes if plain else None

    def children(self, parents: Sequence[Individual], count: int) -> list[tuple[Individual, bool]]:
        """The first `count` children, without a fitness, each with whether it only stands in for one over a limit."""
        if all(type(parent) is self.makes and not parent.__dict__ for parent in parents):
            made = self.direct.children(*parents) if count > 1 else (self.direct.child(*parents),)
            return [self.finish(child, parent) for child, parent in zip(made, parents, strict=False)]
        clones = list(map(self.clone, parents))
        made = self.function(*clones)
        if not isinstance(made, tuple | list) or len(made) < count or not hasattr(made[0], "fitness"):
            raise OptionError(
                f"toolbox.{self.name} must return a tuple of {count} individual{'s' * (count > 1)} or more, "
                f"not {type(made).__name__}. Is a comma missing, as in `return individual,`?"
            )
        results: list[tuple[Individual, bool]] = []
        for child in made[:count]:
            # `gp.staticLimit` answers with a copy of a parent in place of the clone, and may give the same copy twice.
            fallback = not any(child is own for own in clones) and any(_equal(child, parent) for parent in parents)
            if any(child is other for other in (*parents, *(earlier for earlier, _ in results))):
                child = self.clone(child)
            del child.fitness.values
            results.append((child, fallback))
        return results

    def finish(self, child: Individual | None, parent: Individual) -> tuple[Individual, bool]:
        """What `children` gives for one child of the direct operator."""
        fallback = child is None
        child = self.clone(parent) if child is None else child
        child.fitness = type(parent.fitness)()
        return child, fallback


def _equal(first: Individual, second: Individual) -> bool:
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)


def variations(
    toolbox: Toolbox, operators: Iterable[str] | Mapping[str, int] | None, only_mutations: bool, controller: object
) -> list[Variation]:
    """The operators of a run: those given, or else the toolbox's defaults and any others that the controller names."""
    known = getattr(toolbox, "parents", {})
    if operators is None:
        operators = [name for name in getattr(toolbox, "operators", ("mate", "mutate")) if hasattr(toolbox, name)]
        if only_mutations:
            operators = [*getattr(toolbox, "mutations", (name for name in operators if name != "mate"))]
            if controller is not None and len(operators) < 2:  # give it something to choose from
                operators += [name for name, parents in known.items() if parents == 1]
        named = getattr(controller, "named_operators", ())
        operators += [name for name in named if hasattr(toolbox, name) and name not in _NOT_OPERATORS]
    if isinstance(operators, str):
        operators = [name.strip() for name in operators.split(",")]
    result = []
    for name in dict.fromkeys(operators):
        if not callable(getattr(toolbox, str(name), None)) or name in _NOT_OPERATORS:
            aliases = known or (alias for alias in vars(toolbox) if alias not in _NOT_OPERATORS)
            raise OptionError(f"The toolbox has no operator {name!r}. {suggestion(str(name), aliases)}")
        parents = operators[name] if isinstance(operators, Mapping) else known.get(name) or _parents(toolbox, name)
        if check_count(f"The number of parents of {name}", parents) > 1 and only_mutations:
            raise OptionError(f"{name} takes {parents} parents, and a hill climber has one solution. Use mutations.")
        result.append(Variation(toolbox, name, parents))
    if not result:
        raise OptionError("There is no operator to breed with. Register `mutate`, or name yours in operators=[...].")
    return result


def _parents(toolbox: Toolbox, name: str) -> int:
    """The number of arguments that the operator still needs."""
    function = getattr(toolbox, name)
    if isinstance(operator := unwrapped(function), Operator):
        return operator.parents
    if name in ("mate", "mutate"):
        return 2 if name == "mate" else 1
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]
    if not needed:
        raise OptionError(f"Cannot tell how many parents {name} takes. Say so: operators={{{name!r}: 2, ...}}.")
    return len(needed)

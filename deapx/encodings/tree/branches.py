"""Operators for individuals with automatically defined functions (ADFs), which are lists of trees."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from deapx.core.errors import OptionError
from deapx.core.protocols import Individual, Toolbox, traits_of
from deapx.core.randomness import generator
from deapx.core.signatures import parameters_of, required_arguments


def vary_branches(toolbox: Toolbox, psets: Sequence[Any], operators: Sequence[str] = ("mate", "mutate")) -> None:
    """Make operators on single trees work on one evenly chosen branch of individuals that have a tree for each pset.

    An operator that takes `pset` is given that of the branch. Decorate the operators, as with `gp.staticLimit`, first.
    """
    parents = dict((traits := traits_of(toolbox)).parents)
    for alias in operators:
        operator = getattr(toolbox, alias)
        needed = [name for name in required_arguments(operator) if name != "pset"]
        toolbox.register(alias, _on_one_branch, operator, tuple(psets), "pset" in parameters_of(operator))
        parents[alias] = len(needed)
    toolbox.traits = dataclasses.replace(traits, parents=parents, size=_nodes)


def _on_one_branch(
    operator: Callable[..., Any], psets: Sequence[Any], takes_pset: bool, *individuals: Individual
) -> tuple[Individual, ...]:
    if len(individuals[0]) != len(psets):
        raise OptionError(f"An individual has {len(individuals[0])} branches, but there are {len(psets)} psets.")
    branch = generator().randrange(len(psets))
    trees = [individual[branch] for individual in individuals]
    originals = list(map(copy.deepcopy, trees))
    children = operator(*trees, **({"pset": psets[branch]} if takes_pset else {}))
    results = []
    for individual, original, child in zip(individuals, originals, children, strict=True):
        # Where `gp.staticLimit` falls back on a copy of a branch, so must this, on a copy of the whole individual.
        fallback = id(child) not in map(id, trees) and child in originals
        individual[branch] = original if fallback else child
        results.append(copy.deepcopy(individual) if fallback else individual)
    return tuple(results)


def _nodes(individual: Individual) -> int:
    return sum(map(len, individual))

"""Operators for individuals with automatically defined functions (ADFs), which are lists of trees."""

import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any

from deapx.encodings.base import Individual, Toolbox
from deapx.errors import OptionError


def vary_branches(toolbox: Toolbox, psets: Sequence[Any], operators: Sequence[str] = ("mate", "mutate")) -> None:
    """Make operators on single trees work on one evenly chosen branch of individuals that have a tree for each pset.

    An operator that takes `pset` is given that of the branch.
    """
    for alias in operators:
        operator = getattr(toolbox, alias)
        parameters = inspect.signature(operator).parameters
        needed = [name for name, each in parameters.items() if each.default is each.empty and name != "pset"]
        toolbox.register(alias, _on_one_branch, operator, tuple(psets), "pset" in parameters)
        toolbox.parents = getattr(toolbox, "parents", {}) | {alias: len(needed)}
    toolbox.size = _nodes


def _on_one_branch(
    operator: Callable[..., Any], psets: Sequence[Any], takes_pset: bool, *individuals: Individual
) -> tuple[Individual, ...]:
    if len(individuals[0]) != len(psets):
        raise OptionError(f"An individual has {len(individuals[0])} branches, but there are {len(psets)} psets.")
    branch = random.randrange(len(psets))
    trees = operator(*(each[branch] for each in individuals), **({"pset": psets[branch]} if takes_pset else {}))
    for individual, tree in zip(individuals, trees, strict=True):
        individual[branch] = tree
    return individuals


def _nodes(individual: Individual) -> int:
    return sum(map(len, individual))

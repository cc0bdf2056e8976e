"""The defaults of checkpoints of version 1, under which such a run goes on however often it is saved again."""

import copy
import dataclasses
from typing import Any

from deapx.core.protocols import Toolbox, traits_of
from deapx.encodings.tree.representation import Trees

_PROBLEM = {"primitives": ["add", "sub", "mul", "div"], "grammar": "lahc"}
_MUTATIONS = ("mutate", "point", "swap", "shrink")


def former_problem(problem: Any) -> Any:
    return problem.with_defaults(**_PROBLEM) if hasattr(type(problem), "with_defaults") else problem


def former_algorithm(algorithm: Any) -> Any:
    """A hill climber had the history that it now has only on programs."""
    if hasattr(algorithm, "history_for_programs") and algorithm.history is None:
        algorithm = copy.copy(algorithm)
        algorithm.history = algorithm.history_for_programs
    return algorithm


def former_toolbox(toolbox: Toolbox) -> Toolbox:
    """To take the default operators from."""
    if isinstance((traits := traits_of(toolbox)).representation, Trees):
        toolbox = copy.copy(toolbox)
        toolbox.traits = dataclasses.replace(traits, mutations=_MUTATIONS)
    return toolbox

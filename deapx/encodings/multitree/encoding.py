"""The `multitree` encoding."""

from dataclasses import dataclass
from typing import ClassVar

from deapx.core.errors import check_count, check_flag
from deapx.core.protocols import Toolbox
from deapx.encodings.base import Operator, new_toolbox
from deapx.encodings.multitree.operators import (
    AddDimension,
    CrossTrees,
    FitAllConstants,
    MutateTree,
    RemoveDimension,
    SwapDimensions,
    without_dimension,
)
from deapx.encodings.multitree.representation import MultiTrees
from deapx.encodings.tree.constants import FitConstants
from deapx.encodings.tree.encoding import BLIND, MAX_INITIAL_HEIGHT, WEIGHTS
from deapx.encodings.tree.representation import Trees
from deapx.engine.code import MAX_NODES
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, unwrapped


@dataclass(frozen=True, kw_only=True)
class M3GP:
    """M3GP: a list of trees that feeds a Mahalanobis classifier or a linear model."""

    max_height: int = 15
    max_size: int = 1000
    max_dimensions: int = 100
    initial_height: int = 4
    prune: bool = True

    many_outputs: ClassVar[bool] = True
    constants: ClassVar[tuple[float, float]] = (0.0, 1.0)

    def __post_init__(self) -> None:
        check_count("max_height", self.max_height, 0, MAX_NODES)
        check_count("max_size", self.max_size, 1, MAX_NODES)
        check_count("max_dimensions", self.max_dimensions, 1, 1000)
        check_count("initial_height", self.initial_height, 0, MAX_INITIAL_HEIGHT)
        check_flag("prune", self.prune)

    def toolbox(self, language: Language, fitness: type, grammar: str | None = None) -> Toolbox:
        trees = Trees(language, self.max_height, self.max_size, (self.initial_height, self.initial_height))
        representation = MultiTrees(trees, self.max_dimensions)
        operators: dict[str, Operator] = {
            alias: (MutateTree if operator.parents == 1 else CrossTrees)(operator(trees))
            for alias, operator in BLIND.items()
        }
        operators |= {
            "swap_dimensions": SwapDimensions(),
            "add_dimension": AddDimension(representation),
            "remove_dimension": RemoveDimension(),
            "fit_constants": FitAllConstants(FitConstants(trees)),
        }
        defaults = "mate", "mutate", "swap_dimensions", "add_dimension", "remove_dimension"
        mutations = [alias for alias in defaults if operators[alias].parents == 1]
        prune = without_dimension if self.prune else None
        return new_toolbox(representation, fitness, operators, defaults, mutations, weights=WEIGHTS, prune=prune)

    def show_data(self, toolbox: Toolbox, objective: Objective) -> None:
        """Let `fit_constants` see the training rows."""
        unwrapped(toolbox.fit_constants).operator.objective = objective

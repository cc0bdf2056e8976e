"""The `tree` encoding."""

from dataclasses import dataclass
from typing import Any, ClassVar

from deapx.core.errors import check_count, check_flag
from deapx.core.protocols import Toolbox
from deapx.encodings.base import Maximised, Minimised, new_toolbox
from deapx.encodings.tree.operators import OPERATORS
from deapx.encodings.tree.representation import Trees
from deapx.engine.code import MAX_NODES
from deapx.engine.language import Language

MAX_INITIAL_HEIGHT = 16  # a full tree doubles with each level


@dataclass(frozen=True, kw_only=True)
class TreeGP:
    """Standard tree GP, with ramped half-and-half and six operators."""

    max_height: int = 17
    max_size: int = 1000
    min_initial_height: int = 1
    max_initial_height: int = 5

    many_outputs: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_count("max_height", self.max_height, 0, MAX_NODES)
        check_count("max_size", self.max_size, 1, MAX_NODES)
        check_count("min_initial_height", self.min_initial_height, 0, MAX_INITIAL_HEIGHT)
        check_count("max_initial_height", self.max_initial_height, self.min_initial_height, MAX_INITIAL_HEIGHT)

    def toolbox(self, language: Language, fitness: type, grammar: str | None = None) -> Toolbox:
        trees = Trees(language, self.max_height, self.max_size, (self.min_initial_height, self.max_initial_height))
        operators = {alias: operator(trees) for alias, operator in OPERATORS.items()}
        return new_toolbox(trees, fitness, operators, ("mate", "mutate"), ("mutate", "point", "swap", "shrink"))


def tree_toolbox(pset: Any, *, maximise: bool = False, **options: int) -> Toolbox:
    """A toolbox for your own primitive set, with everything but `evaluate`. The options are those of `TreeGP`.

    Its six operators work on any `gp.PrimitiveTree` over the set, so they can also be registered in another toolbox.
    """
    return TreeGP(**options).toolbox(Language(pset), Maximised if check_flag("maximise", maximise) else Minimised)

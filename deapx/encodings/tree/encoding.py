"""The `tree` encoding."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from deapx.core.errors import check_count, check_flag, check_number
from deapx.core.protocols import Toolbox
from deapx.encodings.base import Maximised, Minimised, new_toolbox
from deapx.encodings.tree import operators
from deapx.encodings.tree.constants import FitConstants, NudgeMutation
from deapx.encodings.tree.fitted import fitter_of
from deapx.encodings.tree.guided import GuidedInsert, arithmetic_of
from deapx.encodings.tree.representation import Trees
from deapx.engine.code import MAX_NODES
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, unwrapped

MAX_SIZE = 1000
MAX_INITIAL_HEIGHT = 16  # a full tree doubles with each level
BLIND: dict[str, type[operators.TreeOperator]] = {
    "mate": operators.SubtreeCrossover,
    "mutate": operators.SubtreeMutation,
    "homologous": operators.HomologousCrossover,
    "point": operators.PointMutation,
    "swap": operators.SwapMutation,
    "shrink": operators.ShrinkMutation,
    "insert": operators.InsertMutation,
    "reuse": operators.ReuseMutation,
    "remove": operators.RemoveMutation,
    "nudge": NudgeMutation,
}
FITTED = {"fit_constants": FitConstants, "guided_insert": GuidedInsert}
MUTATIONS = ("mutate", "point", "shrink", "insert", "reuse", "remove")
WEIGHTS = {"guided_insert": 0.3, "fit_constants": 0.015}  # a use costs about 9 and 60 evaluations
# As in a description length, a node must earn a share of the error that falls with the number of rows.
PRICE, LEAST_PARSIMONY, MOST_PARSIMONY = 1.5, 0.0025, 0.03


@dataclass(frozen=True, kw_only=True)
class TreeGP:
    """Standard tree GP, with ramped half-and-half and twelve operators."""

    max_height: int = 17
    max_size: int | None = None
    """1,000, unless the problem or the algorithm has a default."""
    min_initial_height: int = 1
    max_initial_height: int = 5
    parsimony: float | None = None
    """The share of its cost that a hill climber adds for each node. By default it does so on data, if it inserts."""

    many_outputs: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_count("max_height", self.max_height, 0, MAX_NODES)
        check_count("max_size", MAX_SIZE if self.max_size is None else self.max_size, 1, MAX_NODES)
        check_count("min_initial_height", self.min_initial_height, 0, MAX_INITIAL_HEIGHT)
        check_count("max_initial_height", self.max_initial_height, self.min_initial_height, MAX_INITIAL_HEIGHT)
        check_number("parsimony", 0 if self.parsimony is None else self.parsimony, 0, 1)

    def with_defaults(self, **options: Any) -> Self:
        """A copy with these values for the options that are still None."""
        return dataclasses.replace(self, **{key: value for key, value in options.items() if vars(self)[key] is None})

    def fingerprint(self) -> dict[str, Any]:
        """A limit that gives way to a problem's is not the same setting as an equal one that was chosen."""
        chosen = {name: value for name, value in vars(self).items() if value is not None}
        return {"max_size": MAX_SIZE, "size_limit": "chosen" if self.max_size else "default"} | chosen

    def toolbox(self, language: Language, fitness: type, grammar: str | None = None) -> Toolbox:
        heights = self.min_initial_height, self.max_initial_height
        trees = Trees(language, self.max_height, self.max_size or MAX_SIZE, heights)
        made = {alias: operator(trees) for alias, operator in (BLIND | FITTED).items()}
        # A user's own ephemerals may be valid only within their range, which a nudge can leave.
        mutations = MUTATIONS if language.constants is None else (*MUTATIONS, "nudge")
        parsimony = {} if self.parsimony is None else dict.fromkeys(made, self.parsimony)
        return new_toolbox(trees, fitness, made, ("mate", "mutate"), mutations, weights=WEIGHTS, parsimony=parsimony)

    def show_data(self, toolbox: Toolbox, objective: Objective) -> None:
        """Let the operators see the training rows, and a hill climber use them."""
        for alias in FITTED:
            unwrapped(getattr(toolbox, alias)).objective = objective
        if (fitter := fitter_of(objective)) is None:
            return
        traits, language = toolbox.traits, toolbox.traits.representation.language
        fitted = [] if language.constants is None else ["fit_constants"]
        fitted += ["guided_insert"] if arithmetic_of(language, language.pset.ret) else []
        price = min(max(PRICE / fitter.table.rows, LEAST_PARSIMONY), MOST_PARSIMONY)
        parsimony = traits.parsimony or dict.fromkeys(("insert", "reuse", "guided_insert"), price)
        toolbox.traits = dataclasses.replace(traits, mutations=(*traits.mutations, *fitted), parsimony=parsimony)


def tree_toolbox(pset: Any, *, maximise: bool = False, **options: Any) -> Toolbox:
    """A toolbox for your own primitive set, with everything but `evaluate`. The options are those of `TreeGP`.

    Its operators work on any `gp.PrimitiveTree` over the set, so they can also be registered in another toolbox.
    """
    return TreeGP(**options).toolbox(Language(pset), Maximised if check_flag("maximise", maximise) else Minimised)

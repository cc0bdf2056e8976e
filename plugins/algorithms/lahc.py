"""Late-acceptance hill climbing and its relatives: one loop, each with its own rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from deap import gp

import deapx

from ..acceptance.automatic import AutomaticHistory
from ..acceptance.diversified import DiversifiedLateAcceptance
from ..acceptance.late import LateAcceptance
from ..acceptance.rule import Acceptance, Cost
from ..acceptance.step_counting import StepCounting
from .climbing import HillClimber
from .evolution import MAX_POPULATION


@dataclass(kw_only=True)
class LAHC(HillClimber):
    """Late-acceptance hill climbing (Burke and Bykov 2008), as in McDermott and Nicolau (2017).

    A candidate is accepted if it is no worse than the current solution, or than the one of `history` steps ago.
    With "auto" the history finds its own length. That is the default, but programs and real vectors get 100.
    """

    history: int | Literal["auto"] | None = None
    rule_class: ClassVar[type] = LateAcceptance
    history_for_programs: ClassVar[int] = 100
    automatic: AutomaticHistory | None = field(default=None, init=False, repr=False, compare=False)

    def check_options(self) -> None:
        super().check_options()
        if self.history not in (None, "auto"):
            deapx.check_count("history, unless it is auto,", self.history, 1, 10**8)

    def acceptance(self, first: Cost) -> Acceptance:
        self.automatic = None
        rule: Acceptance = self.rule_class(1, first)  # `prepare` gives it its length
        return rule

    def prepare(self, run: deapx.Run) -> None:
        history = self.history or ("auto" if _suits_auto(run) else self.history_for_programs)
        rule: Any = self.rule
        if history != "auto":
            self.automatic = None
        else:
            cost = run.key(run.population[0])
            if self.automatic is None:
                self.automatic = AutomaticHistory(cost, run.evaluations)
            elif self.automatic.begins_round(cost, run.evaluations):
                rule = self.rule = self.rule_class(self.automatic.history, self.automatic.first)
            history = self.automatic.history
            run.log(history=history)
        if history != rule.history:
            rule.history = int(history)


@dataclass(kw_only=True)
class LAHCS(LAHC):
    """LAHC from the best of a random sample, which counts towards the budget."""

    sample: int = 500

    def check_options(self) -> None:
        super().check_options()
        deapx.check_count("sample", self.sample, 1, MAX_POPULATION)

    def first_solution(self, run: deapx.Run) -> Any:
        return min(run.populate(self.sample), key=run.key)


@dataclass(kw_only=True)
class SCHC(LAHC):
    """Step-counting hill climbing: accepts below a bound, which becomes the current cost every `history` steps."""

    rule_class = StepCounting


@dataclass(kw_only=True)
class DLAS(LAHC):
    """Diversified late acceptance: accepts below the worst cost in a short history, which can also rise."""

    rule_class = DiversifiedLateAcceptance
    history_for_programs = 5


def _suits_auto(run: deapx.Run) -> bool:
    """On programs and on vectors of real numbers, `auto` measured no better than a fixed history."""
    solution = run.population[0]
    if run.problem is not None:
        return isinstance(solution, deapx.Permutation)
    first_part = next(iter(solution), None) if isinstance(solution, Sequence | np.ndarray) else None
    is_program = isinstance(solution, gp.PrimitiveTree | deapx.Genome) or isinstance(first_part, gp.PrimitiveTree)
    return not (is_program or isinstance(first_part, float | np.floating))

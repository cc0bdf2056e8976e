"""Late-acceptance hill climbing and its relatives: one loop, each with its own rule."""

from dataclasses import dataclass
from typing import Any, ClassVar

import deapx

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
    """

    history: int = 100
    rule_class: ClassVar[type] = LateAcceptance

    def __post_init__(self) -> None:
        super().__post_init__()
        deapx.check_count("history", self.history, 1, 10**8)

    def acceptance(self, first: Cost) -> Acceptance:
        rule: Acceptance = self.rule_class(self.history, first)
        return rule


@dataclass(kw_only=True)
class LAHCS(LAHC):
    """LAHC from the best of a random sample, which counts towards the budget."""

    sample: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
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

    history: int = 5
    rule_class = DiversifiedLateAcceptance

from dataclasses import dataclass

import deapx

from .climbing import Cost, HillClimber
from .generational import MAX_POPULATION


@dataclass(kw_only=True)
class LAHC(HillClimber):
    """Late-acceptance hill climbing (Burke and Bykov 2008), as in McDermott and Nicolau (2017).

    A candidate is accepted if it is no worse than the current solution, or than the one of `history` steps ago.
    """

    history: int = 100

    def begin(self, cost: Cost) -> None:
        self.past = [cost] * self.history

    def worst_acceptable(self, slot: int) -> Cost:
        return self.past[slot]

    def accepts(self, candidate: Cost, current: Cost, slot: int) -> bool:
        return candidate <= self.past[slot] or candidate <= current

    def remember(self, current: Cost, before: Cost, slot: int) -> None:
        self.past[slot] = current


@dataclass(kw_only=True)
class LAHCS(LAHC):
    """LAHC from the best of a random sample, which counts towards the budget."""

    sample: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        deapx.check_count("sample", self.sample, 1, MAX_POPULATION)

    def first_solutions(self) -> int:
        return self.sample

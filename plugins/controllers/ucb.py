import math
from collections import deque
from dataclasses import dataclass

import deapx

from .credit import Credit, credit_named
from .tally import Tally, gain_of


@dataclass(kw_only=True)
class UCB:
    """Sliding-window UCB1: the operator whose `credit` might be the highest.

    `window` is a generation's births unless given, and `scale` weighs exploration.
    """

    scale: float = 1.0
    window: int | None = None
    credit: str | Credit = "successes"

    def __post_init__(self) -> None:
        deapx.check_number("scale", self.scale, 0)
        deapx.check_count("window", 1 if self.window is None else self.window)
        credit_named(self.credit)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.recent: deque[tuple[str, float, int]] = deque()
        self.tally = Tally()

    @deapx.hookimpl
    def deapx_choose_operator(self, run: deapx.Run, parent: object) -> str:
        bounds = self.upper_bounds()
        return max(run.operators, key=lambda name: bounds.get(name, math.inf))

    def upper_bounds(self) -> dict[str, float]:
        """Of the operators that have been used of late."""
        if not self.tally.uses:  # a checkpoint of version 1 holds only the births
            for entry in self.recent:
                self.tally.add(*entry)
        uses, doubt = self.tally.uses, 2 * math.log(len(self.recent) or 1)
        earned = credit_named(self.credit).of(self.tally)
        return {name: earned[name] + self.scale * math.sqrt(doubt / uses[name]) for name in uses}

    @deapx.hookimpl
    def deapx_after_offspring(self, run: deapx.Run, birth: deapx.Birth) -> None:
        self.recent.append((birth.operator, gain_of(birth), birth.spent))
        self.tally.add(*self.recent[-1])
        if len(self.recent) > (self.window or run.generation_size):
            self.tally.remove(*self.recent.popleft())

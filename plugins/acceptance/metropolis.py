import math

import deapx

from .rule import Cost

TRIAL_RISES = 30
COOLING = 0.02  # for each worse candidate that is accepted


class Metropolis:
    """Accept a rise in cost with the chance exp(−rise / temperature), at a temperature that follows `share`.

    `share` is the part of the worse candidates that is meant to be accepted. Each that is lowers the temperature, and
    each that is not raises it a little. The first few are only measured, for a temperature to begin with.
    """

    def __init__(self, share: float) -> None:
        self.share, self.rises = share, list[float]()
        self.temperature = self.hottest = 0.0
        self.bound = math.inf

    def accepts(self, candidate: Cost, current: Cost) -> bool:
        accepted: bool = candidate <= current
        if isinstance(current, tuple):  # the later objectives only break ties
            candidate, current = candidate[0], current[0]
        if not self.hottest:
            self._measure(candidate - current)
        elif candidate > current:
            accepted = candidate < self.bound
            warmer = self.temperature * (1 + COOLING * (self.share - accepted))
            self.temperature = warmer if warmer < self.hottest else self.hottest
        if self.hottest:  # drawn ahead, so that the next evaluation may stop at the bound
            allowance = -self.temperature * math.log(1 - deapx.generator().random())
            self.bound = (candidate if accepted else current) + allowance
        return accepted

    def _measure(self, rise: float) -> None:
        if 0 < rise < math.inf:
            self.rises.append(rise)
        if len(self.rises) == TRIAL_RISES:
            self.temperature, self.hottest = sorted(self.rises)[int(self.share * TRIAL_RISES)], max(self.rises)

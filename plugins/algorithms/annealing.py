import math
from dataclasses import dataclass

import deapx

from ..acceptance.metropolis import Metropolis
from ..acceptance.rule import Cost
from .climbing import HillClimber

_FIRST_ROUND = 10_000  # evaluations


@dataclass(kw_only=True)
class Annealing(HillClimber):
    """Simulated annealing (Kirkpatrick, Gelatt and Vecchi 1983) that sets its own temperatures.

    Over the budget, the share of worse candidates that it accepts falls geometrically from `hot` to `cold`.
    """

    hot: float = 0.03
    cold: float = 0.0001

    def check_options(self) -> None:
        super().check_options()
        deapx.check_number("hot", self.hot, 1e-9, 0.9)
        deapx.check_number("cold", self.cold, 1e-9, self.hot)

    def acceptance(self, first: Cost) -> Metropolis:
        if not isinstance(first, float | int | tuple):
            raise deapx.OptionError("annealing measures rises in cost, and this fitness only has an order. Use lahc.")
        return Metropolis(self.hot)

    def prepare(self, run: deapx.Run) -> None:
        rule: Metropolis = self.rule  # type: ignore[assignment]
        rule.share = self.hot * (self.cold / self.hot) ** progress(run)
        run.log(temperature=rule.temperature)


def progress(run: deapx.Run) -> float:
    """From 0 to 1, towards the nearer of the limits on evaluations and generations, or else in rounds that double.

    The clock plays no part, so that a run with a time limit repeats as far as it gets.
    """
    limits = run.limits
    shares = [run.evaluations / limits.budget] if limits.budget < math.inf else []
    if limits.generations:
        shares.append(run.generation / limits.generations)
    rounds = 1 + run.evaluations / _FIRST_ROUND
    return max(shares, default=rounds / 2 ** math.floor(math.log2(rounds)) - 1)

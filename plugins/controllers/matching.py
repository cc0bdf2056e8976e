from collections import Counter
from dataclasses import dataclass

import deapx

from .floors import check_floor


@dataclass(kw_only=True)
class Matching:
    """Probability matching: above a floor, probabilities follow each operator's recent rate of success.

    With K operators, `floor` is 1 / 2K unless given.
    """

    alpha: float = 0.8
    floor: float | None = None

    def __post_init__(self) -> None:
        deapx.check_probability("alpha", self.alpha)
        deapx.check_probability("floor", 0 if self.floor is None else self.floor)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.least = check_floor(0.5 / len(run.operators) if self.floor is None else self.floor, run)
        self.quality = dict.fromkeys(run.operators, 1.0)

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        successes = Counter(birth.operator for birth in run.births if birth.improved)
        for name, uses in Counter(birth.operator for birth in run.births).items():
            self.quality[name] += self.alpha * (successes[name] / uses - self.quality[name])
        if run.births:
            run.probabilities = self.updated(run.probabilities)

    def updated(self, probabilities: dict[str, float]) -> dict[str, float]:
        total, spare = sum(self.quality.values()), 1 - len(probabilities) * self.least
        return {name: self.least + spare * quality / total if total else 1.0 for name, quality in self.quality.items()}

from dataclasses import dataclass
from typing import ClassVar

import deapx

from .credit import Credit, credit_named
from .floors import check_floor
from .tally import Tally


@dataclass(kw_only=True)
class Matching:
    """Probability matching: above a floor, probabilities follow each operator's recent `credit`.

    With K operators, `floor` is 1 / 2K unless given.
    """

    alpha: float = 0.8
    floor: float | None = None
    credit: str | Credit = "successes"
    share_of_floors: ClassVar[float] = 0.5

    def __post_init__(self) -> None:
        deapx.check_probability("alpha", self.alpha)
        deapx.check_probability("floor", 0 if self.floor is None else self.floor)
        credit_named(self.credit)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        floor = self.share_of_floors / len(run.operators) if self.floor is None else self.floor
        self.least = check_floor(floor, run)
        self.quality = dict.fromkeys(run.operators, 1.0)

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        for name, earned in credit_named(self.credit).of(Tally(run.births)).items():
            self.quality[name] += self.alpha * (earned - self.quality[name])
        if run.births:
            run.probabilities = self.updated(run.probabilities)

    def updated(self, probabilities: dict[str, float]) -> dict[str, float]:
        total, spare = sum(self.quality.values()), 1 - len(probabilities) * self.least
        return {name: self.least + spare * quality / total if total else 1.0 for name, quality in self.quality.items()}

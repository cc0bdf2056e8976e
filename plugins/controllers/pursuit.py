from dataclasses import dataclass

import deapx

from .matching import Matching


@dataclass(kw_only=True)
class Pursuit(Matching):
    """Adaptive pursuit (Thierens 2005): the best operator of late moves towards the most, the others to the floor."""

    beta: float = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        deapx.check_probability("beta", self.beta)

    def updated(self, probabilities: dict[str, float]) -> dict[str, float]:
        highest, most = max(self.quality.values()), 1 - (len(probabilities) - 1) * self.least
        best = deapx.generator().choice([name for name, quality in self.quality.items() if quality == highest])
        return {
            name: old + self.beta * ((most if name == best else self.least) - old)
            for name, old in probabilities.items()
        }

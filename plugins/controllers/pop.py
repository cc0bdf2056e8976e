from dataclasses import dataclass

import deapx

from .floors import check_floor, with_floor


def updated(probabilities: dict[str, float], birth: deapx.Birth, penalty: float) -> dict[str, float]:
    """The weights after a birth, before they are normalised."""
    old = probabilities[birth.operator]
    weights = probabilities | {birth.operator: 1 - (1 - old) * penalty if birth.improved else old * penalty}
    # With a penalty of 0, the failure of the only operator left leaves nothing to normalise.
    return weights if any(weights.values()) else dict.fromkeys(weights, 1.0)


@dataclass(kw_only=True)
class Pop:
    """POP: after each child, its operator's probability rises if it beat its parents' mean, and otherwise falls."""

    penalty: float = 0.95
    floor: float = 0.0

    def __post_init__(self) -> None:
        deapx.check_probability("penalty", self.penalty)
        deapx.check_probability("floor", self.floor)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        check_floor(self.floor, run)

    @deapx.hookimpl
    def deapx_after_offspring(self, run: deapx.Run, birth: deapx.Birth) -> None:
        weights = updated(run.probabilities, birth, self.penalty)
        run.probabilities = with_floor(weights, self.floor) if self.floor else weights

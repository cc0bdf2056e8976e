from dataclasses import dataclass

from .climbing import Cost, HillClimber


@dataclass(kw_only=True)
class SCHC(HillClimber):
    """Step-counting hill climbing: accepts below a bound, which becomes the current cost every `history` steps."""

    history: int = 100

    def begin(self, cost: Cost) -> None:
        self.bound = cost

    def worst_acceptable(self, slot: int) -> Cost:
        return self.bound

    def accepts(self, candidate: Cost, current: Cost, slot: int) -> bool:
        return candidate < self.bound or candidate <= current

    def remember(self, current: Cost, before: Cost, slot: int) -> None:
        if slot == self.history - 1:
            self.bound = current

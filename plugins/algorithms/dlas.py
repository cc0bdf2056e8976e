from dataclasses import dataclass

from .climbing import Cost, HillClimber


@dataclass(kw_only=True)
class DLAS(HillClimber):
    """Diversified late acceptance: accepts below the worst cost in a short history, which can also rise."""

    history: int = 5

    def begin(self, cost: Cost) -> None:
        self.past, self.worst = [cost] * self.history, cost

    def worst_acceptable(self, slot: int) -> Cost:
        return self.worst

    def accepts(self, candidate: Cost, current: Cost, slot: int) -> bool:
        return candidate == current or candidate < self.worst

    def remember(self, current: Cost, before: Cost, slot: int) -> None:
        if current > self.past[slot] or current < min(self.past[slot], before):
            self.past[slot] = current
            self.worst = max(self.past)

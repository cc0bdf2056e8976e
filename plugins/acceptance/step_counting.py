from .rule import Cost


class StepCounting:
    """Bykov and Petrovic (2016): accept below a bound, which becomes the current cost every `history` steps."""

    def __init__(self, history: int, first: Cost) -> None:
        self.history, self.bound, self.steps = history, first, 0

    def accepts(self, candidate: Cost, current: Cost) -> bool:
        accepted: bool = candidate < self.bound or candidate <= current
        self.steps += 1
        if self.steps >= self.history:
            self.bound, self.steps = candidate if accepted else current, 0
        return accepted

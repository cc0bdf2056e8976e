from .rule import Cost

GROWTH = 4
IDLE_SHARE = 0.1  # of a round's evaluations
LEAST_IDLE = 200
NEGLIGIBLE = 1e-3


class AutomaticHistory:
    """Bazargani and Lobo's parameter-less LAHC (2017), but with reheating where they restart. It needs no budget.

    The first round has a history of 1. When the cost has stood still for a tenth of a round, the next goes on from the
    same solution with a longer history, which is filled with the `first` cost again.
    """

    def __init__(self, first: Cost, evaluations: int) -> None:
        self.history, self.first, self.cost = 1, first, first
        self.round_began = evaluations
        self.last_change: int | None = None

    def begins_round(self, cost: Cost, evaluations: int) -> bool:
        """Take note of where a block has led."""
        if self._has_moved(cost):
            self.cost, self.last_change = cost, evaluations
        patience = max(LEAST_IDLE, IDLE_SHARE * (evaluations - self.round_began))
        if self.last_change is None or evaluations - self.last_change < patience:
            return False
        self.history = min(GROWTH * self.history, evaluations)
        self.round_began = self.last_change = evaluations
        return True

    def _has_moved(self, cost: Cost) -> bool:
        """Polishing that is negligible beside both the cost and all that has been gained does not count."""
        if cost == self.cost or not isinstance(cost, float):
            return bool(cost != self.cost)
        return not abs(cost - self.cost) < NEGLIGIBLE * min(abs(cost), abs(self.first - cost))

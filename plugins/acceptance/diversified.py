from bisect import bisect_left, insort
from collections import deque

from .rule import Cost


class DiversifiedLateAcceptance:
    """Namazi et al. (2018): accept below the worst cost in the history, whose entries can also rise.

    `past` is a queue that fills as the steps go by, and the entries that it still lacks are the `first` cost.
    `ordered` holds the same costs, so that a long history need not be searched for its worst.
    """

    def __init__(self, history: int, first: Cost) -> None:
        self.history, self.first, self.bound = history, first, first
        self.past: deque[Cost] = deque()
        self.ordered: list[Cost] = []

    def accepts(self, candidate: Cost, current: Cost) -> bool:
        accepted: bool = candidate == current or candidate < self.bound
        after, entry = candidate if accepted else current, self.first
        while len(self.past) >= self.history:
            entry = self.first = self.past.popleft()
            del self.ordered[bisect_left(self.ordered, entry)]
        if after > entry or after < min(entry, current):
            entry = after
        self.past.append(entry)
        insort(self.ordered, entry)
        self.bound = self.ordered[-1] if len(self.past) == self.history else max(self.ordered[-1], self.first)
        return accepted

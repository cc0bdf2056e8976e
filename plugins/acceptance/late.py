from collections import deque

from .rule import Cost


class LateAcceptance:
    """Burke and Bykov (2008): accept what is no worse than the current solution, or that of `history` steps ago.

    The paper's list f of L costs, read and written at v = I % L, is a queue here. It fills as the steps go by.
    """

    def __init__(self, history: int, first: Cost) -> None:
        self.past, self.bound = deque([first], history), first

    @property
    def history(self) -> int:
        return self.past.maxlen or 1

    @history.setter
    def history(self, history: int) -> None:
        self.past = deque(self.past, history)
        self.bound = self.past[0]

    def accepts(self, candidate: Cost, current: Cost) -> bool:
        accepted: bool = candidate <= self.bound or candidate <= current
        past = self.past
        past.append(candidate if accepted else current)
        self.bound = past[0]
        return accepted

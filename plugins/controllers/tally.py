import sys
from collections import Counter, deque
from collections.abc import Sequence
from operator import attrgetter

import deapx


def gain_of(birth: deapx.Birth) -> float:
    """Above 0 for any success, even under a fitness that only has an order."""
    return (birth.gain or sys.float_info.min) if birth.improved else 0.0


class Tally:
    """What the operators that made some births have done, by their names.

    Attributes:
        uses: How many of the births each made.
        spent: How many evaluations those took.
        gains: The gain of each success, oldest first.
    """

    def __init__(self, births: Sequence[deapx.Birth] = ()) -> None:
        self.uses = Counter(map(attrgetter("operator"), births))
        self.spent = self.uses.copy()
        self.gains = {name: deque[float]() for name in self.uses}
        for birth in filter(attrgetter("improved"), births):
            self.gains[birth.operator].append(gain_of(birth))
        if sum(map(attrgetter("spent"), births)) > len(births):
            for birth in births:
                self.spent[birth.operator] += birth.spent - 1

    def add(self, name: str, gain: float, spent: int = 1) -> None:
        if name not in self.gains:
            self.gains[name] = deque()
        self.uses[name] += 1
        self.spent[name] += spent
        if gain:
            self.gains[name].append(gain)

    def remove(self, name: str, gain: float, spent: int = 1) -> None:
        """The oldest birth."""
        self.uses[name] -= 1
        self.spent[name] -= spent
        if gain:
            self.gains[name].popleft()
        if not self.uses[name]:
            del self.uses[name], self.spent[name], self.gains[name]

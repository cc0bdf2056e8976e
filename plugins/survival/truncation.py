from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(frozen=True)
class Truncation:
    """The best `size` of the children, and of the parents too if `plus`, best first.

    With several objectives, the best are those of NSGA-II (Deb et al. 2002): by front, and then the least crowded.
    """

    size: int
    plus: bool
    distinct: bool = False
    """Whether one with the very objectives of an earlier one survives only if there is room left."""

    def survivors(self, run: deapx.Run, children: list[Any]) -> list[Any]:
        pool, copies = run.population + children if self.plus else children, []
        if self.distinct:
            kinds: dict[tuple[float, ...], Any] = {}
            copies = [each for each in pool if kinds.setdefault(run.objectives(each), each) is not each]
            pool = list(kinds.values())
        return (run.fittest(pool, self.size) + copies)[: self.size]

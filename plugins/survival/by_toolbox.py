from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(frozen=True)
class ByToolbox:
    """Whoever the toolbox's `select` picks among the children, and the parents too if `plus`, as in DEAP."""

    size: int
    plus: bool

    def survivors(self, run: deapx.Run, children: list[Any]) -> list[Any]:
        return list(run.toolbox.select(run.population + children if self.plus else children, self.size))

from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(frozen=True)
class Elitism:
    """The children replace all parents but the `elite` best."""

    elite: int

    def survivors(self, run: deapx.Run, children: list[Any]) -> list[Any]:
        return run.elites(self.elite) + children

from typing import Any, Protocol

import deapx


class Survival(Protocol):
    def survivors(self, run: deapx.Run, children: list[Any]) -> list[Any]:
        """The next population, from `run.population` and its evaluated children."""

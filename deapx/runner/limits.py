"""When a run stops."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deapx.core.errors import check_count, check_number
from deapx.core.run import RunState

DEFAULT_EVALUATIONS = 25_000
IDLE_GENERATIONS = 1000
_CHECKS: dict[str, Callable[[Any], float]] = {
    # Budgets are often written as 1e6.
    "evaluations": lambda n: check_count("evaluations", int(n) if isinstance(n, float) and n.is_integer() else n),
    "generations": lambda n: check_count("generations", n, 0),
    "seconds": lambda n: check_number("seconds", n, 0),
    "target": lambda n: check_number("target", n),
}


class BudgetSpent(BaseException):
    """Ends a generation that does not fit. No `except Exception` in an algorithm can swallow it."""


@dataclass(frozen=True)
class Limits:
    """The first limit to be reached ends the run."""

    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        for name, check in _CHECKS.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(value))

    @property
    def budget(self) -> float:
        """The most evaluations that the run may spend."""
        unlimited = self.generations is self.seconds is self.target is None
        return self.evaluations or (DEFAULT_EVALUATIONS if unlimited else math.inf)

    def reached(self, run: RunState) -> str | None:
        """The reason to stop after a whole generation, if there is one."""
        fitness = run.best.fitness
        if self.target is not None and fitness.wvalues[0] >= self.target * fitness.weights[0]:
            return "target"
        if self.generations is not None and run.generation >= self.generations:
            return "generations"
        if run.evaluations >= self.budget:
            return "evaluations"
        if self.seconds is not None and run.seconds >= self.seconds:
            return "seconds"
        earlier = run.logbook[-1 - IDLE_GENERATIONS : -IDLE_GENERATIONS]
        if self.generations is None and earlier and earlier[0]["evaluations"] == run.evaluations:
            return "stalled"
        return None

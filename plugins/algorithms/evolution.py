"""The loop of every algorithm with a population."""

from typing import Any

import deapx

from ..survival.rule import Survival

MAX_POPULATION = 10**7


class Evolution:
    """Breeds children, evaluates them, and lets a survival rule decide who goes on."""

    def children_of(self, run: deapx.Run) -> list[Any]:
        raise NotImplementedError

    def survival(self, run: deapx.Run) -> Survival:
        raise NotImplementedError

    def step(self, run: deapx.Run) -> None:
        children = self.children_of(run)
        run.evaluate()
        run.population = run.pruned(self.survival(run).survivors(run, children))

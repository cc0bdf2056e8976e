import itertools
from dataclasses import dataclass
from typing import Any, ClassVar

import deapx

from ..survival.rule import Survival
from ..survival.truncation import Truncation
from .evolution import MAX_POPULATION, Evolution


@dataclass(kw_only=True)
class NSGA2(Evolution):
    """NSGA-II (Deb et al. 2002), on a fitness's objectives, or on a problem's error and the size of its programs."""

    population: int = 500
    distinct: bool | None = None
    """Copies survive last. That is the default on a problem, where copies of a lone leaf would fill the population."""

    by_dominance: ClassVar[bool] = True
    trades_size: ClassVar[bool] = True

    def __post_init__(self) -> None:
        deapx.check_count("population", self.population, 1, MAX_POPULATION)
        if self.distinct is not None:
            deapx.check_flag("distinct", self.distinct)

    def survival(self, run: deapx.Run) -> Survival:
        distinct = run.problem is not None if self.distinct is None else self.distinct
        return Truncation(self.population, plus=True, distinct=distinct)

    def start(self, run: deapx.Run) -> None:
        individuals = run.populate(self.population)
        run.population = run.fittest(individuals, len(individuals))

    def children_of(self, run: deapx.Run) -> list[Any]:
        ranked, draw = run.population, run.random.random  # best first, so of two the earlier wins
        winners = (ranked[int(min(draw(), draw()) * len(ranked))] for _ in itertools.count())
        return run.brood(winners if run.selector is None else run.selection(), self.population)

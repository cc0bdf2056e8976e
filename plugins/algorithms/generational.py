from dataclasses import dataclass
from typing import Any

import deapx

from ..survival.elitism import Elitism
from ..survival.rule import Survival
from .evolution import MAX_POPULATION, Evolution

MAX_ENTRANTS = 10**8  # in the tournaments of one generation


@dataclass(kw_only=True)
class Generational(Evolution):
    """A generational algorithm in which every child comes from one operator.

    Without `tournament`, parents come from the run's `selection=` or else the toolbox's `select`.
    """

    population: int = 500
    tournament: int | None = None
    elite: int = 1

    def __post_init__(self) -> None:
        deapx.check_count("population", self.population, 1, MAX_POPULATION)
        deapx.check_count("elite", self.elite, 0, self.population - 1)
        self.check_tournament()

    def check_tournament(self) -> None:
        if self.tournament is not None:
            deapx.check_count("tournament", self.tournament, 1, MAX_ENTRANTS // self.population)

    def survival(self, run: deapx.Run) -> Survival:
        return Elitism(self.elite)

    def start(self, run: deapx.Run) -> None:
        run.population = run.populate(self.population)

    def children_of(self, run: deapx.Run) -> list[Any]:
        self.check_tournament()  # a plugin may have changed it
        return run.brood(run.selection(self.tournament), len(run.population) - self.elite)

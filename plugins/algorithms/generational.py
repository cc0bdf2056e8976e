from dataclasses import dataclass

import deapx

from ..survival.elitism import Elitism
from ..survival.rule import Survival

MAX_POPULATION = 10**7
MAX_ENTRANTS = 10**8  # in the tournaments of one generation


@dataclass(kw_only=True)
class Generational:
    """A generational algorithm in which every child comes from one operator.

    Without `tournament`, parents come from the toolbox's `select`, or from tournaments of 5 if it has none.
    """

    population: int = 500
    tournament: int | None = None
    elite: int = 1

    def __post_init__(self) -> None:
        deapx.check_count("population", self.population, 1, MAX_POPULATION)
        deapx.check_count("elite", self.elite, 0, self.population - 1)
        if self.tournament is not None:
            deapx.check_count("tournament", self.tournament, 1, MAX_ENTRANTS // self.population)

    def survival(self) -> Survival:
        return Elitism(self.elite)

    def start(self, run: deapx.Run) -> None:
        run.population = run.populate(self.population)

    def step(self, run: deapx.Run) -> None:
        parents = run.selection(self.tournament)
        children = [run.breed(next(parents), parents) for _ in range(len(run.population) - self.elite)]
        run.evaluate()
        run.population = run.pruned(self.survival().survivors(run, children))

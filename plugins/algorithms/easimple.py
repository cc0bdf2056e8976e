from dataclasses import dataclass
from random import random

import deapx

from .generational import Generational


@dataclass(kw_only=True)
class EASimple(Generational):
    """DEAP's eaSimple: neighbours are crossed with chance `cxpb` (0.9), then each is mutated with chance `mutpb` (0.1).

    Hooks only watch. Given a controller, it applies one operator to each child instead.
    """

    cxpb: float | None = None
    mutpb: float | None = None
    elite: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chances = {
            2: deapx.check_probability("cxpb", 0.9 if self.cxpb is None else self.cxpb),
            1: deapx.check_probability("mutpb", 0.1 if self.mutpb is None else self.mutpb),
        }

    def start(self, run: deapx.Run) -> None:
        if run.controller is not None and (self.cxpb, self.mutpb) != (None, None):
            raise deapx.OptionError("A controller sets the operators' probabilities, so leave out cxpb and mutpb.")
        if run.controller is None:
            if sum(parents > 1 for parents in run.parents.values()) > 1:
                raise deapx.OptionError("easimple applies one crossover. To choose among several, give a controller.")
            self.log_chances(run)
        super().start(run)

    def step(self, run: deapx.Run) -> None:
        if run.controller is not None:
            super().step(run)
            return
        self.log_chances(run)
        offspring = run.select(len(run.population) - self.elite, self.tournament)
        births: list[deapx.Birth | None] = [None] * len(offspring)
        for operator in sorted(run.operators, key=run.parents.__getitem__, reverse=True):
            group = run.parents[operator]
            chance = self.chances[min(group, 2)]
            for place in range(0, len(offspring) - group + 1, group):
                if random() < chance:
                    for birth in run.apply(operator, offspring[place : place + group]):
                        if earlier := births[place]:
                            birth.follow(earlier)
                        births[place], offspring[place] = birth, birth.child
                        place += 1
        run.evaluate(births=filter(None, births))
        offspring = [each if birth else run.toolbox.clone(each) for each, birth in zip(offspring, births, strict=True)]
        run.population = run.pruned(run.elites(self.elite) + offspring)

    def log_chances(self, run: deapx.Run) -> None:
        run.log(**{f"p_{name}": self.chances[min(parents, 2)] for name, parents in run.parents.items()})

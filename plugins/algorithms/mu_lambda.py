import itertools
from dataclasses import dataclass
from typing import Any, ClassVar

import deapx

from ..survival.by_toolbox import ByToolbox
from ..survival.rule import Survival
from ..survival.truncation import Truncation
from .evolution import MAX_POPULATION, Evolution


@dataclass(kw_only=True)
class MuPlusLambda(Evolution):
    """(μ + λ): random parents have `children` children, and the best `mu` of them all survive.

    With `cxpb` and `mutpb` it is DEAP's: a child is crossed, mutated or a parent itself, and `select` picks survivors.
    """

    mu: int = 100
    children: int = 400
    population: int | None = None
    """The size of the initial generation, if that is not `mu`."""
    cxpb: float | None = None
    mutpb: float | None = None

    plus: ClassVar[bool] = True
    by_dominance: ClassVar[bool] = True

    def __post_init__(self) -> None:
        deapx.check_count("mu", self.mu, 1, MAX_POPULATION)
        deapx.check_count("children", self.children, 1 if self.plus else self.mu, MAX_POPULATION)
        deapx.check_count("population", self.mu if self.population is None else self.population, 1, MAX_POPULATION)
        chances = (deapx.check_probability(name, getattr(self, name) or 0) for name in ("cxpb", "mutpb"))
        if sum(chances) > 1:
            raise deapx.OptionError("A child is crossed or mutated, not both, so cxpb + mutpb may be at most 1.")

    @property
    def is_deaps(self) -> bool:
        return (self.cxpb, self.mutpb) != (None, None)

    def survival(self, run: deapx.Run) -> Survival:
        return ByToolbox(self.mu, self.plus) if self.is_deaps else Truncation(self.mu, self.plus)

    def start(self, run: deapx.Run) -> None:
        if self.is_deaps:
            self.check_for_deap(run)
        run.population = run.populate(self.population or self.mu)

    def children_of(self, run: deapx.Run) -> list[Any]:
        if self.is_deaps:
            return self.var_or(run)
        anyone = (run.random.choice(run.population) for _ in itertools.count())
        return run.brood(anyone if run.selector is None else run.selection(), self.children)

    def check_for_deap(self, run: deapx.Run) -> None:
        if run.controller is not None or run.selector is not None:
            raise deapx.OptionError("cxpb and mutpb leave no room for a controller or a selection: leave them out.")
        for alias, is_needed in ("mate", self.cxpb), ("mutate", self.mutpb):
            if is_needed and alias not in run.operators:
                raise deapx.OptionError(f"cxpb and mutpb are for mate and mutate, and the run has no {alias}.")
        if not hasattr(run.toolbox, "select"):
            raise deapx.OptionError("With cxpb and mutpb, `select` picks the survivors. Register one.")

    def var_or(self, run: deapx.Run) -> list[Any]:
        """DEAP's `varOr`, which draws these very numbers."""
        cxpb, mutpb, random = self.cxpb or 0, self.mutpb or 0, run.random
        births, children = [], []
        for _ in range(self.children):
            if (draw := random.random()) >= cxpb + mutpb:
                children.append(random.choice(run.population))
                continue
            parents = random.sample(run.population, 2) if draw < cxpb else [random.choice(run.population)]
            births.append(run.apply("mate" if draw < cxpb else "mutate", parents)[0])
            children.append(births[-1].child)
        run.log(**{f"p_{name}": {"mate": cxpb, "mutate": mutpb}.get(name, 0.0) for name in run.operators})
        run.evaluate(births=births)
        return children


@dataclass(kw_only=True)
class MuCommaLambda(MuPlusLambda):
    """(μ, λ): the same, but only children survive."""

    plus: ClassVar[bool] = False

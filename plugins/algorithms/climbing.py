"""The loop of every hill climber. The comments quote Figure 1 of McDermott and Nicolau (2017)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import deapx

from ..acceptance.rule import Acceptance, Cost


@dataclass(kw_only=True)
class HillClimber:
    """Mutates one solution. A generation is a `block` of steps."""

    block: int = 500

    # The paper's Table 1. Mutation keeps a genome's length, so it has to start out long.
    encoding_defaults: ClassVar[dict[type, dict[str, Any]]] = {
        deapx.GE: {"init": "full", "min_depth": 5, "max_depth": 5, "tail": 10, "min_mutations": 1, "mutate_tail": True}
    }

    def __post_init__(self) -> None:
        self.check_options()

    def check_options(self) -> None:
        deapx.check_count("block", self.block, 1, 10**7)

    def acceptance(self, first: Cost) -> Acceptance:
        """The rule for a run whose first solution has this cost."""
        raise NotImplementedError

    def first_solution(self, run: deapx.Run) -> Any:
        return min(run.populate(1), key=run.key)

    def prepare(self, run: deapx.Run) -> None:
        """Tune the rule for the steps to come."""

    def start(self, run: deapx.Run) -> None:
        solution = self.first_solution(run)  # s = init()
        self.rule = self.acceptance(run.key(solution))  # f = [Cs] * L
        run.population = [solution]
        self.prepare(run)

    def step(self, run: deapx.Run) -> None:
        self.check_options()  # a plugin may have changed one
        self.prepare(run)
        rule = self.rule
        with run.walk(run.population[0]) as walk:
            # for I in range(n): s_ = mutate(s); Cs_ = C(s_). The run keeps the best ever.
            for cost in walk.proposals(self.block, limit=lambda: rule.bound):
                if rule.accepts(cost, walk.cost):  # if Cs_ <= f[v] or Cs_ <= Cs; then f[v] = Cs
                    walk.accept()  # s = s_; Cs = Cs_
        run.population = run.pruned(run.population)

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
        deapx.check_count("block", self.block, 1, 10**7)

    def acceptance(self, first: Cost) -> Acceptance:
        """The rule for a run whose first solution has this cost."""
        raise NotImplementedError

    def first_solution(self, run: deapx.Run) -> Any:
        return min(run.populate(1), key=run.key)

    def start(self, run: deapx.Run) -> None:
        solution = self.first_solution(run)  # s = init()
        self.rule = self.acceptance(run.key(solution))  # f = [Cs] * L
        run.population = [solution]

    def step(self, run: deapx.Run) -> None:
        [solution], rule, key = run.population, self.rule, run.key
        cost = key(solution)  # Cs = C(s)
        for _ in range(self.block):  # for I in range(n)
            candidate = run.neighbour(solution, rule.bound)  # s_ = mutate(s); the run keeps the best ever
            new_cost = key(candidate)  # Cs_ = C(s_)
            if rule.accepts(new_cost, cost):  # if Cs_ <= f[v] or Cs_ <= Cs; then f[v] = Cs
                solution, cost = candidate, new_cost  # s = s_; Cs = Cs_
                run.population = [solution]
        run.population = run.pruned(run.population)

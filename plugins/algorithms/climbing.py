"""The loop that all late-acceptance methods share. It is Figure 1 of McDermott and Nicolau (2017)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import deapx

Cost = tuple[float, ...]


@dataclass(kw_only=True)
class HillClimber:
    """Mutates one solution. A generation is a `block` of steps, and the run keeps the best solution ever."""

    history: int
    block: int = 500

    # The paper's Table 1. Mutation keeps a genome's length, so it has to start out long.
    encoding_defaults: ClassVar[dict[type, dict[str, Any]]] = {
        deapx.GE: {"init": "full", "min_depth": 5, "max_depth": 5, "tail": 10, "min_mutations": 1, "mutate_tail": True}
    }

    def __post_init__(self) -> None:
        deapx.check_count("history", self.history, 1, 10**8)
        deapx.check_count("block", self.block, 1, 10**7)

    def start(self, run: deapx.Run) -> None:
        run.population = [min(run.populate(self.first_solutions()), key=run.costs)]
        self.steps = 0
        self.begin(run.costs(run.population[0]))

    def step(self, run: deapx.Run) -> None:
        [current] = run.population
        cost = run.costs(current)
        for step in range(self.steps, self.steps + self.block):
            slot, before = step % self.history, cost
            candidate = run.neighbour(current, limit=self.worst_acceptable(slot)[0])
            if self.accepts(new := run.costs(candidate), cost, slot):
                current, cost = candidate, new
                run.population = [current]
            self.remember(cost, before, slot)
        self.steps += self.block
        run.population = run.pruned(run.population)

    def first_solutions(self) -> int:
        """How many random solutions to take the best of."""
        return 1

    def begin(self, cost: Cost) -> None:
        """Start the memory from the first solution's cost."""
        raise NotImplementedError

    def worst_acceptable(self, slot: int) -> Cost:
        """No candidate worse than both this and the current solution is accepted, so evaluation may stop there."""
        raise NotImplementedError

    def accepts(self, candidate: Cost, current: Cost, slot: int) -> bool:
        raise NotImplementedError

    def remember(self, current: Cost, before: Cost, slot: int) -> None:
        """After each step, accepted or not."""
        raise NotImplementedError

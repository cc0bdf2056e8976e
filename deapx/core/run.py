"""A run as plugins see it. Nothing here evaluates, breeds or draws a random number."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from operator import is_, neg
from typing import Any

from deap import tools

from deapx.core.errors import PluginError, check_count
from deapx.core.messages import plugin_name
from deapx.core.probabilities import OperatorProbabilities
from deapx.core.protocols import Algorithm, Individual, Toolbox, block_of, traits_of
from deapx.core.randomness import generator
from deapx.core.ranking import fittest, ranks


class Birth:
    """A child, with the name of the operator and the parents that made it.

    Once it is evaluated, `improved` says whether it is strictly better than its parents' mean, or under an algorithm
    that goes by dominance, whether it dominates one of them. A `fallback` is a copy that stands in for a child over a
    size limit, and is never an improvement. `spent` is what it took of the budget.
    """

    __slots__ = ("child", "fallback", "improved", "operator", "parents", "spent")

    def __init__(self, operator: str, parents: Sequence[Individual], child: Individual, fallback: bool = False) -> None:
        self.operator = operator
        self.parents = parents
        self.child = child
        self.fallback = fallback
        self.improved = False
        self.spent = 1

    @property
    def gain(self) -> float:
        """By how much its cost is below its parents' mean, if it has `improved`, and otherwise 0."""
        if not self.improved:
            return 0.0
        mean = sum(parent.fitness.wvalues[0] for parent in self.parents) / len(self.parents)
        return max(float(self.child.fitness.wvalues[0] - mean), 0.0)

    def follow(self, earlier: "Birth") -> None:
        """Make this the second step of `earlier`, whose unevaluated child was varied again."""
        self.operator, self.parents = f"{earlier.operator}+{self.operator}", earlier.parents
        self.fallback &= earlier.fallback
        self.spent += earlier.spent - 1

    def __repr__(self) -> str:
        return f"Birth({self.operator!r}, improved={self.improved})"


class RunState:
    """Individuals that have a fitness are shared, not copied: clone one before you change it."""

    # With slots, a misspelt `run.probabilities = ...` is an error.
    __slots__ = (
        "_budget", "_columns", "_leader", "_probabilities", "_ranked", "_size",
        "algorithm", "archive", "best", "births",
        "controller", "evaluations", "generation", "logbook", "operators", "parents", "plugins", "population",
        "problem", "random", "sample", "started", "stop_reason", "toolbox",
    )  # fmt: skip

    def __init__(
        self,
        toolbox: Toolbox,
        algorithm: Algorithm,
        parents: Mapping[str, int],
        controller: object,
        plugins: Sequence[object],
    ) -> None:
        traits = traits_of(toolbox)
        self.toolbox, self.problem = toolbox, traits.problem
        self.algorithm, self.controller, self.plugins = algorithm, controller, plugins
        self.operators = tuple(parents)
        self.parents = dict(parents)
        """How many parents each operator takes."""
        self.random = generator()
        """The `random.Random` to draw from."""
        self.generation = self.evaluations = 0
        self.population: list[Individual] = []
        self.best: Individual = None
        """The best individual ever evaluated."""
        self.births: list[Birth] = []
        """Those of this generation."""
        self.archive: dict[int, Individual] = {}
        """The best of each size up to the last whole generation, if the toolbox's `traits` ask for it."""
        self.sample: list[int] | None = None
        """The cases that this generation is evaluated on, unless that is all of them."""
        self.logbook = tools.Logbook()
        self.stop_reason: str | None = None
        self.started = time.perf_counter()
        self._probabilities = OperatorProbabilities({name: traits.weights.get(name, 1.0) for name in parents})
        self._budget, self._size = math.inf, traits.size
        self._columns: dict[str, Any] = {}
        self._leader: tuple[object, Individual] = None, None
        self._ranked: tuple[list[Individual], Any] = [], None

    @property
    def probabilities(self) -> dict[str, float]:
        """The chance of each operator. Assign any weights, as a dict or in the order of `operators`."""
        return self._probabilities.shown

    @probabilities.setter
    def probabilities(self, weights: Any) -> None:
        try:
            self._probabilities.assign(weights)
        except ValueError as error:
            frame = sys._getframe(1)
            caller = frame.f_locals.get("self")
            who = frame.f_code.co_qualname if caller is None else "A plugin" if caller is self else plugin_name(caller)
            raise PluginError(f"{who} set the probabilities to {weights!r:.200}, but {error}") from None

    @property
    def is_steered(self) -> bool:
        """Whether a plugin has set the probabilities."""
        return self._probabilities.steered

    @property
    def seconds(self) -> float:
        """Since the run began, those before a resume included."""
        return time.perf_counter() - self.started

    @property
    def generation_size(self) -> int:
        """The size of the population, or the steps in a hill climber's block."""
        return block_of(self.algorithm) or len(self.population)

    @property
    def leader(self) -> Individual:
        """The best of the current population."""
        if len(self.population) == 1:
            return self.population[0]
        if self._leader[0] is not self.population:
            self._leader = self.population, self.elites(1)[0]
        return self._leader[1]

    def elites(self, count: int) -> list[Individual]:
        """The best of the population, best first."""
        return [self.population[position] for position in fittest(self._ranks(), count)] if count else []

    def cost(self, individual: Individual) -> float:
        """The first objective, signed so that lower is better whichever way the fitness is weighted."""
        cost: float = -individual.fitness.wvalues[0]
        return cost

    def costs(self, individual: Individual) -> tuple[float, ...]:
        """All objectives, signed in the same way."""
        return tuple(map(neg, individual.fitness.wvalues))

    def objectives(self, individual: Individual) -> tuple[float, ...]:
        """What a front trades off: a toolbox's `costs`, or on a problem the `cost` and the size."""
        if self.problem is None:
            return self.costs(individual)
        return -individual.fitness.wvalues[0], (self._size or self.size)(individual)

    @property
    def size(self) -> Callable[[Individual], int]:
        """`run.size(individual)` is what the logbook counts: nodes, codons used, or else its length."""
        return self._size or (len if hasattr(self.best, "__len__") else lambda _: 1)

    def log(self, **columns: Any) -> None:
        """Add columns to this generation's row of the logbook."""
        (self.logbook[-1] if len(self.logbook) > self.generation else self._columns).update(columns)
        header = self.logbook.header
        header += [name for name in columns if name not in header and name.removeprefix("p_") not in self.parents]

    @property
    def spare_evaluations(self) -> float:
        """How many an operator may still `charge`, beyond the one for its child."""
        return max(self._budget - self.evaluations - 1, 0)

    def charge(self, evaluations: int) -> None:
        """Book what the operator at work has evaluated on its own."""
        self.evaluations += check_count("What an operator charges", evaluations, 0, self.spare_evaluations)

    def stop(self, reason: str = "stopped") -> None:
        """End the run after this generation."""
        self.stop_reason = self.stop_reason or str(reason)

    def _ranks(self) -> Any:
        """Those of the population, worked out once for all its tournaments and elites."""
        known = self._ranked[0]
        if len(known) != len(self.population) or not all(map(is_, known, self.population)):
            self._ranked = list(self.population), ranks(self.population)
        return self._ranked[1]


CURRENT: ContextVar[RunState | None] = ContextVar("run", default=None)


def current_run() -> RunState | None:
    """The run that is calling, for an operator that needs it. Outside a run there is none."""
    return CURRENT.get()

"""`Run`: what algorithms drive and plugins watch."""

import math
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import is_, neg
from typing import Any, Generic, TypeVar, cast

from deap import tools

from deapx.core.errors import OptionError, PluginError
from deapx.core.hookspecs import caller, connect, plugin_name
from deapx.core.messages import suggestion
from deapx.core.protocols import Individual, Toolbox, traits_of
from deapx.encodings.selection import fittest, ranks, select_tournament, tournaments
from deapx.runner.evaluation import Evaluation
from deapx.runner.limits import BudgetSpent, Limits
from deapx.runner.probabilities import OperatorProbabilities
from deapx.runner.variation import Birth, Variation

Value = TypeVar("Value")
INF = math.inf
_NO_MATES: Iterator[Individual] = iter(())


class _Settled(Generic[Value]):
    """An attribute that counts the children who wait for a batch, by evaluating them first if anyone looks.

    So a plugin that chooses operators sees the same whether or not another plugin has turned batches off.
    """

    def __set_name__(self, _: type, name: str) -> None:
        self.slot = f"_{name}"

    def __get__(self, run: "Run", _: type) -> Value:
        if run is not None and run._waiting:
            run.evaluate()
        return cast(Value, getattr(run, self.slot, self))

    def __set__(self, run: "Run", value: Value) -> None:
        setattr(run, self.slot, value)


class Run:
    """A search in progress. Every individual that it evaluates gets a number of its own, `individual.uid`.

    Individuals that have a fitness are shared, not copied: clone one before you change it.
    """

    # With slots, a misspelt `run.probabilities = ...` is an error.
    __slots__ = (
        "_best", "_births", "_block", "_budget", "_by_name", "_choose", "_evaluations", "_initial", "_leader",
        "_may_give_up", "_ranked", "_report", "_variations", "_waiting", "columns", "controller", "evaluation",
        "generation", "halloffame", "hooks", "limits", "logbook", "newcomers", "next_uid", "odds", "operators",
        "parents", "plugins", "population", "problem", "started", "stop_reason", "toolbox",
    )  # fmt: skip

    evaluations = _Settled[int]()
    best = _Settled[Individual]()
    """The best individual ever evaluated."""
    births = _Settled[list[Birth]]()
    """Those of this generation."""

    def __init__(
        self,
        toolbox: Toolbox,
        variations: Sequence[Variation],
        limits: Limits,
        controller: object = None,
        plugins: Sequence[object] = (),
        initial: Sequence[Individual] = (),
        block: int | None = None,
        halloffame: Any = None,
    ) -> None:
        self.toolbox, self.problem = toolbox, traits_of(toolbox).problem
        self.limits, self.controller, self.plugins, self.halloffame = limits, controller, plugins, halloffame
        self.operators = tuple(variation.name for variation in variations)
        self.parents = {variation.name: variation.parents for variation in variations}
        """How many parents each operator takes."""
        self.generation = self._evaluations = 0
        self.population: list[Individual] = []
        self._best: Individual = None
        self._births: list[Birth] = []
        self.logbook = tools.Logbook()
        self.stop_reason: str | None = None

        # What follows is for the runner alone.
        everyone = [*([] if controller is None else [controller]), *plugins]
        self.hooks = connect(everyone).hook
        self.odds, self.evaluation = OperatorProbabilities(self.operators), Evaluation(toolbox)
        self.started, self.next_uid = time.perf_counter(), 0
        self.columns: dict[str, Any] = {}
        self.newcomers: list[Individual] = []  # this generation's, kept only for a hall of fame
        self._variations, self._initial, self._block, self._budget = variations, initial, block, limits.budget
        self._by_name = {variation.name: variation for variation in variations}
        self._ranked: tuple[list[Individual], Any] = [], None
        self._waiting: list[Birth] = []
        self._leader: tuple[object, Individual] = None, None
        self._choose = caller(self.hooks.deapx_choose_operator, "parent")
        self._report = caller(self.hooks.deapx_after_offspring, "birth")
        seen = self._report or halloffame is not None or any(getattr(each, "reads_births", True) for each in everyone)
        self._may_give_up = not seen

    # For plugins

    @property
    def probabilities(self) -> dict[str, float]:
        """The chance of each operator. Assign any weights, as a dict or in the order of `operators`."""
        return self.odds.shown

    @probabilities.setter
    def probabilities(self, weights: Any) -> None:
        try:
            self.odds.assign(weights)
        except ValueError as error:
            frame = sys._getframe(1)
            caller = frame.f_locals.get("self")
            who = frame.f_code.co_qualname if caller is None else "A plugin" if caller is self else plugin_name(caller)
            raise PluginError(f"{who} set the probabilities to {weights!r:.200}, but {error}") from None

    @property
    def seconds(self) -> float:
        """Since the run began, those before a resume included."""
        return time.perf_counter() - self.started

    @property
    def generation_size(self) -> int:
        """The size of the population, or the steps in a hill climber's block."""
        return self._block or len(self.population)

    @property
    def leader(self) -> Individual:
        """The best of the current population."""
        if len(self.population) == 1:
            return self.population[0]
        if self._leader[0] is not self.population:
            self._leader = self.population, self.elites(1)[0]
        return self._leader[1]

    def cost(self, individual: Individual) -> float:
        """The first objective, signed so that lower is better whichever way the fitness is weighted."""
        cost: float = -individual.fitness.wvalues[0]
        return cost

    def costs(self, individual: Individual) -> tuple[float, ...]:
        """All objectives, signed in the same way."""
        values = individual.fitness.wvalues
        return (-values[0],) if len(values) == 1 else tuple(map(neg, values))

    def log(self, **columns: Any) -> None:
        """Add columns to this generation's row of the logbook."""
        (self.logbook[-1] if len(self.logbook) > self.generation else self.columns).update(columns)

    def stop(self, reason: str = "stopped") -> None:
        """End the run after this generation."""
        self.stop_reason = self.stop_reason or str(reason)

    # For algorithms

    def populate(self, count: int) -> list[Individual]:
        """Evaluated individuals: all of the run's initial ones, then random ones up to `count`."""
        toolbox, missing = self.toolbox, count - len(self._initial)
        if missing <= 0:
            made = []
        elif hasattr(toolbox, "population"):
            made = toolbox.population(n=missing)
        elif hasattr(toolbox, "individual"):
            made = [toolbox.individual() for _ in range(missing)]
        else:
            raise OptionError("The toolbox cannot make individuals. Register `individual` or `population`.")
        individuals = [*self._initial, *made]
        if not individuals:
            raise OptionError("The population is empty: toolbox.population(n=...) must return n individuals.")
        self.evaluation.learn_weights(individuals[0])
        self.population = self.population or individuals
        for individual in individuals:
            if individual.fitness.valid:
                self.evaluation.assign(individual, individual.fitness.values)
                self._record(None, individual)
                self._evaluations -= 1  # it came with its fitness
        self.evaluate(individuals)
        return individuals

    def select(self, count: int, tournament: int | None = None) -> list[Individual]:
        """Parents from tournaments of the given size, or else from the toolbox's `select`, or from tournaments of 5."""
        select = getattr(self.toolbox, "select", None) if tournament is None else None
        if select is not None and (getattr(select, "func", None) is not select_tournament or select.args):
            return list(select(self.population, count))
        size = tournament or getattr(select, "keywords", {}).get("tournsize", 5)
        return tournaments(self.population, self._ranks(), count, size)

    def selection(self, tournament: int | None = None) -> Iterator[Individual]:
        """As many parents as are asked for, selected a populationful at a time."""
        return chain.from_iterable(iter(lambda: self.select(len(self.population), tournament), []))

    def elites(self, count: int) -> list[Individual]:
        """The best of the population, best first."""
        return [self.population[position] for position in fittest(self._ranks(), count)] if count else []

    def breed(self, parent: Individual, mates: Iterator[Individual] = _NO_MATES) -> Individual:
        """Choose an operator and make one child. It is sure to have a fitness only after the next `evaluate`."""
        if self._evaluations + len(self._waiting) >= self._budget:
            self.evaluate()
            raise BudgetSpent
        birth = self._conceive(parent, mates)
        if self._report:
            self._deliver(birth, INF)
        else:
            self._waiting.append(birth)
        return birth.child

    def neighbour(self, parent: Individual, limit: float = INF) -> Individual:
        """Choose a mutation and make one evaluated child.

        Giving `limit` is a promise to discard a child of a greater cost, so its evaluation may be cut short.
        """
        if self._evaluations >= self._budget:
            raise BudgetSpent
        birth = self._conceive(parent, _NO_MATES)
        # A child between the limit and its parent would still count as a success, or even be the best ever.
        cost = -parent.fitness.wvalues[0]
        self._deliver(birth, INF if not self._may_give_up else limit if limit > cost else cost)
        return birth.child

    def apply(self, operator: str, parents: Sequence[Individual]) -> list[Birth]:
        """Apply an operator, for one birth in place of each parent. They count only once given to `evaluate`."""
        return self._by_name[operator].births(parents)

    def evaluate(self, individuals: Iterable[Individual] = (), births: Iterable[Birth] = ()) -> None:
        """Give a fitness to all children bred so far, to these births, and to those individuals that have none."""
        due, self._waiting = [*self._waiting, *births], []
        room = self._budget - self._evaluations
        if len(due) > room:
            self.evaluate(births=due[: int(room)])
            raise BudgetSpent
        if self._report:
            for birth in due:
                self._deliver(birth, INF)
        elif due:
            for birth, child in zip(due, self.evaluation.each([birth.child for birth in due]), strict=True):
                self._record(birth, child)
        unfit = [individual for individual in individuals if not individual.fitness.wvalues]
        affordable = unfit[: int(min(len(unfit), room - len(due)))]
        for individual in self.evaluation.each(affordable) if affordable else ():
            self._record(None, individual)
        if len(affordable) < len(unfit):
            raise BudgetSpent

    def pruned(self, population: list[Individual]) -> list[Individual]:
        """The population, with its best individual rid of each part without which it is no worse.

        This needs `toolbox.prune(individual, position)`, which gives a new individual, or None past the last part.
        """
        if (prune := traits_of(self.toolbox).prune) is None:
            return population
        [place], position = fittest(ranks(population), 1), 0
        best = population[place]
        while (smaller := prune(best, position)) is not None:
            smaller.fitness = type(best.fitness)()
            self.evaluate([smaller])
            if self.cost(smaller) <= self.cost(best):
                best, smaller.uid = smaller, best.uid
            else:
                position += 1
        return [*population[:place], best, *population[place + 1 :]]

    def new_generation(self) -> None:
        """For the runner alone."""
        self._births, self.newcomers, self._leader = [], [], (None, None)
        self.odds.new_generation()

    def abandon_generation(self, population: list[Individual]) -> None:
        """For the runner alone. The initial generation keeps what it has evaluated."""
        self._waiting = []
        self.population = population or [individual for individual in self.population if individual.fitness.valid]

    def adopt_edits(self) -> None:
        """For the runner alone. Check and normalise the dict that a plugin has edited, and may still hold."""
        if self.odds.edited:
            held = self.probabilities = self.odds.shown
            held.update(self.odds.shown)
            self.odds.shown = held

    def _ranks(self) -> Any:
        """Those of the population, worked out once for all its tournaments and elites."""
        known = self._ranked[0]
        if len(known) != len(self.population) or not all(map(is_, known, self.population)):
            self._ranked = list(self.population), ranks(self.population)
        return self._ranked[1]

    def _conceive(self, parent: Individual, mates: Iterator[Individual]) -> Birth:
        if self._choose and (name := self._choose(self, parent)) is not None:
            variation = self._chosen(name)
        else:
            while (position := self.odds.draw()) is None:
                self.adopt_edits()
            variation = self._variations[position]
        if variation.parents == 1:
            return variation.birth((parent,))
        if variation.parents == 2:
            return variation.birth((parent, next(mates)))
        return variation.birth((parent, *islice(mates, variation.parents - 1)))

    def _chosen(self, name: Any) -> Variation:
        if not isinstance(name, str) or name not in self.parents:
            hooks = self.hooks.deapx_choose_operator.get_hookimpls()
            who = " or ".join(plugin_name(hook.plugin) for hook in hooks)
            raise PluginError(f"{who} chose {name!r}, which is no operator. {suggestion(str(name), self.operators)}")
        self.odds.count_choice(name)
        return self._by_name[name]

    def _deliver(self, birth: Birth, limit: float) -> None:
        self.evaluation.one(birth.child, limit)
        self._record(birth, birth.child)
        if self._report:
            self._report(self, birth)

    def _record(self, birth: Birth | None, individual: Individual) -> None:
        """Take note of a new fitness."""
        self._evaluations += 1
        self.next_uid = individual.uid = self.next_uid + 1
        values = individual.fitness.wvalues
        if self._best is None or values > self._best.fitness.wvalues:
            self._best = individual
        if self.halloffame is not None:
            self.newcomers.append(individual)
        if birth is not None:
            parents = birth.parents
            mean = parents[0].fitness.wvalues[0]
            if len(parents) == 2:
                mean = (mean + parents[1].fitness.wvalues[0]) / 2
            elif len(parents) > 2 and mean > -INF:
                mean += sum(parent.fitness.wvalues[0] - mean for parent in parents) / len(parents)
            if mean < values[0] < INF:
                birth.improved = not birth.fallback
            self._births.append(birth)

"""What an algorithm asks for individuals, parents and children. It keeps the budget and fires their hooks."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from deapx.core.errors import OptionError, PluginError
from deapx.core.hooks import caller, connect, implementers
from deapx.core.messages import plugin_name, suggestion
from deapx.core.pareto import dominates
from deapx.core.protocols import Algorithm, Individual, PluginTraits, Selection, Toolbox, block_of, traits_of
from deapx.core.ranking import OwnOrder, fittest, has_own_order, ranks
from deapx.core.run import Birth, RunState
from deapx.runner.evaluation import Evaluation
from deapx.runner.initial import random_individuals
from deapx.runner.limits import BudgetSpent, Limits
from deapx.runner.numbering import UID, uid_attribute, uid_of
from deapx.runner.variation import NO_MATES, Variation

INF = math.inf


class Breeder(RunState):
    __slots__ = (
        "_by_dominance", "_choose", "_clone", "_evaluation", "_front", "_hooks", "_initial", "_may_give_up",
        "_newcomers", "_next_uid", "_one_by_one", "_own_order", "_parsimony", "_report", "_selected_on", "_uid",
        "_variations", "_waiting", "_whole", "key", "limits", "selector",
    )  # fmt: skip

    def __init__(
        self,
        toolbox: Toolbox,
        algorithm: Algorithm,
        variations: Sequence[Variation],
        limits: Limits,
        controller: object = None,
        plugins: Sequence[object] = (),
        initial: Sequence[Individual] = (),
        selector: Selection | None = None,
    ) -> None:
        super().__init__(toolbox, algorithm, {each.name: each.parents for each in variations}, controller, plugins)
        self.limits, self._budget = limits, limits.budget
        self.key: Callable[[Individual], Any] = self.cost
        """What algorithms compare by: `cost`, or `costs` for several objectives, or else a fitness's own order."""
        self.selector: Any = selector
        """The run's `selection=`, if it has one."""
        self._variations, self._initial = list(variations), initial
        self._whole = self._evaluation = self._selected_on = Evaluation(toolbox)
        self._by_dominance = False
        self._front: list[Individual] | None = None  # with those that have not been sifted yet
        self._uid, self._next_uid, self._own_order = UID, 0, False
        prices = traits_of(toolbox).parsimony if block_of(algorithm) else {}
        self._parsimony = max(prices.get(name, 0.0) for name in self.operators)
        self._clone = self._whole.clone
        self._waiting: list[Birth] = []
        self._newcomers: list[Individual] | None = None

        everyone = [*([] if controller is None else [controller]), *plugins]
        self._hooks = connect(everyone)
        self._choose = caller(self._hooks.deapx_choose_operator, "parent")
        self._report = caller(self._hooks.deapx_after_offspring, "birth")
        choosers = implementers(self._hooks.deapx_choose_operator)
        self._one_by_one = bool(self._report) or any(PluginTraits.of(each).reads_births for each in choosers)
        watched = self._report or any(PluginTraits.of(each).reads_births for each in everyone)
        self._may_give_up = not watched

    def populate(self, count: int) -> list[Individual]:
        """Evaluated individuals: all of the run's initial ones, then random ones up to `count`."""
        individuals = [*self._initial, *random_individuals(self.toolbox, count - len(self._initial))]
        if not individuals:
            raise OptionError("The population is empty: toolbox.population(n=...) must return n individuals.")
        if not self.population:
            self._adapt_to(individuals[-1])
            self.population = individuals
        for individual in individuals:
            if individual.fitness.valid:
                self._evaluation.assign(individual, individual.fitness.values)
                self._record(None, individual)
                self.evaluations -= 1  # it came with its fitness
        self.evaluate(individuals)
        return individuals

    def breed(self, parent: Individual, mates: Iterator[Individual] = NO_MATES) -> Individual:
        """Choose an operator and make one child. It is sure to have a fitness only after the next `evaluate`."""
        return self._bred((parent,), mates, None)[0]

    def brood(self, parents: Iterator[Individual], count: int) -> list[Individual]:
        """So many children, as from `breed(next(parents), parents)` again and again."""
        self._adopt_edits()
        may_steer = self._choose or self._one_by_one or not all(each.direct for each in self._variations)
        return self._bred(islice(parents, count), parents, None if may_steer else self._probabilities.draws())

    def _bred(self, parents: Iterable[Individual], mates: Iterator[Individual], draws: Any) -> list[Individual]:
        children, variations, budget, one_by_one = [], self._variations, self._budget, self._one_by_one
        for parent in parents:
            if (before := self.evaluations) >= budget:
                self.evaluate()
                raise BudgetSpent
            birth = variations[next(draws) if draws else self._operator_for(parent)].birth(parent, mates)
            if self.evaluations != before:
                birth.spent += self.evaluations - before
            if one_by_one:
                self._evaluate_child(birth, INF)
            else:
                self._waiting.append(birth)
                self.evaluations += 1  # so that plugins count alike with and without batches
            children.append(birth.child)
        return children

    def neighbour(self, parent: Individual, limit: float = INF) -> Individual:
        """Choose a mutation and make one evaluated child.

        Giving `limit` is a promise to discard a child of a greater cost, so its evaluation may be cut short.
        """
        if self.evaluations >= self._budget:
            raise BudgetSpent
        return self._neighbour(self._operator_for(parent), parent, limit)

    def apply(self, operator: str, parents: Sequence[Individual]) -> list[Birth]:
        """Apply an operator, for one birth in place of each parent. They count only once given to `evaluate`."""
        before = self.evaluations
        births = self._variations[self.operators.index(operator)].births(parents)
        births[0].spent += self.evaluations - before
        return births

    def evaluate(self, individuals: Iterable[Individual] = (), births: Iterable[Birth] = ()) -> None:
        """Give a fitness to all children bred so far, to these births, and to those individuals that have none."""
        due = [*self._take_waiting(), *births]
        room = self._budget - self.evaluations
        if len(due) > room:
            self.evaluate(births=due[: int(room)])
            raise BudgetSpent
        if self._report:
            for birth in due:
                self._evaluate_child(birth, INF)
        elif due:
            for birth, child in zip(due, self._evaluation.each([birth.child for birth in due]), strict=True):
                self._record(birth, child)
        unfit = [individual for individual in individuals if not individual.fitness.wvalues]
        affordable = unfit[: int(min(len(unfit), room - len(due)))]
        for individual in self._evaluation.each(affordable) if affordable else ():
            self._record(None, individual)
        if len(affordable) < len(unfit):
            raise BudgetSpent

    def pruned(self, population: list[Individual]) -> list[Individual]:
        """The population, with its best individual rid of each part without which it is no worse.

        This does nothing unless the toolbox's `traits` have `prune`.
        """
        if (prune := traits_of(self.toolbox).prune) is None:
            return population
        [place], position = fittest(ranks(population), 1), 0
        best = population[place]
        while (smaller := prune(best, position)) is not None:
            smaller.fitness = type(best.fitness)()
            self.evaluate([smaller])
            if self.cost(smaller) <= self.cost(best):
                setattr(smaller, self._uid, uid_of(best))
                best = smaller
            else:
                position += 1
        return [*population[:place], best, *population[place + 1 :]]

    def _keep_newcomers(self) -> None:
        self._newcomers, self._may_give_up = [], False

    def _new_generation(self) -> None:
        self._variations = [variation.current(self.toolbox) for variation in self._variations]
        self.births, self._leader = [], (None, None)
        self._newcomers = None if self._newcomers is None else []
        self._probabilities.new_generation()

    def _end_generation(self) -> list[Individual]:
        """Those that were evaluated in it, if anybody keeps them."""
        return self._newcomers or []

    def _adapt_to(self, example: Individual) -> None:
        """Learn what kind of individual and of fitness the run has."""
        self._evaluation.learn_weights(example)
        several = self.problem is None and len(example.fitness.weights) > 1
        trades_size = self.problem is not None and getattr(self.algorithm, "trades_size", False)
        self._by_dominance = (several or trades_size) and getattr(self.algorithm, "by_dominance", False)
        if several or trades_size:
            self._front = []
            self._keep_newcomers()
        self._uid, self._own_order = uid_attribute(example), has_own_order(example.fitness)
        if self._own_order:
            self.key, self._may_give_up = lambda individual: OwnOrder(individual.fitness), False
        elif len(example.fitness.weights) > 1:
            self.key, self._may_give_up = self.costs, False
        elif self._parsimony:
            self.key = self._cost_with_size

    def _cost_with_size(self, individual: Individual) -> float:
        cost: float = -individual.fitness.wvalues[0]
        return cost * self._size_factor(individual) if cost > 0 else cost / self._size_factor(individual)

    def _size_factor(self, individual: Individual) -> float:
        return math.exp(min(self._parsimony * self.size(individual), 500.0))

    def _value_of(self, individual: Individual) -> float:
        """The first objective, by an evaluation that is only a check and so does not count."""
        return float(next(self._whole.each([self._clone(individual)])).fitness.values[0])

    def _take_waiting(self) -> list[Birth]:
        waiting, self._waiting = self._waiting, []
        self.evaluations -= len(waiting)
        return waiting

    def _adopt_edits(self) -> None:
        """Check and normalise the dict that a plugin has edited, and may still hold."""
        if self._probabilities.edited:
            held = self.probabilities = self._probabilities.shown
            held.update(self._probabilities.shown)
            self._probabilities.shown = held

    def _operator_for(self, parent: Individual) -> int:
        """Its position among the run's operators."""
        if self._choose and (name := self._choose(self, parent)) is not None:
            return self._chosen(name)
        while (position := self._probabilities.draw()) is None:
            self._adopt_edits()
        return position

    def _neighbour(self, position: int, parent: Individual, limit: float) -> Individual:
        before = self.evaluations
        birth = self._variations[position].birth(parent, NO_MATES)
        birth.spent += self.evaluations - before
        if self._parsimony and self._may_give_up and (limit := max(limit, self.key(parent))) > 0:
            limit /= self._size_factor(birth.child)
        # A child between the limit and its parent would still count as a success, or even be the best ever.
        cost = -parent.fitness.wvalues[0]
        self._evaluate_child(birth, INF if not self._may_give_up else limit if limit > cost else cost)
        return birth.child

    def _chosen(self, name: Any) -> int:
        if not isinstance(name, str) or name not in self.parents:
            who = " or ".join(map(plugin_name, implementers(self._hooks.deapx_choose_operator)))
            raise PluginError(f"{who} chose {name!r}, which is no operator. {suggestion(str(name), self.operators)}")
        self._probabilities.count_choice(name)
        return self.operators.index(name)

    def _evaluate_child(self, birth: Birth, limit: float) -> None:
        self._evaluation.one(birth.child, limit)
        self._record(birth, birth.child)
        if self._report:
            self._report(self, birth)

    def _record(self, birth: Birth | None, individual: Individual) -> None:
        """Take note of a new fitness."""
        self.evaluations += 1
        self._next_uid = uid = self._next_uid + 1
        if self._uid is UID:
            individual.uid = uid  # twice as fast as setattr
        else:
            setattr(individual, self._uid, uid)
        fitness, best = individual.fitness, self.best
        if best is None or (fitness > best.fitness if self._own_order else fitness.wvalues > best.fitness.wvalues):
            self.best = individual
        if self._newcomers is not None:
            self._newcomers.append(individual)
        if birth is None:
            return
        self.births.append(birth)
        parents = birth.parents
        if self._by_dominance:
            costs = self.objectives(individual)
            birth.improved = not birth.fallback and any(dominates(costs, self.objectives(each)) for each in parents)
            return
        if self._own_order:  # it has no mean
            birth.improved = not birth.fallback and all(fitness > parent.fitness for parent in parents)
            return
        mean = parents[0].fitness.wvalues[0]
        if len(parents) == 2:
            mean = (mean + parents[1].fitness.wvalues[0]) / 2
        elif len(parents) > 2 and mean > -INF:
            mean += sum(parent.fitness.wvalues[0] - mean for parent in parents) / len(parents)
        if mean < fitness.wvalues[0] < INF:
            birth.improved = not birth.fallback

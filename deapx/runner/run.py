"""`Run`: the whole of what plugins and algorithms are given. To breeding it adds the ways of picking individuals."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from deap import base, tools

from deapx.core.errors import OptionError
from deapx.core.pareto import nsga2_order
from deapx.core.protocols import Individual
from deapx.core.ranking import fittest, ranks
from deapx.encodings.selection import select_tournament, tournaments
from deapx.engine.scorer import bare_scorer
from deapx.engine.table import Floats
from deapx.runner.breeder import Breeder
from deapx.runner.cases import MOST_CELLS, case_errors, refuse_blind_lexicase
from deapx.runner.walk import Walk


class Run(Breeder):
    """A search in progress. Plugins read and steer it, and its algorithm also breeds through it."""

    __slots__ = ()

    def select(self, count: int, tournament: int | None = None) -> list[Individual]:
        """Parents from tournaments of the given size, or else from the run's `selection=` or the toolbox's `select`."""
        if self.selector is not None:
            return list(islice(self.selection(tournament), count))
        if size := tournament or self._tournament_size():
            return tournaments(self.population, self._ranks(), count, size)
        if not (selected := list(self.toolbox.select(self.population, count))) and count:
            raise OptionError("toolbox.select returned no individuals, so there is nobody to breed from.")
        return selected

    def selection(self, tournament: int | None = None) -> Iterator[Individual]:
        """As many parents as are asked for. A toolbox's own `select` is called once, and its choice then reshuffled."""
        if self.selector is not None:
            if tournament is not None:
                raise OptionError("The algorithm's tournament and selection= both say how to pick parents. Give one.")
            return chain(self.selector.parents(self))
        if size := tournament or self._tournament_size():
            return self.tournaments(size)
        pool = self.select(len(self.population))
        return chain(pool, chain.from_iterable(iter(lambda: self.random.sample(pool, len(pool)), [])))

    def tournaments(self, size: int) -> Iterator[Individual]:
        """The winners of tournaments in the population, without end."""
        population, ranked = self.population, self._ranks()
        return chain.from_iterable(iter(lambda: tournaments(population, ranked, len(population), size), []))

    def case_errors(self) -> Floats:
        """A row for each member of the population, with its error on each case. Lower is better, NaN worst."""
        evaluation, most = self._selected_on, max(MOST_CELLS // len(self.population), 256)
        if (scorer := bare_scorer(evaluation.evaluate)) and scorer.objective.cases > most:
            evaluation = evaluation.on_cases(sorted(self.random.sample(range(scorer.objective.cases), most)))
        return case_errors(evaluation, self.population)

    def fittest(self, individuals: list[Individual], count: int) -> list[Individual]:
        """The best of any individuals, best first. Under an algorithm that goes by dominance, as NSGA-II has them."""
        if not self._by_dominance:
            return [individuals[place] for place in fittest(ranks(individuals), count)]
        fitness = individuals[0].fitness
        if type(fitness).dominates is not base.Fitness.dominates:
            return list(tools.selNSGA2(individuals, count))
        if self.problem is None:
            order = nsga2_order([each.fitness.values for each in individuals], fitness.weights, count)
        else:
            order = nsga2_order(list(map(self.objectives, individuals)), (-1, -1), count)
        return [individuals[place] for place in order]

    def walk(self, solution: Individual) -> Walk:
        """A hill climber's block of steps from a solution: it may `accept` each of the `proposals`."""
        return Walk(self, solution)

    def _tournament_size(self) -> int | None:
        """None if the toolbox selects in a way of its own. Without a `select`, it is 5."""
        select: Any = getattr(self.toolbox, "select", None)
        if select is None:
            return 5
        refuse_blind_lexicase(self.toolbox, self._whole)
        ours = getattr(select, "func", None) is select_tournament and not select.args
        return select.keywords.get("tournsize", 5) if ours else None

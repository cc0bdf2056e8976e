"""A run whose selection samples the cases: each generation's children are evaluated on a new share of them."""

import math
from collections.abc import Iterable, Sequence

from deapx.core.protocols import Individual
from deapx.core.run import Birth
from deapx.runner.cases import case_count
from deapx.runner.evaluation import Evaluation
from deapx.runner.numbering import uid_of
from deapx.runner.run import Run

_JUDGING = 0.25  # the most that judging may add to the work of a generation


class SampledRun(Run):
    """Fitnesses can be compared only on one sample, so parents and survivors are evaluated again on their children's.

    Whoever does as well there as the best ever is then judged on all cases. Neither counts towards the budget.
    """

    __slots__ = ("_case_count", "_on_sample")

    def evaluate(self, individuals: Iterable[Individual] = (), births: Iterable[Birth] = ()) -> None:
        individuals, births = list(individuals), list(births)
        for individual in individuals:  # one by one on all cases, until one tells how many there are
            if self.sample is None and not individual.fitness.wvalues:
                super().evaluate([individual])
                if math.isfinite(self.cost(individual)):
                    self._draw_sample()
        if self.sample is not None:
            self._rescored([parent for birth in (*self._waiting, *births) for parent in birth.parents])
        super().evaluate(individuals, births)

    def pruned(self, population: list[Individual]) -> list[Individual]:
        return super().pruned(self._rescored(population))

    def _new_generation(self) -> None:
        super()._new_generation()
        self._newcomers = []
        self._on_sample: dict[int, Individual] = {}  # by uid
        if self.sample is not None:
            self._selected_on = self._whole.on_cases(self.sample)
            self._draw_sample()

    def _draw_sample(self) -> None:
        if not hasattr(self, "_case_count"):
            self._case_count = case_count(self._whole, self.best)
        size = max(round(self.selector.sample * self._case_count), 1)
        self.sample = sorted(self.random.sample(range(self._case_count), size))
        self._evaluation = self._whole.on_cases(self.sample)

    def _record(self, birth: Birth | None, individual: Individual) -> None:
        if self.sample is None:
            return super()._record(birth, individual)
        if birth is not None:
            birth.parents = self._rescored(birth.parents)
        best = self.best
        super()._record(birth, individual)
        self.best, self._on_sample[uid_of(individual)] = best, individual
        return None

    def _end_generation(self) -> list[Individual]:
        newcomers = super()._end_generation()
        if self.sample is None:
            return newcomers
        self.population, [record, *newcomers] = self._rescored(self.population), self._rescored([self.best, *newcomers])
        hopeful = sorted((each for each in newcomers if self.key(each) <= self.key(record)), key=self.key)
        most, chosen = math.ceil(_JUDGING * self.selector.sample * len(newcomers)), [self.best]
        for each in hopeful:
            if len(chosen) <= most and not any(self._whole.are_alike(each, other) for other in chosen):
                chosen.append(each)
        judged = self._evaluated(self._whole, chosen[1:])
        self.best = min([self.best, *judged], key=self.key)
        return [*judged, self.best]

    def _rescored(self, individuals: Sequence[Individual]) -> list[Individual]:
        if self.sample is None:
            return list(individuals)
        known = self._on_sample
        if missing := {uid: each for each in individuals if (uid := uid_of(each)) not in known}:
            known.update(zip(missing, self._evaluated(self._evaluation, list(missing.values())), strict=True))
        return [known[uid_of(each)] for each in individuals]

    def _evaluated(self, evaluation: Evaluation, individuals: list[Individual]) -> list[Individual]:
        return list(evaluation.each(list(map(self._clone, individuals))))

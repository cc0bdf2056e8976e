"""Giving individuals their fitness, through the toolbox."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import mul
from typing import Any

import numpy as np

from deapx.core.cases import Cases
from deapx.core.errors import OptionError
from deapx.core.messages import counted
from deapx.core.protocols import Individual, Toolbox, traits_of
from deapx.core.randomness import InThisTurn
from deapx.core.signatures import parameters_of
from deapx.encodings.base import same_genes
from deapx.engine.scorer import Scorer, bare_scorer, unwrapped
from deapx.runner.cloning import cloner


class Evaluation:
    """`scorer` is set only if calling it is just what the toolbox's `map` and `evaluate` would do."""

    def __init__(self, toolbox: Toolbox) -> None:
        if not callable(getattr(toolbox, "evaluate", None)):
            raise OptionError('The toolbox has no `evaluate`. Add one: toolbox.register("evaluate", function).')
        self.map, self.clone, self.genes = toolbox.map, cloner(toolbox), traits_of(toolbox).representation
        self.weights: tuple[float, ...] = ()
        self.gives_cases = False
        self._use(toolbox.evaluate)

    def _use(self, evaluate: Callable[..., Any]) -> None:
        self.evaluate = evaluate
        mapper = unwrapped(self.map)
        plain = mapper is map or getattr(mapper, "__func__", None) is Scorer.map
        self.scorer = bare_scorer(self.evaluate) if plain else None
        self._mapped = self.evaluate if plain else InThisTurn(self.evaluate)

    def on_cases(self, picks: list[int]) -> "Evaluation":
        """The same, on these cases alone."""
        sampled = copy.copy(self)
        if scorer := bare_scorer(self.evaluate):
            sampled._use(Scorer(scorer.objective.on_cases(picks), scorer.program))
        elif "cases" in parameters_of(self.evaluate):
            sampled._use(partial(self.evaluate, cases=picks))
        else:
            raise OptionError("To sample the cases, `evaluate` needs an argument `cases=None`: the positions to use.")
        return sampled

    def are_alike(self, first: Individual, second: Individual) -> bool:
        return same_genes(*((first, second) if self.genes is None else map(self.genes.program, (first, second))))

    def learn_weights(self, individual: Individual) -> None:
        weights = getattr(getattr(individual, "fitness", None), "weights", None)
        if not weights or 0 in weights:
            raise OptionError(
                f"Individuals need a `fitness` with non-zero weights, and this {type(individual).__name__} has none. "
                'Make them with creator.create("Individual", list, fitness=creator.FitnessMin).'
            )
        self.weights = tuple(weights)
        if (scorer := bare_scorer(self.evaluate)) is not None:
            wanted = tuple(-math.copysign(1, worst) for worst in scorer.objective.worst)
            if wanted != tuple(math.copysign(1, weight) for weight in weights):
                raise OptionError(f"This `evaluate` needs a fitness with the weights {wanted}, not {self.weights}.")

    def each(self, individuals: Sequence[Individual]) -> Iterator[Individual]:
        """Evaluate, and yield each individual as soon as it has its fitness."""
        if self.scorer is None:
            return self._through_toolbox(individuals)
        weights = self.weights
        if len(weights) == 1:
            weight = weights[0]
            for individual, (value,) in zip(individuals, self.scorer.many(individuals), strict=True):
                individual.fitness.wvalues = (value * weight,)
        else:
            for individual, values in zip(individuals, self.scorer.many(individuals), strict=True):
                individual.fitness.wvalues = tuple(map(mul, values, weights))
        return iter(individuals)

    def one(self, individual: Individual, limit: float) -> None:
        """An individual whose cost is seen to pass `limit` may get the worst fitness in place of its own."""
        if self.scorer is None or len(self.weights) > 1:
            next(self.each([individual]))
        else:
            values = self.scorer.within(individual, limit if self.weights[0] == -1 else math.inf)
            individual.fitness.wvalues = (-math.inf if values is None else values[0] * self.weights[0],)

    def _through_toolbox(self, individuals: Sequence[Individual]) -> Iterator[Individual]:
        for individual, values in zip(individuals, self.map(self._mapped, individuals), strict=True):
            self.assign(individual, values)
            yield individual

    def assign(self, individual: Individual, values: Any) -> None:
        """NaN becomes the worst value, since it would make every comparison false."""
        if type(values) is Cases:
            individual.fitness.cases, self.gives_cases = values.errors, True
        try:
            if np.ndarray in map(type, values):  # DEAP takes an array of one number
                values = tuple(np.asarray(value).item() for value in values)
            fits, has_nan = len(values) == len(self.weights), any(map(math.isnan, values))
        except (TypeError, ValueError):
            fits = False
        if not fits:
            raise OptionError(
                f"toolbox.evaluate must return a tuple of {counted(len(self.weights), 'number')}, "
                f"one for each weight, not {values!r:.80}. Is a comma missing, as in `return error,`?"
            )
        if has_nan:
            pairs = zip(values, self.weights, strict=True)
            values = tuple(value if value == value else -math.inf * weight for value, weight in pairs)
        individual.fitness.values = values

"""Checks for the authors of plugins."""

import copy
import dataclasses
import math
import random
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from deap import base, tools

from deapx.core.errors import DeapxError, OptionError, check_choice, check_count
from deapx.core.messages import plugin_name
from deapx.core.moves import Move
from deapx.core.protocols import Individual, PluginTraits, Toolbox, Traits
from deapx.core.randomness import global_generators
from deapx.core.registry import default_registry
from deapx.encodings.base import Maximised, Minimised, as_text
from deapx.engine.scorer import unwrapped
from deapx.runner.cloning import cloner
from deapx.runner.deltas import fault_of
from deapx.runner.initial import random_individuals
from deapx.runner.start import run

_ALGORITHMS = ("generational:population=30", "lahc:history=5,block=30")
_EVALUATIONS, _FIRST_SITTING = 250, 135  # the first sitting ends inside a generation


def check_controller(controller: Any, *, problem: Any = None, algorithms: Sequence[Any] = _ALGORITHMS) -> None:
    """Raise an AssertionError that says what to mend, unless the controller is fit for a fair comparison.

    Under a population and under a hill climber it must give valid probabilities, repeat under one seed, act alike
    when fitness is minimised and maximised, cope with NaN, and resume from a checkpoint, and start afresh in each run.
    It is copied, not changed.

    The individuals are lists of floats. A controller that looks at trees needs a `problem`, such as "quartic", and
    one that names a crossover needs `algorithms` without a hill climber.
    """
    controller = default_registry().create("controller", controller)
    name = plugin_name(controller)
    for algorithm in algorithms:
        trial = _Trial(controller, algorithm, problem)
        expected = trial.history("a run that minimises")
        for row in expected[0]:
            chances = [chance for column, chance in row.items() if column.startswith("p_")]
            if not (min(chances) >= 0 and abs(sum(chances) - 1) < 1e-9):
                raise AssertionError(f"{name} logged the probabilities {chances}, which are no distribution.")
        if trial.history("a second run") != expected:
            raise AssertionError(
                f"{name} is not repeatable: two runs with one seed differ. Draw from `run.random` or the global "
                "`random`, keep state on `self` and not on the class or module, and do not use the clock or id()."
            )
        reused = copy.deepcopy(controller)
        trial.history("a run", controller=reused)
        if trial.history("its object's second run", controller=reused) != expected:
            raise AssertionError(
                f"{name} carries state from one run into the next, so two calls of `deapx.run` with one object "
                "differ. Set its state up in deapx_run_start."
            )
        if trial.history("a run that maximises", sign=-1) != expected:
            raise AssertionError(
                f"{name} acts differently when the same problem is maximised. Use birth.improved or run.cost(), "
                "and not fitness.values, whose direction depends on the weights."
            )
        trial.history("a run in which some fitnesses are NaN", failing=True)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "checkpoint")
            trial.history("a run with a checkpoint", checkpoint=path, evaluations=_FIRST_SITTING)
            if trial.history("a resumed run", checkpoint=path) != expected:
                raise AssertionError(
                    f"{name} does not resume: the run goes on differently from a checkpoint. Keep all state in "
                    "attributes of `self`, and tell individuals apart by individual.uid, not by id()."
                )


def check_move(toolbox: Toolbox, *aliases: str, steps: int = 1000, seed: int = 0) -> None:
    """Raise an AssertionError that shows the change, unless each delta of a toolbox's moves is what `evaluate` says.

    Each move, or each of those named, makes `steps` proposals. Half of the time only improvements are kept, so that
    it meets good solutions as well as random ones.
    """
    moves = {name: unwrapped(tool) for name, tool in vars(toolbox).items() if isinstance(unwrapped(tool), Move)}
    if not moves:
        raise OptionError("The toolbox has no move. Add one: toolbox.register(name, deapx.Move(propose, apply)).")

    def value_of(individual: Individual) -> float:
        return float(toolbox.evaluate(individual)[0])

    with global_generators(seed):
        for name in [check_choice("move", alias, moves) for alias in aliases] or moves:
            for step in range(check_count("steps", steps)):
                if step % max(steps // 4, 1) == 0:
                    [solution], greedy = random_individuals(toolbox, 1), step >= steps / 2
                fault, changed = fault_of(moves[name], solution, cloner(toolbox), value_of)
                if fault:
                    raise AssertionError(f"The move {name} {fault}. The solution was {as_text(solution):.300}.")
                if not greedy or (value_of(changed) - value_of(solution)) * solution.fitness.weights[0] >= 0:
                    solution = changed


class _Trial:
    def __init__(self, controller: object, algorithm: Any, problem: Any) -> None:
        self.controller, self.problem = controller, default_registry().create("problem", problem)
        self.algorithm = default_registry().create("algorithm", algorithm)

    def history(self, what: str, sign: int = 1, failing: bool = False, **options: Any) -> tuple[Any, ...]:
        """The operators' columns of the logbook, and the last population."""
        fitness = Minimised if sign > 0 else Maximised
        cost: Callable[[Individual], float]
        if self.problem is None:
            toolbox, cost = _sphere_toolbox(PluginTraits.of(self.controller).named_operators), _sphere
        else:
            toolbox = self.problem.toolbox()
            cost = partial(_cost, toolbox.evaluate, -toolbox.traits.fitness.weights[0])
            toolbox.traits = dataclasses.replace(toolbox.traits, fitness=fitness)
        toolbox.register("population", _population, toolbox.population, fitness)
        toolbox.register("evaluate", _evaluate, cost, sign, failing)
        options = {"evaluations": _EVALUATIONS, "controller": copy.deepcopy(self.controller), **options}
        try:
            result = run(toolbox, self.algorithm, seed=1, **options)
        except Exception as error:
            cause = str(error) if isinstance(error, DeapxError) else f"{type(error).__name__}: {error}"
            raise AssertionError(
                f"{plugin_name(self.controller)} fails in {what} ({self.algorithm}). {cause}"
            ) from error
        rows = [{key: row[key] for key in row if key.startswith(("p_", "uses_"))} for row in result.logbook]
        return rows, list(map(str, result.population))


class _Point(list[float]):
    fitness: Any


def _sphere_toolbox(named: Sequence[str]) -> Toolbox:
    """Operators that differ in how often they succeed, and one for each name that the controller brings."""
    toolbox = base.Toolbox()
    toolbox.register("population", _random_points)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    mutations = [name for name in dict.fromkeys(["mutate", "jump", *named]) if name != "mate" or name in named]
    operators = list(dict.fromkeys(["mate", *mutations]))
    toolbox.traits = Traits(operators=operators, mutations=mutations, parents=dict.fromkeys(mutations, 1))
    for position, name in enumerate(mutations):
        toolbox.register(name, tools.mutGaussian, mu=0, sigma=0.2 + position, indpb=0.5)
    return toolbox


def _random_points(n: int) -> list[_Point]:
    return [_Point(random.uniform(-3, 3) for _ in range(6)) for _ in range(n)]


def _sphere(point: Individual) -> float:
    return float(sum(x * x for x in point))


def _cost(evaluate: Callable[[Individual], Sequence[float]], sign: float, individual: Individual) -> float:
    return sign * evaluate(individual)[0]


def _population(make: Callable[..., list[Individual]], fitness: type, n: int) -> list[Individual]:
    population = make(n=n)
    for individual in population:
        individual.fitness = fitness()
    return population


def _evaluate(cost: Callable[[Individual], float], sign: int, failing: bool, individual: Individual) -> tuple[float]:
    value = cost(individual)
    return (math.nan if failing and value * 1000 % 3 < 1 else sign * value,)

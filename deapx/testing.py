"""Checks for the authors of plugins."""

import copy
import random
import tempfile
from pathlib import Path
from typing import Any

from deap import base, tools

from deapx.encodings.base import Maximised, Minimised, Toolbox
from deapx.errors import DeapxError
from deapx.hookspecs import plugin_name
from deapx.registry import default_registry
from deapx.runner.start import run

_ALGORITHMS = ("generational:population=30", "lahc:history=5,block=30")
_GENERATIONS = 8


def check_controller(controller: Any) -> None:
    """Raise an AssertionError that says what to mend, unless the controller is fit for a fair comparison.

    Under a population and under a hill climber it must give valid probabilities, repeat under one seed, act alike
    when fitness is minimised and maximised, cope with NaN, and resume from a checkpoint. It is copied, not changed.
    """
    controller = default_registry().create("controller", controller)
    name = plugin_name(controller)
    for algorithm in _ALGORITHMS:
        trial = _Trial(controller, algorithm)
        expected = trial.history("a run that minimises")
        for row in expected[0]:
            chances = [row[f"p_{operator}"] for operator in trial.operators]
            if not (min(chances) >= 0 and abs(sum(chances) - 1) < 1e-9):
                raise AssertionError(f"{name} logged the probabilities {chances}, which are no distribution.")
        if trial.history("a second run") != expected:
            raise AssertionError(
                f"{name} is not repeatable: two runs with one seed differ. Draw from the global `random`, keep state "
                "on `self` and not on the class or module, and do not depend on the clock or on id()."
            )
        if trial.history("a run that maximises", sign=-1) != expected:
            raise AssertionError(
                f"{name} acts differently when the same problem is maximised. Use birth.improved or run.cost(), "
                "and not fitness.values, whose direction depends on the weights."
            )
        trial.history("a run in which some fitnesses are NaN", failing=True)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "checkpoint")
            trial.history("a run with a checkpoint", checkpoint=path, generations=_GENERATIONS // 2)
            if trial.history("a resumed run", checkpoint=path) != expected:
                raise AssertionError(
                    f"{name} does not resume: the run goes on differently from a checkpoint. Keep all state in "
                    "attributes of `self`, and tell individuals apart by individual.uid, not by id()."
                )


class _Trial:
    def __init__(self, controller: object, algorithm: str) -> None:
        self.controller, self.algorithm = controller, algorithm
        usual = ["mutate", "mate", "jump"] if algorithm.startswith("generational") else ["mutate", "jump"]
        self.operators = list(dict.fromkeys([*usual, *getattr(controller, "named_operators", ())]))

    def history(self, what: str, sign: int = 1, failing: bool = False, **options: Any) -> tuple[Any, ...]:
        """The operators' columns of the logbook, and the last population."""
        parents = {name: 1 + (name == "mate" and self.operators[1] == "mate") for name in self.operators}
        options.setdefault("generations", _GENERATIONS)
        try:
            result = run(
                _toolbox(parents, sign, failing),
                self.algorithm,
                controller=copy.deepcopy(self.controller),
                operators=parents,
                seed=1,
                **options,
            )
        except Exception as error:
            cause = str(error) if isinstance(error, DeapxError) else f"{type(error).__name__}: {error}"
            raise AssertionError(
                f"{plugin_name(self.controller)} fails in {what} ({self.algorithm}). {cause}"
            ) from error
        rows = [{key: row[key] for key in row if key.startswith(("p_", "uses_"))} for row in result.logbook]
        return rows, list(map(list, result.population))


class _Point(list[float]):
    fitness: Any


def _toolbox(parents: dict[str, int], sign: int, failing: bool) -> Toolbox:
    """The sphere function, with operators that differ in how often they succeed."""
    toolbox = base.Toolbox()
    toolbox.register("individual", _random_point, Minimised if sign > 0 else Maximised)
    toolbox.register("evaluate", _sphere, sign, failing)
    for position, (name, count) in enumerate(parents.items()):
        if count == 2:
            toolbox.register(name, tools.cxUniform, indpb=0.5)
        else:
            toolbox.register(name, tools.mutGaussian, mu=0, sigma=0.2 + position, indpb=0.5)
    return toolbox


def _random_point(fitness: type) -> _Point:
    point = _Point(random.uniform(-3, 3) for _ in range(6))
    point.fitness = fitness()
    return point


def _sphere(sign: int, failing: bool, point: _Point) -> tuple[float]:
    value = sum(x * x for x in point)
    return (float("nan") if failing and int(value * 1000) % 3 == 0 else sign * value,)

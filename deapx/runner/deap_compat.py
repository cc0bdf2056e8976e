"""Drop-in replacements for the loops of `deap.algorithms`."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deapx.core.errors import OptionError, check_count
from deapx.core.protocols import Individual, Toolbox
from deapx.core.randomness import global_generators
from deapx.core.registry import default_registry
from deapx.runner.checkpoint import Checkpoint
from deapx.runner.limits import Limits
from deapx.runner.loop import Loop
from deapx.runner.operators import variations
from deapx.runner.run import Run
from deapx.runner.start import plugin_list


def eaSimple(
    population: list[Individual],
    toolbox: Toolbox,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = __debug__,
    *,
    elite: int = 0,
    plugins: Iterable[object] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> tuple[list[Individual], Any]:
    """DEAP's `eaSimple`, with elites and plugins that watch. Under one seed it gives what DEAP's gives."""
    options = {"cxpb": cxpb, "mutpb": mutpb, "elite": elite}
    rest = ngen, stats, halloffame, verbose, plugins, checkpoint
    return _evolve(population, toolbox, "easimple", options, None, None, *rest)


def eaAdaptive(
    population: list[Individual],
    toolbox: Toolbox,
    controller: Any,
    ngen: int,
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = __debug__,
    *,
    operators: Iterable[str] | Mapping[str, int] | None = None,
    elite: int = 1,
    plugins: Iterable[object] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> tuple[list[Individual], Any]:
    """Like `eaSimple`, but each child comes from one operator, whose probability the controller sets."""
    if isinstance(controller, int | float):
        raise OptionError(
            'A controller takes the place of cxpb and mutpb: eaAdaptive(population, toolbox, "pop", ngen).'
        )
    rest = ngen, stats, halloffame, verbose, plugins, checkpoint
    return _evolve(population, toolbox, "generational", {"elite": elite}, controller, operators, *rest)


def _mu_lambda(name: str, algorithm: str) -> Callable[..., tuple[list[Individual], Any]]:
    def evolve(
        population: list[Individual],
        toolbox: Toolbox,
        mu: int,
        lambda_: int,
        cxpb: float,
        mutpb: float,
        ngen: int,
        stats: Any = None,
        halloffame: Any = None,
        verbose: bool = __debug__,
        *,
        plugins: Iterable[object] = (),
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> tuple[list[Individual], Any]:
        options = {"mu": mu, "children": lambda_, "cxpb": cxpb, "mutpb": mutpb}
        rest = ngen, stats, halloffame, verbose, plugins, checkpoint
        return _evolve(population, toolbox, algorithm, options, None, None, *rest)

    evolve.__name__ = evolve.__qualname__ = name
    return evolve


eaMuPlusLambda = _mu_lambda("eaMuPlusLambda", "mu-plus-lambda")
"""DEAP's, with its arguments and also `plugins` that watch and a `checkpoint`. Under one seed it gives the same."""
eaMuCommaLambda = _mu_lambda("eaMuCommaLambda", "mu-comma-lambda")
"""The same for DEAP's `eaMuCommaLambda`."""


def _evolve(
    population: list[Individual],
    toolbox: Toolbox,
    name: str,
    options: dict[str, Any],
    controller: Any,
    operators: Iterable[str] | Mapping[str, int] | None,
    ngen: int,
    stats: Any,
    halloffame: Any,
    verbose: bool,
    plugins: Iterable[object],
    checkpoint: str | os.PathLike[str] | None,
) -> tuple[list[Individual], Any]:
    if not len(population):
        raise OptionError("The population is empty. Make one first: toolbox.population(n=300).")
    limits = Limits(generations=check_count("ngen", ngen, 0))
    algorithm = default_registry(installed=False).factory("algorithm", name)(population=len(population), **options)
    controller = default_registry().create("controller", controller)
    chosen = variations(toolbox, operators, False, controller)
    with global_generators(None):
        run = Run(toolbox, algorithm, chosen, limits, controller, plugin_list(plugins), population)
        shown = [] if controller is None else [f"p_{operator}" for operator in run.operators]
        run.logbook.header = ["gen", "nevals", *(stats.fields if stats else ()), *shown]
        saved = None if checkpoint is None else Checkpoint(checkpoint, run, stats, halloffame, {"problem": toolbox})
        try:
            Loop(run, stats, halloffame, verbose, saved).drive()
        finally:
            if run.generation or len(run.population) == len(population):
                population[:] = run.population
    return population, run.logbook

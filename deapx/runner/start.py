"""`deapx.run`: from names and options to a run."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any

from deap import base

from deapx.core.errors import OptionError, check_count
from deapx.core.messages import suggestion
from deapx.core.origin import seeded
from deapx.core.protocols import Individual, block_of
from deapx.core.registry import default_registry
from deapx.encodings.base import as_text
from deapx.engine.threads import using_threads
from deapx.runner.checkpoint import Checkpoint, has_former_defaults
from deapx.runner.former_defaults import former_algorithm, former_problem, former_toolbox
from deapx.runner.initial import given_individual
from deapx.runner.limits import Limits
from deapx.runner.logbook import COLUMNS
from deapx.runner.loop import Loop
from deapx.runner.operators import variations
from deapx.runner.result import Result
from deapx.runner.run import Run
from deapx.runner.sampled import SampledRun


def run(
    problem: Any,
    algorithm: Any = "generational",
    *,
    encoding: Any = None,
    selection: Any = None,
    controller: Any = None,
    operators: Iterable[str] | Mapping[str, int] | None = None,
    evaluations: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    plugins: Iterable[object] = (),
    checkpoint: str | os.PathLike[str] | None = None,
    initial: Iterable[str | Individual] = (),
    stats: Any = None,
    halloffame: Any = None,
    verbose: bool = False,
    threads: int | None = None,
    **unknown: object,
) -> Result:
    """Run an algorithm on a problem or on any DEAP toolbox.

    Args:
        problem: A name such as "pagie1", a table's path, a problem object or a toolbox.
        algorithm: A name with options, such as "lahc:history=100", or an object.
        encoding: For a problem: "tree", "ge", "multitree" or an object. By default trees, if the problem allows them.
        selection: How a population picks parents, such as "lexicase". By default the toolbox's `select`.
        controller: What sets the operators' probabilities, which otherwise are the toolbox's own, or equal.
        operators: Aliases in the toolbox, or a dict from each to its number of parents.
        evaluations: The budget, which is never exceeded. It is 25,000 if no limit at all is given.
        generations: How many follow the initial one.
        seconds: No generation begins after this time.
        target: Stop after the generation in which the first objective of the fitness reaches this.
        seed: Makes the run repeatable, and leaves the global generators as they were.
        plugins: Objects with hooks, or "file.py:Name".
        checkpoint: A file to save to, and to resume from if it exists.
        initial: Programs, as text or as individuals, to begin with.
        stats: A `tools.Statistics` for the logbook.
        halloffame: A `tools.HallOfFame` to update.
        verbose: Print each row of the logbook.
        threads: For large tables. By default every core, but one in a worker process.
    """
    for name, value in unknown.items():
        hint = default_registry().home_of(name, value) or suggestion(name, list(inspect.signature(run).parameters)[:-1])
        raise OptionError(f"deapx.run has no argument {name!r}. {hint}")
    limits = Limits(evaluations, generations, seconds, target)
    seed = None if seed is None else check_count("seed", seed, 0)
    threads = None if threads is None else check_count("threads", threads)
    algorithm, controller = _create("algorithm", algorithm), _create("controller", controller)
    if not (hasattr(algorithm, "start") and hasattr(algorithm, "step")):
        raise OptionError(f"algorithm must be a name, or an object with start(run) and step(run), not {algorithm!r}.")
    plugins = plugin_list(plugins)
    initial = [initial] if isinstance(initial, str) else list(initial)
    factory = default_registry().bind("problem", problem, seed=seed or 0)
    encoding, selection = _create("encoding", encoding), _selection(selection, algorithm)
    parts = factory or problem, algorithm, encoding, selection, controller, plugins, initial, stats, halloffame
    with seeded(seed, parts), using_threads(threads):
        problem = problem if factory is None else factory()
        if former := checkpoint is not None and has_former_defaults(checkpoint):
            problem, algorithm = former_problem(problem), former_algorithm(algorithm)
        encoding = _encoding(problem, encoding, algorithm)
        toolbox = problem if encoding is None else problem.toolbox(encoding)
        offered = former_toolbox(toolbox) if former else toolbox
        chosen = variations(offered, operators, block_of(algorithm) is not None, controller)
        starts = [given_individual(toolbox, program) for program in initial]
        kind = SampledRun if getattr(selection, "sample", 1) < 1 else Run
        state = kind(toolbox, algorithm, chosen, limits, controller, plugins, starts, selection)
        state.logbook.header = COLUMNS + [field for field in (stats.fields if stats else ()) if field not in COLUMNS]
        settings = {"problem": problem, "encoding": encoding, "seed": seed, "initial": list(map(as_text, starts))}
        saved = None if checkpoint is None else Checkpoint(checkpoint, state, stats, halloffame, settings)
        return Loop(state, stats, halloffame, verbose, saved).drive()


def plugin_list(plugins: Any) -> list[object]:
    if not isinstance(plugins, Iterable) or isinstance(plugins, str):
        raise OptionError(f"plugins must be a list of objects with hooks: write plugins=[...], not {plugins!r}.")
    return [_create("controller", plugin) if isinstance(plugin, str) else plugin for plugin in plugins]


def _create(kind: str, spec: Any, **defaults: Any) -> Any:
    return None if spec is None else default_registry().create(kind, spec, **defaults)


def _selection(spec: Any, algorithm: Any) -> Any:
    selection = _create("selection", spec)
    if selection is not None and not callable(getattr(selection, "parents", None)):
        raise OptionError(f"selection must be a name, or an object with parents(run), not {selection!r:.80}.")
    if selection is not None and block_of(algorithm):
        raise OptionError("A hill climber has one solution, so there is nothing for a selection to pick from.")
    return selection


def _encoding(problem: Any, spec: Any, algorithm: object) -> Any:
    """None for a toolbox."""
    if isinstance(problem, base.Toolbox):
        if spec is not None:
            raise OptionError("A toolbox already has its individuals and operators: encoding is for problems alone.")
        return None
    if not hasattr(problem, "toolbox"):
        raise OptionError(f"problem must be a name, a problem object or a DEAP toolbox, not {problem!r:.80}.")
    encoding = _create("encoding", spec or getattr(problem, "default_encoding", "tree"))
    defaults = getattr(algorithm, "encoding_defaults", {}).get(type(encoding))
    return encoding.with_defaults(**defaults) if defaults else encoding

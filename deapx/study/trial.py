"""One run of a study, from its packed settings to the record that is stored. This is all that a worker does."""

import copy
import functools
import importlib.metadata
import math
import platform
import traceback
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

import deapx
from deapx.errors import DataError, is_interrupt
from deapx.fingerprint import describe, digest
from deapx.registry import default_registry
from deapx.study.plan import NamedProblem, before_run, build
from deapx.study.shipping import unpacked

Record = dict[str, Any]

CURVE_POINTS = 101


def perform(package: bytes, seed: int) -> Record:
    """The record of a run. If the run raises, the record says so."""
    try:
        with before_run(seed), _thread_pools().limit(limits=1), unpacked(package) as (problem, arguments):
            history = _History()
            plugins = [*arguments.pop("plugins", ()), history]
            problem = _built(problem, seed)
            if "seconds" in arguments and hasattr(problem, "toolbox"):
                # A process's first run loads the kernels, which must not come out of one method's time.
                encoding = copy.deepcopy(arguments.get("encoding"))
                deapx.run(problem, "generational:population=10", encoding=encoding, generations=1, threads=1)
            result = deapx.run(problem, **arguments, plugins=plugins, seed=seed, threads=1)
            return {"seed": seed, **_outcome(result, history), "versions": _versions()}
    except (Exception, SystemExit) as error:
        if is_interrupt(error):
            raise KeyboardInterrupt from None
        return failure(seed, error)


def failure(seed: int, error: BaseException) -> Record:
    return {
        "seed": seed,
        "error": f"{type(error).__name__}: {error}",
        "traceback": "".join(traceback.format_exception(error)),
        "versions": _versions(),
    }


class _History:
    """Keeps the best individual of evenly spaced generations. Scoring them waits until the clock has stopped."""

    reads_births = False
    checkpointed = False

    def __init__(self) -> None:
        self.bests: dict[int, Any] = {}
        self.stride = 1

    @deapx.hookimpl
    def deapx_after_generation(self, run: Any) -> None:
        self.toolbox = run.toolbox
        if run.generation % self.stride == 0:
            self.bests[run.generation] = run.best
        if len(self.bests) > CURVE_POINTS:
            self.stride *= 2
            self.bests = {generation: best for generation, best in self.bests.items() if generation % self.stride == 0}


def _outcome(result: Any, history: _History) -> Record:
    rows = list(result.logbook)
    last = len(rows) - 1
    points = [index for index, row in enumerate(rows[:last]) if row["gen"] in history.bests] + [last]

    scores, previous = [], None
    for index in points[:-1]:
        best = history.bests[rows[index]["gen"]]
        if best is not previous:
            model = None if result.model is None else history.toolbox.model(best)
            score = (rows[index]["best"], None) if model is None else (model.train, model.test)
        scores.append(score)
        previous = best
    scores.append((result.train, result.test))

    operators, chances = {}, {}
    for name in result.operators:
        column = np.array([row.get(f"p_{name}", math.nan) for row in rows], dtype=float)
        chances[name] = [_number(span.mean()) for span in np.split(column, np.add(points[:-1], 1).astype(int))]
        operators[name] = {
            "probability": _number(column[1:].mean()) if last else None,  # the initial generation breeds nothing
            "uses": int(sum(row.get(f"uses_{name}", 0) for row in rows)),
            "successes": int(sum(row.get(f"successes_{name}", 0) for row in rows)),
        }
    return {
        "metric": str(result.metric),
        "maximise": bool(result.maximise),
        "train": _number(result.train),
        "test": _number(result.test),
        "size": _number(result.size),
        "seconds": result.seconds,
        "evaluations": int(result.evaluations),
        "stop_reason": str(result.stop_reason),
        "formula": str(result.formula),
        "baselines": {name: {part: _number(pair[part]) for part in pair} for name, pair in result.baselines.items()},
        "operators": operators,
        "curves": {
            "evaluations": [int(rows[index]["evaluations"]) for index in points],
            "train": [_number(train) for train, _ in scores],
            "test": [_number(test) for _, test in scores],
            "size": [_number(rows[index]["size"]) for index in points],
            "probabilities": chances,
        },
    }


def _number(value: Any) -> float | str | None:
    """JSON has no infinity or NaN, so they are written as the text that `float` reads."""
    if value is None:
        return None
    return float(value) if math.isfinite(value) else str(float(value))


def _built(problem: Any, seed: int) -> Any:
    if isinstance(problem, NamedProblem):
        _verify(problem)
        return _named(problem, seed)
    return build(problem, seed) if callable(problem) else problem


@functools.lru_cache(maxsize=2)  # the methods of one problem and seed follow each other
def _named(problem: NamedProblem, seed: int) -> Any:
    return default_registry().create("problem", problem.spec, seed=seed)


@functools.cache
def _verify(problem: NamedProblem) -> None:
    if digest(describe(_named(problem, 0))) != problem.fingerprint:
        raise DataError(f"This worker has other data or code for {problem.spec!r} than the study began with.")


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which can be limited only once it is loaded)

    return ThreadpoolController()


@functools.cache
def _versions() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in ("deapx", "deap", "numpy", "numba", "scipy")}
    return {"python": platform.python_version(), **packages}

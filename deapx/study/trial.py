"""One run of a study, from its packed settings to the record that is stored. This is all that a worker does."""

import copy
import functools
import importlib.metadata
import platform
import traceback
from typing import Any

from threadpoolctl import ThreadpoolController

import deapx
from deapx.core.errors import DataError, is_interrupt
from deapx.core.registry import default_registry
from deapx.fingerprint import describe, digest
from deapx.persistence.serialization import unpacked
from deapx.study.plan import NamedProblem, before_run, build
from deapx.study.record import History, Record, outcome


def perform(package: bytes, seed: int) -> Record:
    """The record of a run. If the run raises, the record says so."""
    try:
        with before_run(seed), _thread_pools().limit(limits=1), unpacked(package) as (problem, arguments):
            history = History()
            plugins = [*arguments.pop("plugins", ()), history]
            problem = _built(problem, seed)
            if "seconds" in arguments and hasattr(problem, "toolbox"):
                # A process's first run loads the kernels, which must not come out of one method's time.
                encoding = copy.deepcopy(arguments.get("encoding"))
                deapx.run(problem, "generational:population=10", encoding=encoding, generations=1, threads=1)
            result = deapx.run(problem, **arguments, plugins=plugins, seed=seed, threads=1)
            return {"seed": seed, **outcome(result, history), "versions": _versions()}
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

"""One run of a study, from its packed settings to the record that is stored. This is all that a worker does."""

import copy
import functools
import importlib.metadata
import platform
import time
import traceback
from dataclasses import dataclass
from typing import Any, ClassVar

from threadpoolctl import ThreadpoolController

import deapx
from deapx.core.errors import is_interrupt
from deapx.persistence.serialization import unpacked
from deapx.study.problems import ProblemFactory, before_run, problem_for
from deapx.study.record import History, Record, outcome


def perform(package: bytes, seed: int, until: int | None = None) -> Record:
    """The record of a run, or of its first `until` evaluations. If the run raises, the record says so."""
    try:
        with before_run(seed), _thread_pools().limit(limits=1), unpacked(package, seed) as (problem, arguments):
            history, clock = History(), _Clock(until)
            plugins = [*arguments.pop("plugins", ()), history, clock]
            if isinstance(problem, ProblemFactory):
                problem = problem_for(package, problem, seed)
            if "seconds" in arguments and until is not None:
                arguments["seconds"] *= 1000  # a replay gets as far on a busier machine
            elif "seconds" in arguments and hasattr(problem, "toolbox"):
                # A process's first run loads the kernels, which must not come out of one method's time.
                encoding = copy.deepcopy(arguments.get("encoding"))
                deapx.run(problem, "generational:population=10", encoding=encoding, generations=1, threads=1)
            result = deapx.run(problem, **arguments, plugins=plugins, seed=seed, threads=1)
            return {"seed": seed, **outcome(result, history), "cpu_seconds": clock.seconds, "versions": _versions()}
    except (Exception, SystemExit) as error:
        if is_interrupt(error):
            raise KeyboardInterrupt from None
        return failure(seed, error)


def failure(seed: int, error: BaseException) -> Record:
    texts = {"error": f"{type(error).__name__}: {error}", "traceback": "".join(traceback.format_exception(error))}
    encodable = {name: text.encode(errors="replace").decode() for name, text in texts.items()}
    return {"seed": seed, **encodable, "versions": _versions()}


@dataclass
class _Clock:
    """Takes a run's CPU time, and ends a replay."""

    until: int | None
    seconds: float = 0.0
    reads_births: ClassVar[bool] = False

    @deapx.hookimpl
    def deapx_run_start(self) -> None:
        self.began = time.process_time()

    @deapx.hookimpl
    def deapx_after_generation(self, run: Any) -> None:
        if self.until is not None and run.evaluations >= self.until:
            run.stop()

    @deapx.hookimpl
    def deapx_run_end(self) -> None:
        self.seconds = time.process_time() - self.began


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which can be limited only once it is loaded)

    return ThreadpoolController()


@functools.cache
def _versions() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in ("deapx", "deap", "numpy", "numba", "scipy")}
    return {"python": platform.python_version(), **packages}

"""Drives an algorithm, generation by generation."""

import contextlib
import gc
import random
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from deapx.runner.limits import BudgetSpent
from deapx.runner.logbook import record_generation
from deapx.runner.result import Result
from deapx.runner.state import Run

if TYPE_CHECKING:
    from deapx.runner.checkpoint import Checkpoint

_TURN = threading.RLock()
_YOUNG_OBJECTS = 50_000


class Algorithm(Protocol):
    """Advances a run by a generation at a time. It keeps its state in attributes, where a checkpoint finds it.

    Two attributes are optional. `block`, the steps in a generation, says that it has one solution and so needs
    mutations. `encoding_defaults` maps an encoding's class to defaults for its options.
    """

    def start(self, run: Run) -> None:
        """Set `run.population` to the initial generation."""

    def step(self, run: Run) -> None:
        """Set `run.population` to the next generation."""


@contextlib.contextmanager
def exclusive(seed: int | None) -> Iterator[None]:
    """Take a turn with the global generators. With a seed, seed them and afterwards put the caller's states back."""
    with _TURN:
        python, numpy, thresholds = random.getstate(), np.random.get_state(), gc.get_threshold()
        if seed is not None:
            random.seed(seed)
            np.random.seed(random.Random(f"numpy {seed}").getrandbits(32))
        if 0 < thresholds[0] < _YOUNG_OBJECTS:
            # By default the collector would go through each generation's nodes several times, to find no cycle.
            gc.set_threshold(_YOUNG_OBJECTS, *thresholds[1:])
        try:
            yield
        finally:
            gc.set_threshold(*thresholds)
            if seed is not None:
                random.setstate(python)
                np.random.set_state(numpy)


def drive(run: Run, algorithm: Algorithm, stats: Any, verbose: bool, checkpoint: "Checkpoint | None" = None) -> Result:
    """Run to the end. Whatever is raised on the way carries `result`: the run so far, or None if it had no best."""
    try:
        run.hooks.deapx_run_start(run=run)
        if not (checkpoint and checkpoint.resume()):
            _generation(run, algorithm, stats, verbose, checkpoint)
        while not (reason := run.stop_reason or run.limits.reached(run)):
            run.generation += 1
            _generation(run, algorithm, stats, verbose, checkpoint)
        run.stop(reason)
    except BaseException as error:
        run.stop_reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
        error.__dict__["result"] = None
        with contextlib.suppress(Exception):  # a second error must not hide the first
            error.__dict__["result"] = Result(run) if run.best is not None else None
        raise
    finally:
        try:
            if checkpoint:
                checkpoint.write()
        finally:
            run.hooks.deapx_run_end(run=run)
    return Result(run)


def _generation(run: Run, algorithm: Algorithm, stats: Any, verbose: bool, checkpoint: "Checkpoint | None") -> None:
    run.new_generation()
    before, whole = run.population, False
    try:
        (algorithm.step if run.generation else algorithm.start)(run)
        run.evaluate(run.population)
        whole = True
    except BudgetSpent:
        run.stop_reason = "evaluations"
    finally:
        if not whole:
            run.population = before or [individual for individual in run.population if individual.fitness.valid]
    record_generation(run, stats)
    run.columns = {}
    if whole:
        run.hooks.deapx_after_generation(run=run)
        if run.odds.edited:
            run.probabilities = run.odds.shown
    if verbose:
        print(run.logbook.stream)
    if whole and checkpoint:
        checkpoint.keep()

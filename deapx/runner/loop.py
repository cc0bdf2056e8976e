"""Drives an algorithm, generation by generation."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any, Protocol

from deapx.core.errors import PluginError, is_interrupt
from deapx.runner.checkpoint import Checkpoint
from deapx.runner.limits import BudgetSpent
from deapx.runner.logbook import record_generation
from deapx.runner.result import Result
from deapx.runner.state import Run


class Algorithm(Protocol):
    """Advances a run by a generation at a time. It keeps its state in attributes, where a checkpoint finds it.

    Two attributes are optional. `block`, the steps in a generation, says that it has one solution and so needs
    mutations. `encoding_defaults` maps an encoding's class to defaults for its options.
    """

    def start(self, run: Run) -> None:
        """Set `run.population` to the initial generation."""

    def step(self, run: Run) -> None:
        """Set `run.population` to the next generation."""


def drive(
    run: Run,
    algorithm: Algorithm,
    stats: Any,
    verbose: bool,
    path: str | os.PathLike[str] | None,
    settings: dict[str, Any],
) -> Result:
    """Run to the end. Whatever is raised on the way carries `result`: the run so far, or None if it had no best.

    `path` is that of the checkpoint, which only a run with the same `settings` may resume.
    """
    checkpoint = None if path is None else Checkpoint(path, run, algorithm, stats, settings)
    try:
        run.hooks.deapx_run_start(run=run)
        if not (checkpoint and checkpoint.resume()):
            _generation(run, algorithm, stats, verbose, checkpoint)
        while not (reason := run.stop_reason or run.limits.reached(run)):
            run.generation += 1
            _generation(run, algorithm, stats, verbose, checkpoint)
        run.stop(reason)
    except BaseException as caught:
        wrapped = isinstance(caught, Exception) and is_interrupt(caught)
        error = KeyboardInterrupt() if wrapped else caught
        run.stop_reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
        error.__dict__["result"] = None
        with contextlib.suppress(Exception):  # a second error must not hide the first
            error.__dict__["result"] = Result(run) if run.best is not None else None
        if wrapped:
            raise error from None
        raise
    finally:
        try:
            if checkpoint:
                checkpoint.write()
        finally:
            run.hooks.deapx_run_end(run=run)
    return Result(run)


def _generation(run: Run, algorithm: Algorithm, stats: Any, verbose: bool, checkpoint: Checkpoint | None) -> None:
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
            run.abandon_generation(before)
    record_generation(run, stats)
    run.columns = {}
    if whole:
        if any(isinstance(answer, Mapping) for answer in run.hooks.deapx_after_generation(run=run)):
            raise PluginError(
                "deapx_after_generation returned weights, to no effect. Assign them to run.probabilities."
            )
        run.adopt_edits()
    if verbose:
        print(run.logbook.stream)
    if whole and checkpoint:
        checkpoint.keep()

"""Drives an algorithm, generation by generation."""

import contextlib
import gc
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from deapx.core.errors import PluginError, is_interrupt
from deapx.core.protocols import block_of, traits_of
from deapx.core.randomness import setting
from deapx.core.run import CURRENT
from deapx.runner.checkpoint import Checkpoint
from deapx.runner.deltas import verified
from deapx.runner.limits import BudgetSpent
from deapx.runner.logbook import record_generation, update_archive, update_front
from deapx.runner.result import Result
from deapx.runner.run import Run

_YOUNG_OBJECTS = 50_000


@dataclass
class Loop:
    """What only the runner needs of a run."""

    run: Run
    stats: Any = None
    halloffame: Any = None
    verbose: bool = False
    checkpoint: Checkpoint | None = None

    def drive(self) -> Result:
        """Run to the end. Whatever is raised on the way carries `result`: the run so far, or None if it had no best."""
        run = self.run
        if self.halloffame is not None or traits_of(run.toolbox).archive:
            run._keep_newcomers()
        with setting(CURRENT, run), _rare_collections():
            try:
                self._generations()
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
                self._end()
        return Result(run)

    def _generations(self) -> None:
        run = self.run
        run._hooks.deapx_run_start(run=run)
        whole = bool(self.checkpoint and self.checkpoint.resume()) or self._generation()
        while not (reason := run.stop_reason or run.limits.reached(run)):
            run.generation += 1
            whole = self._generation()
        if whole and self.checkpoint:
            self.checkpoint.keep(last=True)
        if block_of(run.algorithm) and run.key == run.cost and any(each.move for each in run._variations):
            run.best = verified(run, run.best)
        run.stop(reason)

    def _generation(self) -> bool:
        """Whether it was a whole one."""
        run = self.run
        run._new_generation()
        before, whole = run.population, False
        try:
            (run.algorithm.step if run.generation else run.algorithm.start)(run)
            run.evaluate(run.population)
            whole = True
        except BudgetSpent:
            run.stop_reason = "evaluations"
        finally:
            if not whole:  # the initial generation keeps what it has evaluated
                run._take_waiting()
                run.population = before or [individual for individual in run.population if individual.fitness.valid]
        newcomers = run._end_generation()
        record_generation(run, self.stats)
        if self.halloffame is not None and newcomers:
            self.halloffame.update(newcomers)
        if run._front is not None:
            update_front(run, newcomers)
        if newcomers and traits_of(run.toolbox).archive:
            update_archive(run, newcomers)
        if whole:
            answers = run._hooks.deapx_after_generation(run=run)
            if isinstance(answers, list) and any(isinstance(answer, Mapping) for answer in answers):
                raise PluginError(
                    "deapx_after_generation returned weights, to no effect. Assign them to run.probabilities."
                )
            run._adopt_edits()
        if self.verbose:
            print(run.logbook.stream)
        if whole and self.checkpoint:
            self.checkpoint.keep()
        return whole

    def _end(self) -> None:
        try:
            if self.checkpoint:
                self.checkpoint.write()
        finally:
            self.run._hooks.deapx_run_end(run=self.run)
        if self.checkpoint:
            self.checkpoint.close()


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """By default the garbage collector would go through each generation's nodes several times, to find no cycle."""
    thresholds = gc.get_threshold()
    if raised := 0 < thresholds[0] < _YOUNG_OBJECTS:
        gc.set_threshold(_YOUNG_OBJECTS, *thresholds[1:])
    try:
        yield
    finally:
        if raised:
            gc.set_threshold(*thresholds)

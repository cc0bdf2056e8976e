"""The progress bar of `deapx run`."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from deapx.hookspecs import hookimpl
from deapx.runner.state import Run


class ProgressBar:
    reads_births = False
    checkpointed = False

    def __init__(self) -> None:
        columns = BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
        self.progress = Progress(*columns, console=Console(stderr=True), transient=True)
        self.task = self.progress.add_task("", total=None)

    @hookimpl
    def deapx_run_start(self) -> None:
        self.progress.start()

    @hookimpl
    def deapx_after_generation(self, run: Run) -> None:
        limits = run.limits
        spans = (run.evaluations, limits.budget), (run.generation, limits.generations), (run.seconds, limits.seconds)
        share = max(done / most for done, most in spans if most)
        text = f"generation {run.generation}, {run.evaluations:,} evaluations, best {run.best.fitness.values[0]:.5g}"
        self.progress.update(self.task, description=text, completed=share, total=1 if share else None)

    @hookimpl
    def deapx_run_end(self) -> None:
        self.progress.stop()

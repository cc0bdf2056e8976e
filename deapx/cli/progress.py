"""The progress bar of `deapx run`."""

from tqdm import tqdm

from deapx.core.hookspecs import hookimpl
from deapx.runner.run import Run


class ProgressBar:
    reads_births = False
    checkpointed = False

    @hookimpl
    def deapx_run_start(self) -> None:
        self.bar = tqdm(total=1, bar_format="{bar:30} {remaining} left, {desc}", miniters=0, leave=False)

    @hookimpl
    def deapx_after_generation(self, run: Run) -> None:
        limits = run.limits
        spans = (run.evaluations, limits.budget), (run.generation, limits.generations), (run.seconds, limits.seconds)
        share = max((done / most for done, most in spans if most), default=0)
        best = run.best.fitness.values[0]
        text = f"generation {run.generation}, {run.evaluations:,} evaluations, best {best:.5g}"
        self.bar.set_description_str(text, refresh=not run.generation)
        self.bar.update(min(share, 1) - self.bar.n)

    @hookimpl
    def deapx_run_end(self) -> None:
        self.bar.close()

"""When the default search stops."""

import math

from deapx.core.hookspecs import hookimpl
from deapx.estimators.search import FormulaSearch
from deapx.runner.breeding import Run


class Patience:
    """The default budget, if `limited`. More rows support a longer formula, and so get more steps.

    A run ends early once an exact law has stopped getting shorter. It goes on for four times as long while clean data
    have only a long approximation, since a law may yet be found.
    """

    reads_births = False

    def __init__(self, search: FormulaSearch, limited: bool) -> None:
        self.error, rows = search.error, search.sample.rows
        self.steps = min(1500, 200 + 0.6 * rows) * min(self.error.outputs, 3) if limited else math.inf
        self.record, self.since = math.inf, 0

    @hookimpl
    def deapx_after_generation(self, run: Run) -> None:
        if run.cost(run.best) < self.record - 1:
            self.record, self.since = run.cost(run.best), run.evaluations
        if (fit := self.error.readout(tuple(run.best))) is None:
            return
        long = fit.size > 25 and len(fit.residuals) == 1  # classes follow no law that could be found
        if fit.error < (1e-20 if long else 1e-9) and run.evaluations - self.since >= (200 if long else 100):
            run.stop("exact")
        elif run.evaluations >= self.steps * (4 if long and fit.error < 1e-3 else 1) and run.generation >= 5:
            run.stop("evaluations")

"""When the default search stops."""

import math

from deapx.core.hookspecs import hookimpl
from deapx.core.run import RunState
from deapx.engine.scorer import unwrapped

MANY_TERMS = 40  # beyond which a step takes so long that there are fewer


class EarlyStopping:
    """The default budget, if `limited`. More rows support a longer formula, and so get more steps.

    A run ends early once an exact law has stopped getting shorter. It goes on for four times as long while clean data
    have only a long approximation, since a law may yet be found.
    """

    reads_births = False

    def __init__(self, limited: bool) -> None:
        self.limited, self.record, self.since = limited, math.inf, 0

    @hookimpl
    def deapx_after_generation(self, run: RunState) -> None:
        loss = unwrapped(run.toolbox.evaluate).objective.loss
        steps = min(1500, 200 + 0.6 * loss.sample.rows) * min(loss.outputs, 3) if self.limited else math.inf
        if run.cost(run.best) < self.record - 1:
            self.record, self.since = run.cost(run.best), run.evaluations
        if (fit := loss.fit(tuple(run.best))) is None:
            return
        long = fit.size > 25 and len(fit.residuals) == 1  # classes follow no law that could be found
        idle = run.evaluations - self.since
        steps *= min(1, (MANY_TERMS / len(fit.basis)) ** 2)
        if (loss.is_exact(fit) or (fit.error < 1e-9 and not long)) and idle >= (200 if long else 100):
            run.stop("exact")
        elif (
            run.evaluations >= steps * (4 if long and fit.error < 1e-3 and not loss.is_lawful(fit) else 1)
            and run.generation >= 5
        ) or (self.limited and loss.is_lawful(fit) and fit.error > 1e-5 and idle >= 600):
            run.stop("evaluations")

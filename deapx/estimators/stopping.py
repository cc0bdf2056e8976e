"""When the default search stops."""

import math

from deapx.core.hookspecs import hookimpl
from deapx.core.run import RunState
from deapx.engine.scorer import unwrapped

LONGEST = 2600
MANY_TERMS, MANY_CLASSES = 40, 20  # beyond which a step takes so long that there are fewer


class EarlyStopping:
    """The default budget, if `limited`. More rows support a longer formula, and so get more steps.

    A run ends early once an exact law has stopped getting shorter, or a noisy one better. It goes on for longer while
    clean data have only a long approximation, since a law may yet be found.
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
        steps *= min(1, (MANY_TERMS / len(fit.basis)) ** 2) * min(1, MANY_CLASSES / loss.outputs)
        if loss.is_lawful(fit) and fit.error > 1e-5 and self.limited and idle >= 350:
            steps = 0
        elif long and fit.error < 1e-3 and not loss.is_lawful(fit):
            steps = max(steps, min(4 * steps, LONGEST))
        if (loss.is_exact(fit) or (fit.error < 1e-9 and not long)) and idle >= (200 if long else 100):
            run.stop("exact")
        elif run.evaluations >= steps and run.generation >= 5:
            run.stop("evaluations")

"""What the operators that look at the data share."""

import math

from deapx.core.errors import OptionError
from deapx.core.run import current_run
from deapx.encodings.tree.operators import TreeOperator
from deapx.engine.scorer import Objective, bare_scorer
from deapx.symbolic.constants import ConstantFitter


def fitter_of(objective: object) -> ConstantFitter | None:
    """None unless it scores how near a program's output comes to a target."""
    fitter = getattr(objective, "constant_fitter", None)
    return fitter if isinstance(fitter, ConstantFitter) else None


class FittedOperator(TreeOperator):
    """Runs programs on the training rows, and charges each of them to the run's budget.

    A problem sets `objective`. In a toolbox of your own it is that of the run's `evaluate`, a `deapx.Evaluator`.
    """

    objective: Objective | None = None

    def fitter(self) -> ConstantFitter:
        objective = self.objective
        if objective is None and (run := current_run()) and (scorer := bare_scorer(run.toolbox.evaluate)):
            objective = scorer.objective
        if (fitter := fitter_of(objective)) is None:
            raise OptionError(
                "fit_constants and guided_insert need a squared error to lower: that of a regression, of two classes "
                "with one tree, or of a run whose `evaluate` is a deapx.Evaluator. Elsewhere, use nudge and insert."
            )
        return fitter

    def spare_evaluations(self) -> float:
        return math.inf if (run := current_run()) is None else run.spare_evaluations

    def charge(self, evaluations: int) -> None:
        if run := current_run():
            run.charge(evaluations)

    def give_up(self) -> None:
        """For work that the budget cannot pay for. The run ends here, so up to here it is the same for any budget."""
        self.charge(int(self.spare_evaluations()))

from dataclasses import dataclass

import deapx


@dataclass(kw_only=True)
class Thompson:
    """Thompson sampling: the operator with the highest draw from its Beta posterior. Old evidence fades each birth."""

    discount: float = 0.99

    def __post_init__(self) -> None:
        deapx.check_probability("discount", self.discount)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.successes, self.failures = dict.fromkeys(run.operators, 0.0), dict.fromkeys(run.operators, 0.0)

    @deapx.hookimpl
    def deapx_choose_operator(self, run: deapx.Run, parent: object) -> str:
        draw = run.random.betavariate
        return max(run.operators, key=lambda name: draw(1 + self.successes[name], 1 + self.failures[name]))

    @deapx.hookimpl
    def deapx_after_offspring(self, run: deapx.Run, birth: deapx.Birth) -> None:
        for name in run.operators:
            self.successes[name] *= self.discount
            self.failures[name] *= self.discount
        (self.successes if birth.improved else self.failures)[birth.operator] += 1

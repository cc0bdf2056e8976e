from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(kw_only=True)
class OneFifth:
    """Rechenberg's one-fifth rule, for a mutation that is registered with its step size as a keyword.

    After a generation in which more than a fifth of the `operator`'s children were successes, its `parameter` is
    multiplied by `factor`. If they were fewer, it is divided by it.
    """

    operator: str = "mutate"
    parameter: str = "sigma"
    factor: float = 1.5

    def __post_init__(self) -> None:
        deapx.check_number("factor", self.factor, 1)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        mutation = getattr(run.toolbox, deapx.check_choice("operator", self.operator, run.operators))
        given = getattr(mutation, "keywords", {}).get(self.parameter)
        self.value = deapx.check_number(f"The keyword {self.parameter} of toolbox.{self.operator}", given, 0)

        # The value is kept on the plugin, since a checkpoint stores plugins and not the toolbox.
        def controlled(*parents: Any) -> Any:
            return mutation(*parents, **{self.parameter: self.value})

        setattr(run.toolbox, self.operator, controlled)
        self.put_back = lambda: setattr(run.toolbox, self.operator, mutation)

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        run.log(**{self.parameter: self.value})
        row = run.logbook[-1]
        surplus = 5 * row[f"successes_{self.operator}"] - row[f"uses_{self.operator}"]
        if surplus:
            self.value *= self.factor if surplus > 0 else 1 / self.factor

    @deapx.hookimpl
    def deapx_run_end(self) -> None:
        if put_back := vars(self).pop("put_back", None):  # the run may have failed at its start
            put_back()

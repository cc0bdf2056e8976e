import deapx


class Fixed:
    """FIXED: the given weights for the whole run, or equal ones. An operator that is left out gets none."""

    reads_births = False

    def __init__(self, **weights: float) -> None:
        self.weights = {name: deapx.check_number(f"The weight of {name}", weights[name], 0) for name in weights}

    @property
    def named_operators(self) -> list[str]:
        """These join a run's operators unless it lists its own."""
        return list(self.weights)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        run.probabilities = self.weights or dict.fromkeys(run.operators, 1.0)

    def __repr__(self) -> str:
        return f"Fixed({', '.join(f'{name}={weight:g}' for name, weight in self.weights.items())})"

from dataclasses import dataclass
from typing import ClassVar

import deapx


@dataclass
class Rand:
    """RAND: before each generation, a uniform random weight for each operator."""

    reads_births: ClassVar[bool] = False

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        run.probabilities = {name: 1 - run.random.random() for name in run.operators}

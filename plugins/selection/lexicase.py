from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(kw_only=True)
class Lexicase:
    """Lexicase (Helmuth, Spector and Matheson 2015): in a random order of the cases, only the best on each stay in.

    Within `epsilon` of the best counts as the best. By default that is 0 if all errors are whole numbers, and
    otherwise each case's median absolute deviation in the population (semi-dynamic, La Cava et al. 2019).
    With `sample`, each generation is evaluated on that share of the cases alone.
    """

    epsilon: float | str = "auto"
    sample: float = 1.0

    def __post_init__(self) -> None:
        if self.epsilon != "auto":
            deapx.check_number("epsilon", self.epsilon, 0)
        if not deapx.check_probability("sample", self.sample):
            raise deapx.OptionError("sample is the share of the cases that each generation sees, so it cannot be 0.")

    def parents(self, run: deapx.Run) -> Iterator[Any]:
        epsilon = None if self.epsilon == "auto" else float(self.epsilon)
        return map(run.population.__getitem__, deapx.lexicase_winners(run.case_errors(), epsilon))

"""A fitness that comes with its errors on each case."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class Cases(tuple[float, ...]):
    """What an `evaluate` returns in place of a plain tuple, so that lexicase selection can see each case.

    The fitness is the sum of the errors, unless you give another. Where it is maximised, they are scores.
    For down-sampling, `evaluate` takes `cases=None`: a list of the positions to evaluate on, or None for all.
    """

    errors: NDArray[np.float64]

    def __new__(cls, errors: Iterable[float], fitness: float | tuple[float, ...] | None = None) -> Self:
        each = np.fromiter(errors, float)
        values: Any = float(each.sum()) if fitness is None else fitness
        made = super().__new__(cls, values if isinstance(values, tuple) else (values,))
        made.errors = each
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.errors, tuple(self))

"""Linear least squares."""

from collections.abc import Iterable, Sequence

import numpy as np

from deapx.engine import kernels
from deapx.engine.table import Floats


class LinearFit:
    """The best combination of `rows` for each of `targets`. Both come multiplied by the roots of any weights.

    Attributes:
        coefficients: A row for each of `rows`, a column for each target. A row that earlier ones explain gets 0.
        residuals: For each target. `error` is the sum of all their squares.
        basis: Orthonormal, and equal to `inverse @ rows`. So `inverse.T @ inverse` is the coefficients' covariance.
        novelty: The least share of a row's length that lies outside the span of those before it.
    """

    def __init__(self, rows: Iterable[Floats], targets: Floats | Sequence[Floats]) -> None:
        work = np.array([*rows, *targets], np.float64)
        size = len(work) - len(targets)
        factor = np.zeros((len(work) + size, size))
        self.novelty: float = kernels.gram_schmidt.solve(work, factor)
        self.basis, self.residuals = work[:size], work[size:]
        self.coefficients, self.inverse = factor[size : len(work)].T, factor[len(work) :]
        self.error = float(np.vdot(self.residuals, self.residuals))

    def worth(self) -> Floats:
        """How much the error would grow without each row."""
        return np.asarray(np.square(self.coefficients).sum(axis=1) / np.square(self.inverse).sum(axis=0))

"""Linear least squares."""

from collections.abc import Iterable, Iterator, Sequence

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


def forward_selection(rows: Floats, targets: Floats) -> Iterator[tuple[int, float]]:
    """Of rows of length 1 or 0, each time the one that explains most of what is left, and the error after it."""
    residuals, novelty = targets.copy(), np.einsum("ij,ij->i", rows, rows)
    basis, total = np.empty((0, rows.shape[1])), np.vdot(targets, targets)
    while len(basis) < len(rows):
        gains = np.square(rows @ residuals.T).sum(axis=1) / np.maximum(novelty, 1e-10) * (novelty > 1e-10)
        if not gains[best := int(gains.argmax())] > 1e-22 * total:
            return
        fresh = rows[best] - basis @ rows[best] @ basis
        fresh -= basis @ fresh @ basis
        fresh /= np.linalg.norm(fresh)
        basis = np.vstack([basis, fresh])
        residuals -= np.outer(residuals @ fresh, fresh)
        novelty -= np.square(rows @ fresh)
        yield best, float(np.vdot(residuals, residuals))

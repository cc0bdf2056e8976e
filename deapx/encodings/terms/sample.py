"""The rows that a search learns from, and the made-up rows on which it must stay sane."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deapx.engine.stack import Foreign
from deapx.engine.table import Floats, Table
from deapx.symbolic.linear import LinearFit

MAX_ROWS = 2000
PROBES, PUSHED, BETWEEN = 192, 64, 64
MAX_REPEATS = 10
MANY_DECADES, RELATIVE_SCATTER = 1e3, 0.4


class Sample:
    """Up to about `most` distinct rows. `targets` has a row for each output and a column for each row of `X`.

    Equal rows are merged and the rest sorted, so that neither the order of rows, nor whether a row is repeated or
    weighted, changes a model. `box`, `near` and `far` hold all rows, those left out too. `shares` are the
    rows' true weights. In `weights`, a rare class keeps the larger share that it was drawn with.
    """

    def __init__(
        self, X: Floats, targets: Floats, weights: Floats, foreign: Sequence[Foreign], seed: int, most: int
    ) -> None:
        rng = np.random.default_rng(seed)
        low, high = X.min(axis=0), X.max(axis=0)
        counts = repeats(weights)
        kept, standing = (np.arange(len(X)), np.ones(len(X))) if len(X) <= most else _draw(targets, weights, most, rng)
        rows, group = np.unique(np.column_stack([X[kept], targets.T[kept]]), axis=0, return_inverse=True)
        self.X, self.targets = rows[:, : X.shape[1]], np.ascontiguousarray(rows[:, X.shape[1] :].T)
        self.counts = np.bincount(group.ravel(), counts[kept])
        self.seen = float(self.counts.sum())
        merged, drawn = (np.bincount(group.ravel(), weights[kept] * each) for each in (standing, 1))
        self.shares = merged / merged.sum()
        self.weights = self.shares if len(targets) == 1 else drawn / drawn.sum()
        self.root_weights = np.sqrt(self.weights)
        self.rows, self.columns = self.X.shape
        self.levels = 1 + (np.diff(np.sort(self.X, axis=0), axis=0) != 0).sum(axis=0)
        self.box = list(zip(low.tolist(), high.tolist(), strict=True))
        self.near = list(map(tuple, _widened(low, high, 0.05).T.tolist()))
        self.far = list(map(tuple, self._far(low, high).T.tolist()))
        self.foreign, self.table = foreign, Table(self.X, None, self.weights, True, foreign)
        self.probed = Table(np.vstack([self.X, self._probes(low, high, rng), self._between(rng)]), foreign=foreign)

    def _far(self, low: Floats, high: Floats) -> Floats:
        """Two ranges beyond the rows, and past zero for a measurement that comes close without piling up there."""
        centre, (least, most) = np.median(self.X, axis=0), _widened(low, high, 2.0)
        below, above = low - 0.2 * (centre - low), high + 0.2 * (high - centre)
        counts = (self.X % 1 == 0).all(axis=0) & (low >= 0)
        dust = np.where(counts, 0, 1e-6 * (high - low))  # a computed zero may come out just below it
        below = np.where(counts, np.maximum(below, 0), np.where(low == 0, -dust, below))
        above = np.where(high == 0, dust, above)
        if len(self.targets) > 1:  # a regression can answer NaN for a stray zero, but there is no such label
            below, above = np.minimum(below, -dust), np.maximum(above, dust)
        return np.array([np.minimum(least, below), np.maximum(most, above)])

    def _probes(self, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
        """Rows pushed away from the centre, and rows whose cells are drawn anew: between the others, or at the edge."""
        rows, centre = self.X[rng.integers(self.rows, size=PROBES)], np.median(self.X, axis=0)
        # The next extreme of a long-tailed column lies further out than that of an even one.
        lower, upper = np.quantile(self.X, (0.05, 0.95), axis=0)
        least, most = _widened(low, high, 0.4)
        least, most = (
            np.where(low < 0, least - 2 * (lower - low), least),
            np.where(high > 0, most + 2 * (high - upper), most),
        )
        least = np.where((low > 0) & (low < 0.3 * (high - low)), 0.0, least)  # a rare zero may have missed the sample
        pushed = np.clip(centre + (rows - centre) * rng.uniform(1, 2, (PROBES, 1)), least, most)
        shares = np.clip(rng.uniform(-0.3, 1.3, rows.shape), 0, 1)
        redrawn = np.where(rng.random(rows.shape) < 0.6, least + shares * (most - least), rows)
        return np.where(self.levels > 2, np.where(np.arange(PROBES)[:, None] < PUSHED, pushed, redrawn), rows)

    def _between(self, rng: np.random.Generator) -> Floats:
        """Points on the lines from one row to another, where a model has no excuse for being wild."""
        starts, ends = self.X[rng.integers(self.rows, size=(2, BETWEEN))]
        points: Floats = starts + (ends - starts) * rng.random((BETWEEN, 1)) * (self.levels > 2)
        return points


def repeats(weights: Floats) -> Floats:
    """How often each row was seen. Larger or fractional weights say only how much it matters."""
    return weights if weights.max() <= MAX_REPEATS and not (weights % 1).any() else np.ones(len(weights))


def _widened(low: Floats, high: Floats, margin: float) -> Floats:
    """The range and a margin. A column that keeps its sign is taken to do so for a reason, and only nears zero."""
    least, most = low - margin * (high - low), high + margin * (high - low)
    least = np.where(low >= 0, np.maximum(least, low / (1 + 2 * margin)), least)
    return np.array([least, np.where(high <= 0, np.minimum(most, high / (1 + 2 * margin)), most)])


def default_weights(X: Floats, y: Floats) -> Floats:
    """1/y² for a target that spans decades and is as precise on its small rows as on its large ones. Otherwise 1.

    Plain least squares would see only the largest rows of such a target.
    """
    sizes, plain = np.abs(y), np.ones(len(y))
    if not (y.min() > 0 or y.max() < 0) or not MANY_DECADES < sizes.max() / sizes.min() < 1e140:
        return plain
    # Noise of one size on all rows would show on the smallest, so half of the rows that are looked at are those.
    order = np.argsort(sizes)
    picks = np.union1d(order[: MAX_ROWS // 2], order[:: 1 + 2 * len(y) // MAX_ROWS])
    columns = X[picks].T
    positive = columns[columns.min(axis=1) > 0]
    rows = np.vstack([np.ones(len(picks)), columns, np.log(positive), 1 / positive])
    if len(picks) < 2 * len(rows) or np.abs(LinearFit(rows, [np.log(sizes[picks])]).residuals).max() > RELATIVE_SCATTER:
        return plain
    return np.asarray(np.square(sizes.min() / sizes))


def rounding_errors(values: Floats) -> Floats:
    """How far each may be off, if all are float32 or have few digits. Whole numbers are taken to be exact."""
    few = values[:: 1 + len(values) // 64]
    digits = max(len(f"{value:.14e}".partition("e")[0].strip("-0")) - 1 for value in few.tolist())
    if not (values % 1).any():
        return np.zeros(len(values))
    if digits > 8 and (values.astype(np.float32) == values).all():
        return np.abs(values) * 2.0**-24
    return np.abs(values) * (2 * 10.0**-digits if digits < 14 else 0.0)


def _draw(targets: Floats, weights: Floats, count: int, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats]:
    """About `count` rows at even steps through the sorted target, and how many rows each stands for.

    A rare class gets more than its share, and so do rows far from the mean, which may be all that shows a rare region.
    """
    if len(targets) > 1:
        keys = targets.argmax(axis=0)
        density = np.maximum(1, len(keys) / (2 * len(targets) * np.bincount(keys)[keys]))
    else:
        keys = targets[0] / (np.abs(targets[0]).max() or 1.0)
        squares = weights * np.square(keys - np.average(keys, weights=weights))
        density = np.maximum(1, squares / (4 * squares.mean() or 1.0))
    order = np.lexsort((rng.random(len(keys)), keys))
    chances = np.minimum(1, density * count / density.sum())[order]
    drawn = np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0
    return order[drawn], 1 / chances[drawn]

"""M3GP's classifier: each row goes to the class at the least Mahalanobis distance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deapx.data.arrays import Rows
from deapx.engine import kernels
from deapx.engine.code import WORD
from deapx.engine.language import Language
from deapx.engine.layout import LANES
from deapx.engine.scorer import Objective, Values
from deapx.engine.store import OutputStore
from deapx.engine.table import Floats, Table
from deapx.models.formulas import Formulas
from deapx.models.rules import nearest_class, winners


class ClusterAccuracy(Objective):
    """Training accuracy, and then the number of nodes. `rows.y` holds each row's class as a number from 0."""

    worst = (-math.inf, math.inf)

    def __init__(self, language: Language, rows: Rows) -> None:
        self.language, self.rows, self.cases = language, rows, len(rows.y)
        self._counts = np.bincount(rows.y).astype(np.int64)
        padded = -(-self._counts // LANES) * LANES
        self._bounds = np.append(0, padded.cumsum())
        order: list[NDArray[np.intp]] = []
        real = []
        for label, width in enumerate(padded):
            members = np.flatnonzero(rows.y == label)
            order.append(np.resize(members, width))
            real.append(np.arange(width) < len(members))
        picks = np.concatenate(order)
        weights: Floats = np.concatenate(real).astype(np.float64) * (
            1.0 if rows.weights is None else rows.weights[picks]
        )
        self.store = OutputStore(Table(rows.X[picks], None, weights, foreign=language.foreign))

    def scores(self, programs: Sequence[tuple[bytes, ...]]) -> list[Values]:
        hits, weight = [self._fit(trees)[0] for trees in programs], self.store.table.weight
        return [
            (hit / weight, sum(map(len, trees)) / WORD) if hit >= 0 else self.worst
            for hit, trees in zip(hits, programs, strict=True)
        ]

    def case_errors(self, programs: Sequence[tuple[bytes, ...]]) -> Floats:
        """1 for a row that goes to another class."""
        errors, table = (
            np.full((len(programs), self.cases), math.inf),
            Table(self.rows.X, foreign=self.language.foreign),
        )
        for row, trees in zip(errors, programs, strict=True):
            if formulas := self.fitted(trees):
                row[:] = winners(nearest_class(table.outputs(trees), *formulas.arguments)) != self.rows.y
        return errors

    def on_cases(self, picks: list[int]) -> Objective:
        rows = self.rows.take(picks)
        return ClusterAccuracy(self.language, rows._replace(y=np.unique(rows.y, return_inverse=True)[1]))

    def fitted(self, trees: tuple[bytes, ...]) -> Formulas | None:
        """None if an output is not finite."""
        (hits, means, whiteners), size = self._fit(trees), len(trees)
        clusters = means[:, :size].tolist(), whiteners[:, :size, :size].tolist()
        return Formulas(trees, rule="nearest_class", arguments=clusters) if hits >= 0 else None

    def _fit(self, trees: tuple[bytes, ...]) -> tuple[float, Floats, Floats]:
        store, classes, even = self.store, len(self._counts), len(trees) + len(trees) % 2
        means, whiteners = np.empty((classes, even)), np.zeros((classes, even, -(-even // LANES) * LANES))
        with store.lock:
            picks = np.array(store.rows_for(trees), np.int64)
            arguments = store.outputs, picks, store.weights, self._bounds, self._counts, means, whiteners
            return kernels.mahalanobis.classify(*arguments), means, whiteners

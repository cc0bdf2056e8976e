"""The constants of a formula that least squares found, fitted again under another loss."""

import math
from collections.abc import Sequence

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, symbol
from deapx.engine.stack import Foreign
from deapx.models.model import SymbolicModel
from deapx.symbolic import algebra
from deapx.symbolic.algebra import ADD, MUL
from deapx.symbolic.constants import free_constants
from deapx.symbolic.estimation import Estimate
from deapx.symbolic.intervals import bounds
from deapx.symbolic.losses import Loss
from deapx.symbolic.projection import Parameters
from deapx.tasks.law_objective import law_fitter, rounded

MOST_ROWS = 10_000
SIGNIFICANT = 4.0  # in units of χ²


class Refitter:
    def __init__(self, rows: Rows, loss: Loss, foreign: Sequence[Foreign]) -> None:
        self.box = list(zip(rows.X.min(axis=0).tolist(), rows.X.max(axis=0).tolist(), strict=True))
        if len(rows.y) > MOST_ROWS:
            rows = rows.take(np.random.default_rng(0).choice(len(rows.y), MOST_ROWS, replace=False).tolist())
        self.fitter = law_fitter(rows, loss, foreign)

    def merit(self, model: SymbolicModel) -> float:
        return -math.log(self.fitter.error(model.formulas.outputs[0]))

    def refitted(self, program: bytes) -> bytes:
        """Constants inside the terms stay where they are, if moving them could make a pole. A new offset must pay."""
        offset, terms = algebra.summands(algebra.decode(program))
        parts, fitter = [(algebra.encode(term), weight) for term, weight in terms], self.fitter
        for inner in (True, False):
            best = self._fit(parts, offset, inner)
            if terms and not offset:
                plain = self._fit(parts, None, inner)
                best = plain if plain.error <= best.error * (1 + SIGNIFICANT / fitter.count) + fitter.floor else best
            if bounds(best.program, self.box) is not None:
                break
        if not best.error < fitter.error(program):
            return program
        return rounded(fitter, algebra.encode(algebra.decode(best.program)), best.error) or best.program

    def _fit(self, parts: list[tuple[bytes, float]], offset: float | None, inner: bool) -> Estimate:
        values: list[float] = []

        def opened(value: float) -> bytes:
            values.append(value)
            return symbol(Op.PARAMETER, 0, len(values) - 1)

        summands = [] if offset is None else [opened(offset)]
        for term, weight in parts:
            for place, value in free_constants(term) if inner else ():
                term = term[:place] + opened(value) + term[place + WORD :]
            summands.append(MUL + opened(weight) + term)
        return self.fitter.refine(Parameters(ADD * (len(summands) - 1) + b"".join(summands)), np.array(values))

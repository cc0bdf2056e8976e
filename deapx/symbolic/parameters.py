"""Numbers for the `c[i]` of a program.

Least squares finds only the nearest minimum, and from a start of 1 it sees no slope towards a peak at 520 nm or a
half-life of 700 s. So hundreds of starts on the scales of the data are tried first, which is one batch for the engine.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, nodes
from deapx.engine.stack import Foreign
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats, Table
from deapx.symbolic.constants import ConstantFitter, Template
from deapx.symbolic.linear import LinearFit

SCREENED_ROWS, STARTS, ROUNDS, SURVIVORS = 256, 192, 3, 6
FITTED, STEPS, FLATTEST = 3, 100, 1e-3
_STEP, _NO_EFFECT = 1e-5, 1e-7


class Constant(NamedTuple):
    value: float
    error: float


class Parameters(Template):
    """A program whose `c[i]` are open. `indices` are the distinct i, in the order in which values are given."""

    def __init__(self, program: bytes) -> None:
        places = {at: node.value for at, node in enumerate(nodes(program)) if node.opcode == Op.PARAMETER}
        self.indices = sorted(set(places.values()))
        slots = [(0, at * WORD, self.indices.index(index)) for at, index in places.items()]
        super().__init__([program], slots, [1.0] * len(self.indices))

    def batch(self, values: Floats) -> list[bytes]:
        """A program for each row of values."""
        [program], (_, places, numbers) = self.sources, np.transpose(self.slots)
        words = np.tile(np.frombuffer(program, np.float64), (len(values), 1))
        words[:, places // WORD] = np.nan_to_num(values[:, numbers])
        return list(words.view(f"V{len(program)}").ravel().tolist())


class ParameterFitter:
    """The numbers depend on the program and the rows alone, so a fitness can be cached and a run repeated."""

    def __init__(self, rows: Rows, scaled: bool, foreign: Sequence[Foreign]) -> None:
        some = np.linspace(0, len(rows.y) - 1, min(len(rows.y), SCREENED_ROWS)).astype(int)
        self.table = Table(
            rows.X[some], rows.y[some], None if rows.weights is None else rows.weights[some], scaled, foreign
        )
        self.fitter = ConstantFitter(Table(*rows, scaled, foreign))
        self.columns = np.column_stack([rows.X[some], rows.y[some]]).T
        indicators = ((rows.X == 0) | (rows.X == 1)).all(axis=0)
        self.has_zero = set(np.flatnonzero(~rows.X.all(axis=0) & ~indicators).tolist())

    def fitted(self, program: bytes) -> bytes:
        """The program with the numbers that give the least squared error."""
        template = Parameters(program)
        return template.programs(self._values(template))[0]

    def constants(self, program: bytes, rows: float) -> dict[str, Constant]:
        """With standard errors. One that another, the scale or the offset could stand in for is left out."""
        template = Parameters(program)
        values = np.array(self._values(template))
        nudges = _STEP * np.diag(values)
        above, below = (self._residuals(template.batch(values + step)) for step in (nudges, -nudges))
        slopes = np.nan_to_num(above - below) / (2 * _STEP)  # for a change of each constant by a share of itself
        padded = np.hstack([slopes, np.zeros_like(nudges)])  # so that there is a direction for each constant
        directions, strengths, _ = np.linalg.svd(padded, full_matrices=False)
        felt = strengths > _NO_EFFECT * np.sqrt(self.fitter.offset.error)
        [misses] = self._residuals(template.programs(values))
        variance = misses @ misses / (rows - 2 - felt.sum()) if rows > 2 + felt.sum() else np.inf
        errors = np.abs(values) * np.sqrt(variance * np.square(directions[:, felt] / strengths[felt]).sum(axis=1))
        determined = np.flatnonzero(np.square(directions[:, ~felt]).sum(axis=1) < 1e-6)
        return {f"c[{template.indices[at]}]": Constant(float(values[at]), float(errors[at])) for at in determined}

    def _residuals(self, programs: list[bytes]) -> Floats:
        offset, outputs = self.fitter.offset, self.fitter.table.outputs(programs) * self.fitter.root_weights
        return np.vstack([LinearFit([*offset.basis, output], offset.residuals).residuals for output in outputs])

    def _values(self, template: Parameters) -> list[float]:
        rng = np.random.default_rng(0)
        with np.errstate(all="ignore"):
            starts = self._starts(template, self._guesses(template, rng), rng)
        fits = [self.fitter.fit(template, STEPS, start=start, tolerance=1e-10) for start in starts.tolist()]
        return min(fits, key=lambda fit: fit.error).values

    def _starts(self, template: Parameters, guesses: Floats, rng: np.random.Generator) -> Floats:
        """The best few of some rounds, each of which redraws a part of the numbers of the best so far."""
        count = guesses.shape[-1]
        best = np.ones((1, count))
        for turn, drawn in enumerate(guesses):
            redrawn = rng.random(drawn.shape) < (0.5 if turn else 0.8)
            starts = np.vstack([best, np.where(redrawn, drawn, np.resize(best, drawn.shape))])
            # Rounding leaves the earlier of equally good starts, so a number that does not matter stays 1.
            errors = self.table.squared_errors(template.batch(starts)).astype(np.float32)
            starts = starts[np.unique(errors, return_index=True)[1][: 4 * SURVIVORS]]
            # A curve that rides on a huge offset is mostly rounding: it may fit by chance, but has no slope to follow.
            outputs = self.table.outputs(template.batch(starts))
            flat = ~(np.ptp(outputs, axis=1) > FLATTEST * np.abs(outputs[:, 0]))
            best = starts[np.argsort(flat, kind="stable")[:SURVIVORS]]
        return best[: min(count, FITTED)]

    def _guesses(self, template: Parameters, rng: np.random.Generator) -> Floats:
        """Plain numbers, places among the rows, and widths, rates and squares on a column's scale or the target's."""
        parts, where, indices = nodes(template.sources[0]), spans(template.sources[0]), template.indices
        shape = ROUNDS, STARTS, len(indices)
        used = sorted({int(node.value) for node in parts if node.opcode == Op.COLUMN})
        column = rng.choice([*used, *used, *used, -1], shape)
        places = self.columns[column, rng.integers(self.columns.shape[1], size=shape)]
        sizes = np.where(rng.random(shape) < 0.5, np.abs(places), self.columns.std(axis=1)[column])
        scales = (sizes * 10 ** rng.uniform(-1.3, 1.3, shape)) ** rng.choice([1, 1, 1, -1, -1, -1, 2, -2], shape)
        plain = 10 ** rng.uniform(-0.5, 0.7, shape)
        guesses = np.choose(rng.integers(4, size=shape), [plain, places, scales, scales])
        guesses *= (signs := np.where(rng.random(shape) < 0.75, 1, -1))
        # An exponent has no unit. A negative one would put a pole at a zero, where a positive one may do as well.
        exponents = plain * signs if self.has_zero.isdisjoint(used) else plain
        powers = [parts[where[at + 1][1] // WORD] for at, node in enumerate(parts) if node.opcode == Op.POW]
        guesses = np.where(np.isin(indices, [n.value for n in powers if n.opcode == Op.PARAMETER]), exponents, guesses)
        return np.where(np.isfinite(guesses) & (guesses != 0), guesses, 1.0)

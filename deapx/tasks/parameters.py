"""Numbers for the `c[i]` of a program.

Least squares finds only the nearest minimum, and from a start of 1 it sees no slope towards a peak at 520 nm or a
half-life of 700 s. So hundreds of starts on the scales of the data are tried first, which is one batch for the engine.
"""

from collections.abc import Callable, Sequence

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, nodes
from deapx.engine.stack import Foreign
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats, Table

SCREENED_ROWS, STARTS, ROUNDS, SURVIVORS = 256, 192, 3, 6
FITTED, STEPS, FLATTEST = 3, 20, 1e-3


class Template:
    """A program whose `c[i]` are still open. `indices` are the distinct i, in the order in which values are given."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        open_places = {at: node.value for at, node in enumerate(nodes(source)) if node.opcode == Op.PARAMETER}
        self._places = list(open_places)
        self.indices, self._which = np.unique(list(open_places.values()), return_inverse=True)

    def programs(self, values: Floats) -> list[bytes]:
        """One for each row of values."""
        words = np.tile(np.frombuffer(self.source, np.float64), (len(values), 1))
        words[:, self._places] = np.nan_to_num(values[:, self._which])
        return list(words.view(f"V{len(self.source)}").ravel().tolist())

    def program(self, values: Floats) -> bytes:
        return self.programs(values[None])[0]


class ParameterFitter:
    """The numbers depend on the program and the rows alone, so a fitness can be cached and a run repeated."""

    def __init__(self, rows: Rows, scaled: bool, foreign: Sequence[Foreign]) -> None:
        some = np.linspace(0, len(rows.y) - 1, min(len(rows.y), SCREENED_ROWS)).astype(int)
        self.table = Table(
            rows.X[some], rows.y[some], None if rows.weights is None else rows.weights[some], scaled, foreign
        )
        self.columns = np.column_stack([rows.X[some], rows.y[some]]).T
        indicators = ((rows.X == 0) | (rows.X == 1)).all(axis=0)
        self.has_zero = set(np.flatnonzero(~rows.X.all(axis=0) & ~indicators).tolist())

    def fitted(self, template: Template, residuals: Callable[[bytes], Floats]) -> Floats:
        """The numbers that give the least sum of squared `residuals`."""
        from scipy.optimize import leastsq

        def misses(values: Floats) -> Floats:
            found = np.nan_to_num(residuals(template.program(values)), nan=1e100).clip(-1e100, 1e100)
            return np.append(found, np.zeros(len(values)))  # never fewer residuals than unknowns

        rng = np.random.default_rng(0)
        with np.errstate(all="ignore"):
            starts = self._starts(template, self._guesses(template, rng), rng)
            fits = [leastsq(misses, start, maxfev=STEPS * (len(start) + 1), full_output=True) for start in starts]
            best: Floats = min(fits, key=lambda fit: fit[2]["fvec"] @ fit[2]["fvec"])[0]
        return best

    def _starts(self, template: Template, guesses: Floats, rng: np.random.Generator) -> Floats:
        """The best few of some rounds, each of which redraws a part of the numbers of the best so far."""
        count = guesses.shape[-1]
        best = np.ones((1, count))
        for turn, drawn in enumerate(guesses):
            redrawn = rng.random(drawn.shape) < (0.5 if turn else 0.8)
            starts = np.vstack([best, np.where(redrawn, drawn, np.resize(best, drawn.shape))])
            # Rounding leaves the earlier of equally good starts, so a number that does not matter stays 1.
            errors = self.table.squared_errors(template.programs(starts)).astype(np.float32)
            starts = starts[np.unique(errors, return_index=True)[1][: 4 * SURVIVORS]]
            # A curve that rides on a huge offset is mostly rounding: it may fit by chance, but has no slope to follow.
            outputs = self.table.outputs(template.programs(starts))
            flat = ~(np.ptp(outputs, axis=1) > FLATTEST * np.abs(outputs[:, 0]))
            best = starts[np.argsort(flat, kind="stable")[:SURVIVORS]]
        return best[: min(count, FITTED)]

    def _guesses(self, template: Template, rng: np.random.Generator) -> Floats:
        """Plain numbers, places among the rows, and widths, rates and squares on a column's scale or the target's."""
        parts, where, indices = nodes(template.source), spans(template.source), template.indices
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

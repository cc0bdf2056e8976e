"""Numbers for the `c[i]` of a program, without starting values.

Least squares finds only the nearest minimum, and from a start of 1 it sees no slope towards a peak at 520 nm or a
half-life of 700 s. So hundreds of guesses on the scales of the data are screened, and the best are followed downhill.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, nodes
from deapx.engine.stack import Foreign
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats, Table
from deapx.symbolic.constants import ConstantFitter
from deapx.symbolic.projection import Parameters, Projection, with_line

SCREENED_ROWS = 400
AGREEMENT = 1e-5  # two errors that differ by less than this share are the same minimum's


class Effort(NamedTuple):
    """A round screens `guesses`, and follows some for `steps` each. It takes `hits` on the best minimum to stop.

    A `projected` step solves for the linear constants anew. It gets further, and costs ten plain ones.
    """

    guesses: int
    followed: int
    steps: int
    least_rounds: int
    most_rounds: int
    hits: int
    projected: bool


QUICK, THOROUGH = Effort(64, 1, 25, 1, 2, 2, False), Effort(400, 6, 60, 4, 24, 5, True)


class Minimum(NamedTuple):
    """It is `fresh` if its start owed nothing to other minima."""

    error: float
    values: Floats
    fresh: bool


class ParameterFitter:
    """The numbers depend on the program and the rows alone, so a fitness can be cached and a run repeated."""

    def __init__(self, rows: Rows, scaled: bool, foreign: Sequence[Foreign]) -> None:
        self.scaled, self.fitter = scaled, ConstantFitter(Table(*rows, False, foreign))
        self.screener, some = self.fitter, rows
        if len(rows.y) > SCREENED_ROWS:  # at random, since rows at even steps would hide a frequency
            some = rows.take(np.random.default_rng(0).choice(len(rows.y), SCREENED_ROWS, replace=False).tolist())
            self.screener = ConstantFitter(Table(*some, False, foreign))
        self.columns = np.column_stack([some.X, some.y]).T
        self.exact = 1e-20 * self.screener.offset.error
        indicators = ((rows.X == 0) | (rows.X == 1)).all(axis=0)
        self.has_zero = set(np.flatnonzero(~rows.X.all(axis=0) & ~indicators).tolist())

    def fitted(self, program: bytes) -> bytes:
        """The program with the numbers that give the least squared error, after linear scaling if `scaled`."""
        own = Parameters(program)
        whole = Parameters(with_line(program, not own.has_scale(), True)) if self.scaled else own
        values = self.minima(whole, QUICK)[0].values
        if self.screener is not self.fitter:
            with np.errstate(all="ignore"):
                values = _descend(self.fitter, Projection(whole, self.fitter.table), values, QUICK, True).values
        return own.batch(values[None, : len(own.indices)])[0]

    @np.errstate(all="ignore")
    def minima(self, parameters: Parameters, effort: Effort, given: Mapping[int, float] | None = None) -> list[Minimum]:
        """Where each start led on the screened rows, best first. Constants that are `given` always start there."""
        projection, rng = Projection(parameters, self.screener.table), np.random.default_rng(0)
        starts = np.array([(given or {}).get(index, math.nan) for index in parameters.indices])
        ones = np.where(np.isnan(starts), 1.0, starts)
        found = [_descend(self.screener, projection, ones, effort, True)]
        if not (guessed := np.isnan(starts) & projection.searched).any():
            return found * effort.hits
        for turn in range(1, effort.most_rounds + 1):
            guesses = self._guesses(parameters, rng, effort.guesses, 1.3 if turn % 2 else 2.5)
            guesses = np.where(guessed, guesses, ones)
            found += self._follow(projection, guesses, effort, True)
            if guessed.sum() > 1:  # one peak or period may be right already, so draw only the others anew
                found.sort(key=lambda minimum: minimum.error)
                kept = rng.random(guesses.shape) < 0.6
                hops = np.where(kept, found[0].values, guesses)[(guessed & ~kept).any(axis=1)]
                found += self._follow(projection, hops[: effort.guesses // 2], effort, False)
            found.sort(key=lambda minimum: minimum.error)
            if turn >= effort.least_rounds and (self.hits(found) >= effort.hits or found[0].error <= self.exact):
                break
        return found

    def hits(self, minima: list[Minimum]) -> int:
        """How many independent starts reached the best of them."""
        limit = minima[0].error * (1 + AGREEMENT) + self.exact
        return sum(minimum.fresh and minimum.error <= limit for minimum in minima)

    def _follow(self, projection: Projection, guesses: Floats, effort: Effort, fresh: bool) -> list[Minimum]:
        """Descend from the best guesses, and from some that are worse, since the best tend to share one valley."""
        if not len(guesses):
            return []
        errors = np.square(projection.solve(guesses[:, projection.searched])[1]).sum(axis=1)
        levels, order = np.unique(np.round(np.log(errors + 1e-300), 3), return_index=True)
        order = order[np.isfinite(levels)]
        ranks = [rank for rank in (0, 1, 2, 5, 12, 30)[: effort.followed] if rank < len(order)]
        return [_descend(self.screener, projection, guess, effort, fresh) for guess in guesses[order[ranks]]]

    def _guesses(self, parameters: Parameters, rng: np.random.Generator, count: int, decades: float) -> Floats:
        """Plain numbers, places among the rows, and widths, rates and squares on a column's scale or the target's."""
        parts, where, indices = nodes(parameters.program), spans(parameters.program), parameters.indices
        shape = count, len(indices)
        used = sorted({int(node.value) for node in parts if node.opcode == Op.COLUMN})
        column = rng.choice([*used, *used, *used, -1], shape)
        places = self.columns[column, rng.integers(self.columns.shape[1], size=shape)]
        sizes = np.where(rng.random(shape) < 0.5, np.abs(places), self.columns.std(axis=1)[column])
        scales = (sizes * 10 ** rng.uniform(-decades, decades, shape)) ** rng.choice([1, -1] * 3 + [2, -2], shape)
        plain = 10 ** rng.uniform(-0.5, 0.7, shape)
        guesses = np.choose(rng.integers(4, size=shape), [plain, places, scales, scales])
        guesses *= (signs := np.where(rng.random(shape) < 0.75, 1, -1))
        # An exponent has no unit. A negative one would put a pole at a zero, where a positive one may do as well.
        exponents = plain * signs if self.has_zero.isdisjoint(used) else plain
        powers = [parts[where[at + 1][1] // WORD] for at, node in enumerate(parts) if node.opcode == Op.POW]
        guesses = np.where(np.isin(indices, [n.value for n in powers if n.opcode == Op.PARAMETER]), exponents, guesses)
        guesses = np.where(np.isfinite(guesses) & (guesses != 0), guesses, 1.0)
        low, high = parameters.low, parameters.high
        inside = np.where(np.isfinite(low), low + np.abs(guesses), high - np.abs(guesses))
        inside = np.where(np.isfinite(high - low), low + (high - low) * rng.random(shape), inside)
        return np.where((low < guesses) & (guesses < high), guesses, inside)


def _descend(fitter: ConstantFitter, projection: Projection, start: Floats, effort: Effort, fresh: bool) -> Minimum:
    searched = start[projection.searched].tolist()
    if searched and effort.projected:
        searched = fitter.fit(projection, effort.steps, start=searched, tolerance=1e-8).values
    elif searched:
        every = projection.solve(np.array([searched]))[0][0].tolist()
        every = fitter.fit(projection.parameters, effort.steps, start=every, tolerance=1e-8).values
        searched = np.array(every)[projection.searched].tolist()
    [values], [misses] = projection.solve(np.array([searched]))
    error = float(misses @ misses)
    return Minimum(error if error < math.inf else math.inf, values, fresh)

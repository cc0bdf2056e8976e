"""What the search minimises: a sum of terms is weighed by least squares, and pays for its error, size and risk."""

import functools
import math
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from deapx.encodings.terms.representation import TERM_OVERHEAD
from deapx.encodings.terms.sample import BETWEEN, Sample, rounding_errors
from deapx.engine.code import WORD, Op, constant, symbol
from deapx.engine.layout import LEAST_NOVELTY
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.algebra import WORDS, Expression, Product
from deapx.symbolic.constants import ConstantFitter, free_constants
from deapx.symbolic.intervals import Box, bounds
from deapx.symbolic.linear import LinearFit
from deapx.symbolic.units import Units

Programs = tuple[bytes, ...]

# Prices are in the units of BIC: twice the log-likelihood.
NODE_PRICE, CONSTANT_PRICE = 1.7, 3.0
WAVE_PRICE = 0.06  # for each row of evidence, since some sine fits any column a little
FEW_ROWS = 80
MOST_EVIDENCE = 1000  # more rows than these buy no longer formula
# Errors are shares of the target's variance. Risks are logs of factors on the error, so an exact law can bear any.
NOISY, GOOD_ENOUGH, EXACT, EXACT_FIT_WEIGHT = 0.05, 1e-4, 1e-16, 0.15
FAR_POLE, NEAR_POLE = math.log(2), math.log(1e6)
LONG_TERM, LENGTH_RISK = 11, 0.02
SWING_RISK, WIDEST_SWING, UNDEFINED_SWING = 0.0004, 25.0, 4.0
OVERSHOOT_RISK, FREE_OVERSHOOT = 4.0, 0.25  # of the target's range
STEEPEST_PEAK = 0.2
ROUNDING_NOISE, FLATTEST = 1e-11, 1e-3
COARSEST_PRECISION = 1e-9
OFFSET_PRICE = 2 * NODE_PRICE + CONSTANT_PRICE
UNIT_PRICE = 8.0  # of a constant that needs units
PLAIN_COLUMNS = 15  # any more do not count towards the default limit on size
# A formula with so many rows for each node, and so few numbers fitted inside it, owes its shape to no accident.
ROWS_PER_NODE, LONE_TERM, MOST_FITTED, LAWFUL = 25, 16, 3, 0.25


class Term(NamedTuple):
    """`row` is its weighted outputs, centred and over `spread`. `peak` is their widest swing, on the probes too.

    `between` is its outputs at the points between rows, centred in the same way. `fitted` counts its numbers that are
    not round, and is infinite if it may have a pole within the range of the rows.
    """

    row: Floats
    between: Floats
    mean: float
    spread: float
    peak: float
    undefined: bool
    size: int
    price: float
    risk: float
    waves: int
    fitted: float


class TermsFit(LinearFit):
    """The first row is the offset's. `slopes` are for the terms' own outputs and the standardised targets."""

    def __init__(self, terms: list[Term], root_weights: Floats, targets: Floats) -> None:
        super().__init__([root_weights, *(term.row for term in terms)], targets)
        self.terms, self.size = terms, 1 + sum(term.size for term in terms)

    @functools.cached_property
    def slopes(self) -> Floats:
        return np.asarray(self.coefficients[1:] / np.array([term.spread for term in self.terms])[:, None])


class PenalisedLoss:
    """The cost of tuples of programs on a sample."""

    def __init__(
        self, sample: Sample, opcodes: frozenset[int], max_size: int | None, parsimony: float, units: Units | None
    ) -> None:
        self.sample, self.opcodes, self.max_size, self.units = sample, opcodes, max_size, units
        centred = sample.targets - sample.targets[:, [sample.weights.argmax()]]
        mean = sample.targets[0, sample.weights.argmax()] + centred[0] @ sample.weights
        centred -= (centred @ sample.weights)[:, None]
        centred /= (spread := scipy.linalg.norm((centred * sample.root_weights).ravel()) or 1.0)
        self._mean = mean / spread
        # The error that an exact law would have, if its inputs were rounded as the target was.
        rounding = rounding_errors(sample.targets[0]) * sample.root_weights / spread
        self.precision = min(10 * float(rounding @ rounding), COARSEST_PRECISION)
        self.targets, self.range = centred * sample.root_weights, np.ptp(centred) or 1.0
        self.middle = centred.max() - self.range / 2
        self.outputs, rows = max(1, len(centred) - 1), sample.seen
        self.evidence = min(rows, MOST_EVIDENCE) * self.outputs
        # A wide table offers more lucky columns. A plain one pays for that only where rows are few for the width.
        varying = int((sample.levels > 1).sum())
        self._linear_price = parsimony * (0.1 + 30 / rows + math.log(varying or 1) * min(2, 4 * varying / rows))
        # Few rows are fitted by some curve of the many that are tried, so there a curve costs up to twice as much.
        self.parsimony = parsimony * (1 + min(1, FEW_ROWS / rows) * (len(centred) == 1))
        self._prices = self._price_list(math.log(varying or 1))
        # Fitting can push a term's constants outwards until it is a line in disguise, riding on a huge offset.
        graded = sample.X[:, sample.levels > 1]
        flatness = np.ptp(graded, axis=0) / np.abs(graded).max(axis=0)
        self._flattest = max(ROUNDING_NOISE, FLATTEST * flatness.min(initial=1.0))
        self.fitter = ConstantFitter(sample.table)
        self.term = functools.lru_cache(maxsize=1024 + sample.columns)(self._term)
        self.fit = functools.lru_cache(maxsize=32)(self._fit)

    def cost(self, terms: Programs) -> float:
        """Lower is better. The error is that of leaving each row out in turn."""
        fit = self.fit(terms)
        if fit is None or self.too_long(fit):
            return math.inf
        # The offset is no gain of any formula's, so a row that outweighs the others is not blamed for setting it.
        offset = np.minimum(self.sample.weights / self.sample.counts, 1 / self.sample.seen)
        slack = 1 - offset - np.einsum("ij,ij->j", fit.basis[1:], fit.basis[1:]) / self.sample.counts
        left_out = fit.residuals / np.maximum(slack, 1e-6)
        error = float(np.vdot(left_out, left_out))
        if terms and slack.min() < 1e-6:  # such a row is fitted whatever its target, and tells nothing
            error += float(np.square(self.targets[:, slack < 1e-6]).sum() + self.sample.weights[slack < 1e-6].sum())
        risk = min(sum(term.risk for term in fit.terms), NEAR_POLE)
        price = sum(term.price for term in fit.terms)
        if self.is_lawful(fit):
            error, risk = min(error, fit.error * (1 + 2 * len(fit.basis) / self.sample.seen)), 0.0
            price -= self.parsimony * (WAVE_PRICE * self.evidence - CONSTANT_PRICE) * sum(t.waves for t in fit.terms)
            price -= max(
                0, self.parsimony * OFFSET_PRICE - self.misfit(error + self._offset_worth(fit)) + self.misfit(error)
            )
        elif terms:
            risk += self._swing_risk(fit) / self.outputs + (self._overshoot_risk(fit) if len(self.targets) == 1 else 0)
        total = float(self.misfit(error * np.exp(risk))) + price
        return total if total < math.inf else math.inf

    def _offset_worth(self, fit: TermsFit) -> float:
        """How much the error would grow without an offset. Most laws have none."""
        means = np.array([term.mean / term.spread for term in fit.terms])
        offset = self._mean - means @ fit.coefficients[1:, 0]
        return float(offset * offset / (1 + np.square(fit.inverse[:, 1:] @ means).sum()))

    def too_long(self, fit: TermsFit) -> bool:
        if self.max_size is not None:
            return fit.size > self.max_size
        further = max(0, sum(term.size == 1 + TERM_OVERHEAD for term in fit.terms) - PLAIN_COLUMNS)
        return fit.size - further * (1 + TERM_OVERHEAD) > min(40 * max(2, len(self.targets)), 400)

    def is_lawful(self, fit: TermsFit) -> bool:
        """Whether it is short, round and accurate enough to be believed beyond the rows, poles and waves included."""
        short = fit.size <= min(self.sample.seen, 1.2 * MOST_EVIDENCE) / ROWS_PER_NODE
        is_lone = len(fit.terms) == 1 and fit.size <= LONE_TERM and fit.error < NOISY
        short |= (is_lone or self.is_exact(fit)) and fit.size <= self.sample.seen
        round_enough = sum(term.fitted for term in fit.terms) <= MOST_FITTED
        return len(self.targets) == 1 and short and round_enough and fit.error < LAWFUL

    def is_exact(self, fit: TermsFit) -> bool:
        """As far as the digits of the data can tell."""
        return fit.error < max(EXACT / 100, self.precision)

    def _swing_risk(self, fit: TermsFit) -> float:
        """Programs that cancel on the rows, or soar beyond them, swing further than the target. They extrapolate badly.

        The longer the formula and the noisier the data, the likelier it is that they do so by chance.
        """
        swings = fit.slopes * np.array([term.peak for term in fit.terms])[:, None] / self.range
        total = np.fmin(np.einsum("ij,ij->i", swings, swings), WIDEST_SWING).sum()
        total += UNDEFINED_SWING * sum(term.undefined for term in fit.terms)
        return math.log1p(SWING_RISK * total * max(fit.size, 20) * min(1, fit.error / NOISY))

    def _overshoot_risk(self, fit: TermsFit) -> float:
        """A polynomial can meet a few scattered doses exactly, and run far out of the target's range between them."""
        furthest = np.fmax.reduce(np.abs(fit.slopes[:, 0] @ [term.between for term in fit.terms] - self.middle))
        return OVERSHOOT_RISK * math.log1p(max(0.0, furthest / self.range - 0.5 - FREE_OVERSHOOT))

    def best_by_size(self, costs: Iterable[tuple[Programs, float]]) -> dict[int, Programs]:
        """Those among some formulas, given with their costs, that fit better than every shorter one."""
        rated, found, record = [], {}, math.inf
        for programs, cost in costs:
            terms = list(filter(None, map(self.term, programs)))
            if cost < math.inf:
                rated.append((1 + sum(term.size for term in terms), cost - sum(term.price for term in terms), programs))
        for size, misfit, programs in sorted(rated):
            if misfit < record:
                found[size], record = programs, misfit
        return found

    def misfit(self, error: Any) -> Any:
        """The price of an error. Past `GOOD_ENOUGH`, only a leap pays for more nodes."""
        rough, fine = np.log(error + GOOD_ENOUGH), np.log(error + EXACT + self.precision)
        return self.evidence * ((1 - EXACT_FIT_WEIGHT) * rough + EXACT_FIT_WEIGHT * fine)

    def price(self, program: bytes) -> float:
        """What a program's nodes cost. Infinite if it holds a function that is not allowed."""
        fitted = self.parsimony * (NODE_PRICE + CONSTANT_PRICE)
        return sum(map(self._prices.get, memoryview(program).cast("q"), repeat(fitted)))

    def _price_list(self, column_price: float) -> dict[int, float]:
        """By word. Any other word is a fitted constant."""
        extras = {constant(half / 2): 0.0 for half in range(-20, 21)}  # the numbers that laws tend to have
        extras |= {symbol(Op.COLUMN, 0, column): column_price for column in range(self.sample.columns)}
        extras |= {word: WAVE_PRICE * self.evidence * (opcode in (Op.SIN, Op.COS)) for opcode, word in WORDS.items()}
        prices = {word: self.parsimony * (NODE_PRICE + extra) for word, extra in extras.items()}
        prices |= {word: math.inf for opcode, word in WORDS.items() if opcode not in {*self.opcodes, Op.POW}}
        return {memoryview(word).cast("q")[0]: price for word, price in prices.items()}

    def _term(self, program: bytes) -> Term | None:
        sample, size = self.sample, len(program) // WORD
        outputs = sample.probed.outputs([program])[0]
        mean = float(outputs[: sample.rows] @ sample.weights)
        outputs -= mean
        outputs, between = outputs[:-BETWEEN], outputs[-BETWEEN:]
        row = outputs[: sample.rows] * sample.root_weights
        spread, peak = math.sqrt(row @ row), float(np.abs(outputs).max())
        if not (ROUNDING_NOISE if size == 1 else self._flattest) * abs(mean) < spread < math.inf:
            return None
        if undefined := not peak < math.inf:
            peak = float(np.abs(outputs[np.isfinite(outputs)]).max())
        parts = algebra.walk(algebra.decode(program))
        powers = [pair for part in parts if isinstance(part, Product) for pair in part.factors]
        price = self._linear_price if size == 1 else self.price(program) + self.parsimony * NODE_PRICE
        if Op.POW not in self.opcodes and any(exponent % 1 and abs(exponent) != 0.5 for _, exponent in powers):
            price = math.inf  # whole powers are mere products
        if (risk := self._pole_risk(program, powers)) and len(self.targets) > 1:
            price = math.inf  # every row needs a label
        if self.units is not None:
            price += self.parsimony * UNIT_PRICE * self.units.constants_needed(parts[0])
        waves = sum(node.opcode in (Op.SIN, Op.COS) for node in algebra.nodes(program))
        fitted: float = sum(2 * value % 1 != 0 for _, value in free_constants(program))
        if risk >= NEAR_POLE and not (bounds(program, sample.box) and not self._has_peak(powers, sample.box)):
            fitted = math.inf
        risk += LENGTH_RISK * max(0, size - LONG_TERM) / self.outputs
        return Term(
            row / spread, between, mean, spread, peak, undefined, size + TERM_OVERHEAD, price, risk, waves, fitted
        )

    def _pole_risk(self, program: bytes, powers: Sequence[tuple[Expression, float]]) -> float:
        if self.sample.foreign and any(node.opcode >= Op.FOREIGN for node in algebra.nodes(program)):
            return 0.0  # nothing can be proved of a user's own function, so the probes alone judge it
        far = bounds(program, self.sample.far) is None
        if (far and bounds(program, self.sample.near) is None) or self._has_peak(powers, self.sample.near):
            return NEAR_POLE
        return FAR_POLE * far

    def _has_peak(self, powers: Sequence[tuple[Expression, float]], box: Box) -> bool:
        """A divisor that comes much closer to zero between the rows than on any of them is as good as a pole."""
        divisors = [algebra.encode(base) for base, exponent in powers if exponent < 0 and isinstance(base, algebra.Sum)]
        return any(
            min(map(abs, bounds(each, box) or (0.0,))) < STEEPEST_PEAK * np.abs(self.sample.table.outputs([each])).min()
            for each in divisors
        )

    def _fit(self, programs: Programs) -> TermsFit | None:
        terms = [term for program in programs if (term := self.term(program)) is not None]
        if len(terms) < len(programs):
            return None
        fit = TermsFit(terms, self.sample.root_weights, self.targets)
        return fit if fit.novelty > LEAST_NOVELTY else None

"""The objective of a user's own laws: each is fitted as it is written, and pays for its error and its length."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deapx.data.arrays import Rows
from deapx.encodings.terms.numerics import numerics
from deapx.encodings.terms.sample import repeats
from deapx.engine.code import WORD, Node, Op, constant, fold, nodes, symbol
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, Values
from deapx.engine.stack import Foreign
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats
from deapx.models.formulas import Formulas
from deapx.symbolic import algebra
from deapx.symbolic.constants import fewest_digits
from deapx.symbolic.estimation import Estimate, LawFitter
from deapx.symbolic.losses import Loss, row_weights
from deapx.symbolic.parameters import QUICK
from deapx.symbolic.projection import OFFSET, SCALE, Bounds, Parameters, with_line

# In the units of BIC: twice the log-likelihood.
NODE_PRICE, CONSTANT_PRICE, SIGNIFICANT = 1.7, 3.0, 10.0
MOST_EVIDENCE = 1000  # more rows than these buy no longer formula
POLE_RISK = 100.0  # a formula with a pole between the rows must cut the error by this factor
EXACT = 1e12  # times the rounding error: as close as a quick fit gets to an exact law
FRONT_POINTS = 8


class Constant(NamedTuple):
    value: float
    error: float


@dataclass(frozen=True)
class LawOptions:
    """See `Law`. Constants go by their numbers here. With `few` laws, each gets the thorough search."""

    loss: Loss
    scaled: bool
    bounds: Bounds
    start: Mapping[int, float]
    names: Mapping[int, str]
    parsimony: float
    max_size: int | None
    few: bool


class _Draft(bytes):
    """A program for the front, whose constants are those that it was ranked with."""


class LawObjective(Objective):
    def __init__(self, rows: Rows, language: Language, options: LawOptions) -> None:
        self.rows, self.language, self.options, self.cases = rows, language, options, len(rows.y)
        self.fitter = law_fitter(rows, options.loss, language.foreign)
        self.thorough = functools.lru_cache(maxsize=64)(self._thorough)
        self.ranked = self.thorough if options.few else functools.lru_cache(maxsize=1024)(self._quick)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rows, self.language, self.options)

    @numerics()
    def scores(self, programs: Sequence[bytes]) -> list[Values]:
        return [(self._cost(program),) for program in programs]

    def case_errors(self, programs: Sequence[bytes]) -> Floats:
        return np.asarray(np.abs(self.fitter.table.outputs([self.ranked(p).program for p in programs]) - self.rows.y))

    def on_cases(self, picks: list[int]) -> Objective:
        return LawObjective(self.rows.take(picks), self.language, self.options)

    def _cost(self, program: bytes) -> float:
        if len(program) // WORD > (self.options.max_size or math.inf):
            return math.inf
        estimate = self.ranked(program)
        risk = POLE_RISK if estimate.error < math.inf and self.has_pole(estimate.program) else 1
        price = NODE_PRICE * len(program) / WORD + CONSTANT_PRICE * len(estimate.values)
        misfit = math.log(self._misfit(estimate) * risk + EXACT * self.fitter.floor)  # of exact laws the shortest wins
        return min(self.fitter.count, MOST_EVIDENCE) * misfit + self.options.parsimony * price

    def _misfit(self, estimate: Estimate) -> float:
        """The error, without the share of outliers that would dwarf any difference between two laws."""
        if self.options.loss.is_least_squares or estimate.error == math.inf:
            return estimate.error
        predictions = self.fitter.predictions(estimate.parameters, estimate.values)
        return self.options.loss.error(self.rows, self.options.loss.reined_in(self.rows, predictions))

    def has_pole(self, program: bytes) -> bool:
        """Whether a divisor changes sign among the rows. That proves a pole, which intervals could only suspect."""
        parts, where, divisors = nodes(program), spans(program), []
        for at in (at for at, node in enumerate(parts) if node.opcode in (Op.TRUEDIV, Op.PDIV, Op.POW)):
            second = where[at + 1][1] // WORD
            if parts[at].opcode != Op.POW or (parts[second].opcode == Op.CONSTANT and parts[second].value < 0):
                divisors.append(program[slice(*where[at + 1 if parts[at].opcode == Op.POW else second])])
        outputs = self.fitter.table.outputs(divisors)
        return bool(((outputs < 0).any(axis=1) & (outputs > 0).any(axis=1)).any())

    def _opened(self, program: bytes, scale: bool, offset: bool) -> Parameters:
        return Parameters(with_line(program, scale, offset), self.options.bounds)

    def _in_full(self, program: bytes) -> Parameters:
        scaled = self.options.scaled
        return self._opened(program, scaled and not Parameters(program).has_scale(), scaled)

    def _quick(self, program: bytes) -> Estimate:
        return self.fitter.quick(self._in_full(program), self.options.start)

    def _thorough(self, program: bytes) -> Estimate:
        """A scale or an offset is added only if the data call for it, so never where the law has its own."""
        full = self.fitter.fit(self._in_full(program), self.options.start)
        if not self.options.few and self.ranked(program).error < full.error:
            full = self.fitter.refine(full.parameters, self.ranked(program).values)
        if not self.options.scaled or full.error == math.inf:
            return full
        found = dict(zip(full.parameters.indices, full.values.tolist(), strict=True))
        enough = (
            self._misfit(full) * (1 + SIGNIFICANT / max(self.fitter.count - len(found), 1)) + 100 * self.fitter.floor
        )
        for scale, offset in [(False, False), (True, False), (False, True)] if SCALE in found else [(False, False)]:
            parameters = self._opened(program, scale, offset)
            simpler = self.fitter.fit(parameters, found, QUICK)._replace(confirmed=full.confirmed)
            if self._misfit(simpler) > enough and not np.isfinite(self.fitter.standard_errors(full)).all():
                simpler = self.fitter.fit(parameters, self.options.start)  # the values in hand may be arbitrary
            if self._misfit(simpler) <= enough:
                return simpler
        return full

    @numerics()
    def shortlist(self, programs: Sequence[bytes]) -> list[Any]:
        """A spread of sizes, among those that fit better than every shorter one."""
        records, record = list[_Draft](), math.inf
        for program in sorted(programs, key=len):
            if self._cost(program) < math.inf and (error := self.ranked(program).error) < record:
                records, record = [*records, _Draft(program)], error
        return records[:: 1 + len(records) // FRONT_POINTS]

    def estimate(self, program: bytes) -> Estimate:
        return self.ranked(bytes(program)) if isinstance(program, _Draft) else self.thorough(program)

    @numerics()
    def fitted(self, program: bytes) -> Formulas:
        """If the law is undefined on the rows, this is the best constant."""
        estimate = self.estimate(program)
        if estimate.error == math.inf:
            mean = float(np.average(self.rows.y, weights=self.rows.weights))
            return Formulas([constant(mean)], final=True)
        errors = self.fitter.standard_errors(estimate).tolist()
        constants = {
            self.name(index): Constant(value, error)
            for index, value, error in zip(estimate.parameters.indices, estimate.values.tolist(), errors, strict=True)
            if error < math.inf and index not in (SCALE, OFFSET)
        }
        return Formulas([self._written(estimate)], constants=constants, final=True)

    def name(self, index: int) -> str:
        return self.options.names.get(index, f"c[{index}]")

    def _written(self, estimate: Estimate) -> bytes:
        """With as few digits as make no difference. A scaled law is in normal form, if that computes the same."""
        if self.options.scaled:
            normal = algebra.encode(algebra.decode(estimate.program, algebra.unprotected))
            if (short := rounded(self.fitter, normal, estimate.error)) is not None:
                return short
        for digits in range(3, 18):
            values = np.array([float(f"{value:.{digits}g}") for value in estimate.values])
            short_estimate = self.fitter.estimate(estimate.parameters, values)
            if self.fitter.is_no_worse(short_estimate.error, estimate.error):
                break
        return _signs_tidied(short_estimate.program)


def law_fitter(rows: Rows, loss: Loss, foreign: Sequence[Foreign]) -> LawFitter:
    return LawFitter(rows, loss, foreign, float(repeats(row_weights(rows)).sum()))


def rounded(fitter: LawFitter, program: bytes, error: float) -> bytes | None:
    """With the fewest digits that keep to the error, if any do."""
    [short] = fewest_digits([program], lambda programs: fitter.is_no_worse(fitter.error(programs[0]), error))
    return short if fitter.is_no_worse(fitter.error(short), error) else None


def _signs_tidied(program: bytes) -> bytes:
    """a + -2*x becomes a - 2*x, and -(-2) becomes 2. Not a bit of any result changes."""

    def negated(part: bytes) -> bytes | None:
        """Minus a product that begins with a negative number."""
        at, first = next((at, node) for at, node in enumerate(nodes(part)) if node.opcode not in (Op.MUL, Op.TRUEDIV))
        is_negative = first.opcode == Op.CONSTANT and first.value < 0
        return part[: at * WORD] + constant(-first.value) + part[(at + 1) * WORD :] if is_negative else None

    def apply(opcode: int, *parts: bytes) -> bytes:
        if opcode in (Op.NEG, Op.ADD, Op.SUB) and (positive := negated(parts[-1])):
            return (
                positive
                if opcode == Op.NEG
                else (algebra.SUB if opcode == Op.ADD else algebra.ADD) + parts[0] + positive
            )
        return symbol(opcode, len(parts)) + b"".join(parts)

    def leaf(node: Node) -> bytes:
        return constant(node.value) if node.opcode == Op.CONSTANT else symbol(node.opcode, 0, int(node.value))

    return fold(program, leaf, apply)

"""From a search's terms to a regression's formula: the last fit of all constants, and their rounding.

The rounded formula is the model, so what is printed is what predicts.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.linalg

from deapx.encodings.terms.loss import MOST_EVIDENCE, NEAR_POLE, PenalisedLoss, Programs
from deapx.encodings.terms.sample import Sample
from deapx.engine.layout import NUDGE
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.algebra import decode, encode
from deapx.symbolic.constants import ConstantFitter, Template, shortened
from deapx.symbolic.linear import LinearFit
from deapx.symbolic.rewriting import contracted

# In units of χ²: what a rounding may cost, what losing the offset may, and what a suspiciously round number may.
NEGLIGIBLE, INSIGNIFICANT, COINCIDENCE = 0.02, 2.0, 12.0


class _Sum:
    """offset + Σ coefficient × term, as a function of a vector: the offset, the coefficients, the inner constants."""

    def __init__(self, loss: PenalisedLoss, sample: Sample, terms: Programs, literal: bool) -> None:
        self.loss, self.sample, self.terms, self.linear = loss, sample, terms, len(terms) + 1
        self.template = Template(terms, [], []) if literal else Template.of_constants(terms)
        self.target = sample.targets[0]
        self.anchor = self.target[sample.weights.argmax()]  # to take from all rows without swamping those that count

    def programs(self, values: Floats) -> list[bytes]:
        return self.template.programs(values[self.linear :])

    def residuals(self, values: Floats) -> Floats:
        outputs = values[1 : self.linear] @ self.sample.table.outputs(self.programs(values))
        return np.asarray((outputs + (values[0] - self.target)) * self.sample.root_weights)

    def error(self, values: Floats) -> float:
        residuals = self.residuals(values)
        return float(residuals @ residuals)

    def jacobian(self, values: Floats) -> Floats:
        inner, owners, count = values[self.linear :], self.template.owners, len(self.terms)
        steps = NUDGE * np.where(inner == 0, 1, inner)
        rows = self.sample.table.outputs(self.template.with_nudges(inner, inner + steps))
        derivatives = (rows[count:] - rows[owners]) * (values[1:][owners] / steps)[:, None]
        every = np.vstack([np.ones(self.sample.rows), rows[:count], np.nan_to_num(derivatives)])
        return np.asarray(every * self.sample.root_weights)

    def least_squares(self, inner: Sequence[float]) -> Floats:
        """The vector with the best offset and coefficients for these inner constants."""
        outputs, sample = self.sample.table.outputs(self.template.programs(inner)), self.sample
        means, mean = outputs @ sample.weights, self.anchor + (self.target - self.anchor) @ sample.weights
        fit = LinearFit((outputs - means[:, None]) * sample.root_weights, [(self.target - mean) * sample.root_weights])
        slopes = fit.coefficients[:, 0]
        return np.array([mean - slopes @ means, *slopes, *inner])

    def is_safe(self, values: Floats) -> bool:
        """Whether these inner constants bring no term nearer to a pole than the search allowed."""
        for before, after in zip(self.terms, self.programs(values), strict=True):
            old, new = self.loss.term(before), self.loss.term(after)
            if old is None or new is None or new.risk > old.risk or new.undefined > old.undefined:
                return False
            if new.peak / new.spread > 2 * old.peak / old.spread and old.risk < NEAR_POLE:
                return False
        return True


def regression_formula(loss: PenalisedLoss, sample: Sample, terms: Programs, polish: bool, literal: bool) -> bytes:
    """The program of the whole model, fitted to `sample`. If `literal`, the terms stay as they are."""
    model = _Sum(loss, sample, terms, literal)
    values = model.least_squares(model.template.values)
    if polish and model.template.values and sample.rows > len(values):
        offset = LinearFit([sample.root_weights], [(model.target - model.anchor) * sample.root_weights])
        better = model.least_squares(ConstantFitter(sample.table).fit(model.template, 11, beside=offset).values)
        if model.error(better) < model.error(values) and model.is_safe(better):
            values = better
    values = _rounded(model, values)
    parts = zip(map(decode, model.programs(values)), values[1 : model.linear].tolist(), strict=True)
    total = algebra.add(parts, float(values[0]))
    shortest = min(total, _factored(total), key=lambda expression: len(encode(expression)))
    # Gathering constants leaves the last bits ragged, as in 0.1 + 0.2.
    return shortened(encode(shortest), 15) if terms else encode(shortest)


def _factored(total: algebra.Expression) -> algebra.Expression:
    """With a factor that all terms share taken out, if they have one coefficient too, as in (a + b) / c."""
    offset, terms = algebra.summands(total)
    shared = [pair for term, _ in terms[:1] for pair in algebra.factors(term)]
    shared = [pair for pair in shared if all(pair in algebra.factors(term) for term, _ in terms)]
    undo = [(base, -exponent) for base, exponent in shared]
    rest = algebra.add((algebra.multiply([(term, 1.0), *undo]), weight) for term, weight in terms)
    if len({abs(weight) for _, weight in terms}) != 1:
        return total
    return algebra.add([(algebra.multiply([*shared, (contracted(rest), 1.0)]), 1.0)], offset)


def _rounded(model: _Sum, values: Floats) -> Floats:
    """Each constant in turn gets as few digits as the data allow, and those still free make up for it."""
    sample, error = model.sample, model.error(values)
    if not model.terms and not np.ptp(model.target):
        return np.array(model.target[:1])
    deviations = model.target - model.anchor
    spread = float(scipy.linalg.norm((deviations - deviations @ sample.weights) * sample.root_weights))
    size = scipy.linalg.norm(model.target * sample.root_weights)
    freedom = max(min(sample.seen, MOST_EVIDENCE) - len(values), 1)
    unit = (error + (1e-24 + model.loss.precision) * np.square(spread) + np.square(1e-15 * size)) / freedom  # one χ²
    lawful = (fit := model.loss.fit(model.terms)) is not None and model.loss.is_lawful(fit)
    jacobian = model.jacobian(values)
    scales = np.linalg.norm(jacobian, axis=1) + 1e-300
    if not (np.isfinite(scales).all() and 0 < unit < math.inf):
        return values
    jacobian /= scales[:, None]
    # `root` @ `root`.T is the covariance, per χ². Fixing a constant projects its row out of the others.
    root = (
        LinearFit(np.hstack([jacobian, 1e-9 * np.eye(len(values))]), []).inverse.T / scales[:, None] * math.sqrt(unit)
    )
    settled = np.zeros(len(values), bool)
    for turn, place in enumerate([0, *range(len(values) - 1, -1, -1)]):
        if settled[place] or not 0 < (deviation := float(np.linalg.norm(root[place]))) < math.inf:
            continue
        following = root @ root[place] / deviation / deviation
        choices = (
            _roundings(values[place], deviation, lawful) if turn else _no_offset(values[0], deviation, spread, lawful)
        )
        # A constant that hardly matters may be flung far by following, so each number is also tried alone.
        for (number, allowance), share in itertools.product(choices, (1.0, 0.0)):
            trial = np.where(settled, values, values + share * following * (number - values[place]))
            trial[place] = number
            if (new := model.error(trial)) <= error + allowance * unit and model.is_safe(trial):
                values, error, settled[place] = trial, new, True
                break
        if settled[place] or turn:
            root, settled[place] = root - np.outer(following, root[place]), True
    return values


def _no_offset(value: float, deviation: float, spread: float, lawful: bool) -> Iterator[tuple[float, float]]:
    allowance = COINCIDENCE if 30 * deviation < spread else INSIGNIFICANT * (3 if lawful else 1)
    if abs(value) <= deviation * math.sqrt(allowance):
        yield 0.0, allowance


def _roundings(value: float, deviation: float, lawful: bool) -> Iterator[tuple[float, float]]:
    """Ever longer numbers near `value`, each with the χ² that it may cost. A law's are likely to be whole or half."""
    half = round(2 * value) / 2 if lawful and 0.4 < abs(value) < 10 else math.inf
    if abs(half - value) < min(2 * deviation, 0.03 * abs(value)):
        yield half, 4.0
    for digits in range(1, 16):
        number = float(f"{value:.{digits}g}")
        # Landing within the noise of a number that is far coarser than the noise is no accident.
        allowance = (
            COINCIDENCE
            if 300 * deviation < abs(value) * 10.0 ** (1 - digits) or (abs(number) == 1 and deviation < 0.003)
            else NEGLIGIBLE
        )
        if abs(number - value) <= deviation * math.sqrt(allowance):
            yield number, 2 * allowance

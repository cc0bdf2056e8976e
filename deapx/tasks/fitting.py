"""The error of programs as regression models, with whatever is fitted to them."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine import kernels
from deapx.engine.code import WORD, Op, constant, has_parameters, symbol
from deapx.engine.language import Language
from deapx.engine.layout import FLAT, LOST
from deapx.engine.scorer import Objective, Values
from deapx.engine.store import OutputStore
from deapx.engine.table import Floats, Table
from deapx.symbolic.constants import ConstantFitter
from deapx.symbolic.parameters import ParameterFitter
from deapx.tasks.metrics import Metric, average, measure, mse, rmse

_ADD, _MUL = symbol(Op.ADD, 2), symbol(Op.MUL, 2)
# One pass gives a scaled error to about 1e-12 of the target's own sum of squares. Nearer to 0, residuals are summed.
_NEARLY_EXACT = 1e-8
_MARGIN = 1e-6


def linear_model(intercept: float, terms: Sequence[tuple[float, bytes]]) -> bytes:
    """The program for intercept + Σ coefficient × term."""
    parts = [constant(intercept)] * (intercept != 0)
    parts += [term if factor == 1 else _MUL + constant(factor) + term for factor, term in terms if factor]
    return _ADD * (len(parts) - 1) + b"".join(parts) if parts else constant(0.0)


def _centre(values: Floats, weights: Floats | None) -> float:
    """The mean, which for equal values is exactly their value."""
    return float(values[0]) + average(values - values[0], weights)


class SingleError(Objective):
    """The error of one program, after fitting its constants `c[i]` and, if `scaled`, a straight line to its output."""

    def __init__(self, language: Language, rows: Rows, metric: Metric, scaled: bool) -> None:
        self.rows, self.metric, self.scaled, self._foreign = rows, metric, scaled, language.foreign
        self.language, self.cases = language, len(rows.y)
        self.table = Table(*rows, scaled, language.foreign)
        self._y_mean = _centre(rows.y, rows.weights)
        self._compiled = metric in (rmse, mse)
        self._least = _NEARLY_EXACT * self.table.target_squares if scaled else 0.0
        self._slack = _MARGIN * self.table.target_squares if scaled else 1e-300

    def scores(self, programs: Sequence[bytes]) -> list[Values]:
        if not self._compiled:
            return [self._by_outputs(program) for program in programs]
        squares = self.table.squared_errors(programs)
        errors = np.abs(squares) / self.table.weight
        values: list[Values] = list(zip((np.sqrt(errors) if self.metric is rmse else errors).tolist()))
        for position in np.flatnonzero(squares < self._least).tolist():
            values[position] = self._by_outputs(programs[position])
        return values

    def score(self, program: bytes, limit: float = math.inf) -> Values | None:
        if not self._compiled:
            return self._by_outputs(program)
        root, weight = self.metric is rmse, self.table.weight
        bound = (limit * limit if root else limit) * weight * (1 + _MARGIN) + self._slack
        squares = self.table.squared_error(program, bound)
        if squares < self._least:
            return None if squares == LOST else self._by_outputs(program)
        return (math.sqrt(squares / weight) if root else squares / weight,)

    def case_errors(self, programs: Sequence[bytes]) -> Floats:
        outputs, y = self.table.outputs(list(map(self._with_constants, programs))), self.rows.y
        with np.errstate(all="ignore"):
            if self.scaled:  # `_line` for all rows at once
                shares = self.table.data[-1, : self.cases] / self.table.weight
                means = outputs[:, :1].copy()
                outputs -= means
                outputs -= np.einsum("ij,j->i", outputs, shares)[:, None]
                variances, y = np.einsum("ij,ij,j->i", outputs, outputs, shares), y - self._y_mean
                varies = (FLAT * np.abs(means[:, 0]) + 1e-150 < np.sqrt(variances)) & (variances < math.inf)
                outputs *= np.where(varies, np.einsum("ij,j->i", outputs, shares * y) / variances, 0.0)[:, None]
            outputs -= y
        return np.abs(outputs, out=outputs)

    def on_cases(self, picks: list[int]) -> Objective:
        return SingleError(self.language, self.rows.take(picks), self.metric, self.scaled)

    def _by_outputs(self, program: bytes) -> Values:
        output = self.table.outputs([self._with_constants(program)])[0]
        intercept, slope = self._line(output)
        with np.errstate(all="ignore"):
            return (measure(self.metric, self.rows, intercept + slope * output if self.scaled else output),)

    def fitted(self, program: bytes) -> bytes:
        """The whole model as one program."""
        program = self._with_constants(program)
        intercept, slope = self._line(self.table.outputs([program])[0])
        return linear_model(intercept, [(slope, program)])

    def _line(self, output: Floats) -> tuple[float, float]:
        """The least-squares intercept and slope. If the output is the target already, they are exactly 0 and 1."""
        y, y_mean, weights = self.rows.y, self._y_mean, self.rows.weights
        if not self.scaled or not np.isfinite(output).all():
            return 0.0, 1.0
        with np.errstate(all="ignore"):
            mean = _centre(output, weights)
            centred = output - mean
            variance = average(centred * centred, weights)
            if not FLAT * abs(mean) + 1e-150 < math.sqrt(variance) < math.inf:
                return y_mean, 0.0
            slope = average(centred * (y - y_mean), weights) / variance
        return y_mean - slope * mean, slope

    def _with_constants(self, program: bytes) -> bytes:
        return self._fitter.fitted(program) if has_parameters(program) else program

    @cached_property
    def constant_fitter(self) -> ConstantFitter:
        return ConstantFitter(self.table)

    @cached_property
    def _fitter(self) -> ParameterFitter:
        return ParameterFitter(self.rows, self.scaled, self._foreign)


class LinearModelError(Objective):
    """The error of the least-squares combination of several programs, and then their number of nodes."""

    worst = (math.inf, math.inf)

    def __init__(self, language: Language, rows: Rows, metric: Metric) -> None:
        self.language, self.rows, self.metric, self.cases = language, rows, metric, len(rows.y)
        self.store = OutputStore(Table(*rows, foreign=language.foreign))

    def scores(self, programs: Sequence[tuple[bytes, ...]]) -> list[Values]:
        return [(self._fit(terms)[0], sum(map(len, terms)) / WORD) for terms in programs]

    def case_errors(self, programs: Sequence[tuple[bytes, ...]]) -> Floats:
        return np.asarray(np.abs(self.store.table.outputs(list(map(self.fitted, programs))) - self.rows.y))

    def on_cases(self, picks: list[int]) -> Objective:
        return LinearModelError(self.language, self.rows.take(picks), self.metric)

    def fitted(self, terms: tuple[bytes, ...]) -> bytes:
        """The whole model as one program."""
        error, (*factors, intercept) = self._fit(terms)
        if error == math.inf:
            return linear_model(0.0, [(1.0, term) for term in terms])
        return linear_model(intercept, list(zip(factors, terms, strict=True)))

    @cached_property
    def constant_fitter(self) -> ConstantFitter:
        return ConstantFitter(Table(*self.rows, True, self.language.foreign))

    def _fit(self, terms: tuple[bytes, ...]) -> tuple[float, list[float]]:
        store, coefficients = self.store, np.zeros(len(terms) + 1)
        with store.lock:
            picks = np.array([*store.rows_for(terms), 0], np.int64)
            error = (
                kernels.least_squares.regress(store.outputs, picks, store.weights, coefficients) / store.table.weight
            )
            if self.metric not in (rmse, mse) and error < math.inf:
                outputs = store.outputs[picks[:-1], : store.table.rows]
                error = measure(self.metric, self.rows, coefficients[-1] + (coefficients[:-1, None] * outputs).sum(0))
        return math.sqrt(error) if self.metric is rmse else error, coefficients.tolist()

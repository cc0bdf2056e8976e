"""A law's constants to the last digit, under any loss and within bounds, with their standard errors."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from deapx.data.arrays import Rows
from deapx.engine.stack import Foreign
from deapx.engine.table import Floats, Table
from deapx.symbolic.derivatives import jacobian
from deapx.symbolic.losses import Loss, row_weights
from deapx.symbolic.parameters import AGREEMENT, QUICK, THOROUGH, Effort, ParameterFitter
from deapx.symbolic.projection import Parameters

_ROUNDING = 3e-15  # of a prediction
_NO_EFFECT = 1e-9  # of the strongest direction's effect
_MOST_STEPS, _REWEIGHTINGS = 500, 12


class Estimate(NamedTuple):
    """It is `settled` at a minimum, and `confirmed` if the user's start or several of our own led there."""

    parameters: Parameters
    values: Floats
    error: float
    settled: bool = True
    confirmed: bool = True

    @property
    def program(self) -> bytes:
        return self.parameters.batch(self.values[None])[0]


class LawFitter:
    """`count` is the number of observations, which is above that of the rows if their weights are repeats."""

    def __init__(self, rows: Rows, loss: Loss, foreign: Sequence[Foreign], count: float) -> None:
        self.rows, self.loss, self.foreign, self.count = rows, loss, foreign, count
        self.table = Table(rows.X, foreign=foreign)
        self.floor = max(loss.error(rows, rows.y * (1 + _ROUNDING)) - loss.error(rows, rows.y), 1e-300)
        """An error that is only rounding."""

    @functools.cached_property
    def search(self) -> ParameterFitter:
        return ParameterFitter(self.rows, False, self.foreign)

    @np.errstate(all="ignore")
    def error(self, program: bytes) -> float:
        [predictions] = self.table.outputs([program])
        error = self.loss.error(self.rows, predictions) if np.isfinite(predictions).all() else math.inf
        return max(error, 0.0) + self.floor if error < math.inf else math.inf

    def predictions(self, parameters: Parameters, values: Floats) -> Floats:
        return np.asarray(self.table.outputs(parameters.batch(values[None]))[0])

    def estimate(self, parameters: Parameters, values: Floats, settled: bool = True) -> Estimate:
        return Estimate(parameters, values, self.error(parameters.batch(values[None])[0]), settled)

    def is_no_worse(self, error: float, than: float) -> bool:
        return error <= than * (1 + AGREEMENT / 10) + self.floor

    # Finding the minimum

    def quick(self, parameters: Parameters, start: Mapping[int, float]) -> Estimate:
        """By least squares on some of the rows: enough to rank thousands of formulas."""
        return self.estimate(parameters, self.search.minima(parameters, QUICK, start)[0].values)

    @np.errstate(all="ignore")
    def fit(self, parameters: Parameters, start: Mapping[int, float], effort: Effort = THOROUGH) -> Estimate:
        """The minimum that `start` leads to. If it leads to none, or is not given, the best that can be found."""
        given = np.array([start.get(index, math.nan) for index in parameters.indices])
        guided = ~np.isnan(given) & ~parameters.linear
        found = [self._searched(parameters, given, start, effort)]
        if not np.isnan(given).any():
            found.insert(0, self.refine(parameters, given))
        best = functools.reduce(self._better, found)
        if guided.any() and not (best.settled and np.isfinite(self.standard_errors(best)).all()):
            return self._better(best, self._searched(parameters, given, {}, effort))
        return best

    def _better(self, first: Estimate, second: Estimate) -> Estimate:
        return first if self.is_no_worse(first.error, second.error) and first.settled >= second.settled else second

    def _searched(self, parameters: Parameters, given: Floats, start: Mapping[int, float], effort: Effort) -> Estimate:
        best = self._best_minimum(self.search, parameters, given, start, effort)
        for _ in range(0 if self.loss.is_least_squares or best.error == math.inf else 2):
            weights = self.loss.weights(self.rows, self.predictions(parameters, best.values))
            search = ParameterFitter(self.rows._replace(weights=weights), False, self.foreign)
            other = self._best_minimum(search, parameters, given, start, effort)
            best = other if self.is_no_worse(other.error, best.error) else best
        return best

    def _best_minimum(
        self, search: ParameterFitter, parameters: Parameters, given: Floats, start: Mapping[int, float], effort: Effort
    ) -> Estimate:
        minima = search.minima(parameters, effort, start)
        ties = [each.values for each in minima if each.error <= minima[0].error * (1 + AGREEMENT) + search.exact]
        best = self.refine(parameters, self._plainest(parameters, np.array(ties), given))
        for place in np.flatnonzero((best.values < 0) & np.isnan(given) & (-best.values <= parameters.high)):
            flipped = self.estimate(parameters, np.where(np.arange(len(given)) == place, -1, 1) * best.values)
            if self.is_no_worse(flipped.error, best.error):  # a width that is only ever squared
                best = best._replace(values=flipped.values)
        return best._replace(confirmed=search.hits(minima) > 1 or minima[0].error <= search.exact)

    def _plainest(self, parameters: Parameters, ties: Floats, given: Floats) -> Floats:
        """Of equally good constants, those that are smooth between the rows, and then like the start or positive."""
        X = np.unique(self.rows.X[:2000], axis=0)
        programs = parameters.batch(ties)
        on_rows = Table(X, foreign=self.foreign).outputs(programs)
        between = Table(X + 0.382 * (np.vstack([X[1:], X[-1:]]) - X), foreign=self.foreign).outputs(programs)
        roughness = np.nan_to_num(np.square(between - on_rows).sum(axis=1), nan=np.inf)
        distance = np.nansum(np.abs(np.log(np.abs(ties / given))), axis=1)
        other_signs = ((ties < 0) != (given < 0)).sum(axis=1)
        sizes = np.round(np.log(np.abs(ties).sum(axis=1)), 2)
        return np.asarray(ties[np.lexsort((sizes, distance, other_signs, roughness > 1.05 * roughness.min()))[0]])

    @np.errstate(all="ignore")
    def refine(self, parameters: Parameters, values: Floats) -> Estimate:
        """The loss's nearest minimum."""
        best = self.estimate(parameters, np.clip(values, parameters.low, parameters.high))
        if not len(values) or not np.isfinite(self.predictions(parameters, best.values)).all():
            return best._replace(settled=not len(values))
        for _ in range(1 if self.loss.is_least_squares else _REWEIGHTINGS):
            weights = self.loss.weights(self.rows, self.predictions(parameters, best.values))
            last, best = best, self._least_squares(parameters, best.values, weights)
            if not self.loss.is_least_squares and best.error > 0.99 * last.error:
                best = self._minimised(min(last, best, key=lambda each: each.error))
                break
        for place, bounds in enumerate(zip(parameters.low, parameters.high, strict=True)):
            for bound in filter(math.isfinite, bounds):  # the steps only ever come close to a bound
                moved = self.estimate(parameters, np.where(np.arange(len(values)) == place, bound, best.values))
                if moved.error <= best.error * (1 + 1e-10):
                    best = best._replace(values=moved.values, error=moved.error)
        return best

    def _least_squares(self, parameters: Parameters, start: Floats, weights: Floats) -> Estimate:
        roots = np.sqrt(weights)
        roots /= np.linalg.norm(roots * self.rows.y) or 1.0
        units = np.where(start == 0, 1, np.abs(start))

        def misses(shares: Floats) -> Floats:
            return np.asarray(
                np.nan_to_num((self.predictions(parameters, shares * units) - self.rows.y) * roots, nan=1e100)
            )

        def slopes(shares: Floats) -> Floats:
            return np.asarray(jacobian(parameters, shares * units, self.rows.X, self.foreign) * roots[:, None] * units)

        bounds = parameters.low / units, parameters.high / units
        try:
            found = optimize.least_squares(
                misses,
                start / units,
                slopes,
                bounds,
                ftol=1e-14,
                xtol=1e-15,
                gtol=None,
                x_scale="jac",
                max_nfev=_MOST_STEPS,
            )
        except (ValueError, np.linalg.LinAlgError):  # the squares of the misses or of their slopes overflow
            return self.estimate(parameters, start, settled=False)
        values = np.clip(found.x * units, parameters.low, parameters.high)
        return self.estimate(parameters, values, found.status > 0 or not found.optimality)

    def _minimised(self, start: Estimate) -> Estimate:
        """The loss itself, in steps that are measured in standard errors. It may have corners, as |miss| has."""
        parameters = start.parameters
        predictions = self.predictions(parameters, start.values)
        weights = self.loss.weights(self.rows, predictions)
        precisions = Loss().precisions(self.rows._replace(weights=weights), predictions, self.count)
        axes = self._axes(start, precisions)[0]
        if not axes.size or not self.floor < start.error / 2 < math.inf:
            return start

        def moved(step: Floats) -> Estimate:
            return self.estimate(parameters, np.clip(start.values + axes @ step, parameters.low, parameters.high))

        def cost(step: Floats) -> float:
            return self.count * min(moved(step).error / start.error - 1, 1e6)

        step = optimize.minimize(cost, np.zeros(len(axes.T)), method="BFGS", options={"eps": 1e-6, "maxiter": 100}).x
        simplex = step + 0.1 * np.eye(len(step) + 1, len(step), -1)
        options = {"initial_simplex": simplex, "xatol": 1e-4, "fatol": 1e-7, "maxfev": 600, "adaptive": len(step) > 2}
        return moved(optimize.minimize(cost, step, method="Nelder-Mead", options=options).x)

    # How well the data determine it

    def _axes(self, estimate: Estimate, precisions: Floats) -> tuple[Floats, Floats]:
        """The axes of the ellipsoid of errors as columns, and each constant's share in moves that have no effect."""
        slopes = jacobian(estimate.parameters, estimate.values, self.rows.X, self.foreign)
        largest = np.abs(slopes).max(axis=0) + 1e-300
        slopes *= np.sqrt(precisions / precisions.max())[:, None] / largest
        lengths = np.linalg.norm(slopes, axis=0) + 1e-300
        padded = np.vstack([np.nan_to_num(slopes / lengths), np.zeros((len(lengths),) * 2)])  # a direction for each
        _, strengths, directions = np.linalg.svd(padded, full_matrices=False)
        felt = strengths > _NO_EFFECT * strengths[0]
        axes = directions[felt].T / strengths[felt] / (lengths * largest * math.sqrt(precisions.max()))[:, None]
        return np.nan_to_num(axes, posinf=0, neginf=0), np.square(directions[~felt]).sum(axis=0)

    @np.errstate(all="ignore")
    def standard_errors(self, estimate: Estimate) -> Floats:
        """By the usual linear approximation. Infinite for a constant that is not identifiable."""
        parameters, values = estimate.parameters, estimate.values
        if not len(values) or estimate.error == math.inf:
            return np.full(len(values), math.inf)
        predictions = self.predictions(parameters, values)
        freedom = self.count - len(self._axes(estimate, row_weights(self.rows))[0].T)
        precisions = self.loss.precisions(self.rows, predictions, max(freedom, 1))
        axes, idle = self._axes(estimate, precisions)
        errors = np.where((idle < 1e-8) & (freedom > 0), np.linalg.norm(axes, axis=1), math.inf)
        # A constant that is on its way to 0 or to infinity has an error that means nothing: a step of that size should
        # move the predictions by one standard deviation, and does something else.
        on_bound = (values == parameters.low) | (values == parameters.high)
        for place in np.flatnonzero((errors > 3 * np.abs(values)) & np.isfinite(errors)):
            step = axes @ axes[place] / errors[place]
            moves = [self.predictions(parameters, values + sign * step) - predictions for sign in (1, -1)]
            sane = [0.1 < precisions @ np.square(move) < 10 for move in moves]
            if not (any(sane) if on_bound[place] else all(sane)) and estimate.error > 100 * self.floor:
                errors[place] = math.inf
        return errors

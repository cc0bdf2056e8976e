"""Least squares and Levenberg-Marquardt, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy.optimize import least_squares

import deapx
from deapx.engine.table import Table
from deapx.symbolic.constants import ConstantFitter, Template, free_constants
from deapx.symbolic.derivatives import jacobian
from deapx.symbolic.linear import LinearFit
from deapx.symbolic.projection import Parameters

RNG = np.random.default_rng(0)
X, NOISE, WEIGHTS = RNG.uniform(0.5, 3, (203, 2)), RNG.normal(0, 0.05, 203), RNG.uniform(0.1, 3, 203)


@deapx.vectorised
def bend(a):
    return np.arctan(a)


LANGUAGE = deapx.Regression(X, NOISE, primitives=["add", bend]).language(None)
NAMES = vars(np) | {"x0": X[:, 0], "x1": X[:, 1], "bend": bend, "pdiv": deapx.pdiv, "aq": deapx.aq}
parse = LANGUAGE.parser().parse


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(
    ("law", "truth"),
    [
        ("exp(c[0] * x0) + c[1] * x1", [-0.7, 0.4]),
        ("pdiv(x0**c[0], c[1] + x1**c[0])", [1.7, 2.0]),
        ("sin(c[0] * x0 + c[1]) + aq(c[2], x1)", [1.5, 0.6, 2.0]),
        ("bend(c[0] * x0 - c[1] * x1)", [1.2, 0.8]),
    ],
)
def test_the_minimum_is_scipys(law, truth, scaled, weights):
    y, root = eval(law, NAMES, {"c": truth}) + NOISE, 1 if weights is None else np.sqrt(weights)

    def residuals(c):
        output = eval(law, NAMES, {"c": c})
        return ((c[-2] * output + c[-1] if scaled else output) - y) * root

    start = [1.3 * value for value in truth]
    expected = least_squares(residuals, start + [1, 0] * scaled, method="lm", xtol=1e-14, ftol=1e-14)
    fit = ConstantFitter(Table(X, y, weights, scaled, LANGUAGE.foreign)).fit(Parameters(parse(law)), start=start)
    assert fit.values == pytest.approx(expected.x[: len(truth)], rel=1e-5)
    assert fit.error == pytest.approx(2 * expected.cost, rel=1e-9) and fit.evaluations < 20


def test_a_trees_own_constants_reach_an_exact_law_within_a_budget():
    fitter, template = (
        ConstantFitter(Table(X, 3e8 * np.exp(-X[:, 0] / 2))),
        Template.of_constants([parse("1e8*exp(-1*x0)")]),
    )
    whole = fitter.fit(template)
    assert [value for _, value in free_constants(whole.programs[0])] == pytest.approx([3e8, -0.5], rel=1e-12)
    errors = [fitter.fit(template, budget=budget).error for budget in range(1, 6)]
    assert errors == sorted(errors, reverse=True) and errors[-1] < errors[0]
    assert fitter.fit(template, budget=3).evaluations == 3


@pytest.mark.parametrize("text", ["x0", "log(x0 - 2.5)", "x0 + 7.5", "x0 - x0 + 0.5"])
def test_constants_that_cannot_help_stay(text):
    fit = ConstantFitter(Table(X, NOISE, scaled=True)).fit(Template.of_constants([parse(text)]))
    assert (fit.programs, fit.evaluations) == ([parse(text)], 1)


@pytest.mark.parametrize(
    "law",
    ["c[0]*exp(-x0/c[1])", "tanh(c[0]*x0)**c[1] - sqrt(c[1] + x1)", "bend(c[0]*x0) * aq(log(c[1]), sin(c[0]*x1))"],
)
def test_derivatives_are_those_of_a_complex_step(law):
    values = np.array([0.7, 1.9])
    expected = [eval(law, NAMES, {"c": values + 1e-20j * step}).imag * 1e20 for step in np.eye(2)]
    found = jacobian(Parameters(parse(law)), values, X, LANGUAGE.foreign)
    np.testing.assert_allclose(found.T, expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("law", "linear", "has_scale"),
    [
        ("c[0] + c[1]*exp(c[2]*x0)", [0, 1], True),
        ("(x0 + c[0]*x1) * c[1]", [1], True),
        ("c[0]*x0/(c[0] + x1) + c[1]", [1], False),
        ("x0 - c[0]*c[0]", [], False),
    ],
)
def test_linear_constants_are_told_from_the_rest(law, linear, has_scale):
    parameters = Parameters(parse(law))
    assert (np.flatnonzero(parameters.linear).tolist(), parameters.has_scale()) == (linear, has_scale)


@pytest.mark.parametrize("rows", [5, 16, 203])
def test_a_linear_fit_is_numpys(rows):
    design, targets = RNG.normal(size=(3, rows)) * [[1], [1e9], [1e-9]], RNG.normal(size=(2, rows))
    fit, unit = LinearFit(design, targets), design / [[1], [1e9], [1e-9]]
    expected, errors, _, _ = np.linalg.lstsq(unit.T, targets.T)
    assert fit.coefficients * [[1], [1e9], [1e-9]] == pytest.approx(expected)
    assert fit.error == pytest.approx(errors.sum()) and fit.inverse @ design == pytest.approx(fit.basis)
    assert fit.worth()[2] == pytest.approx(LinearFit(design[:2], targets).error - fit.error)
    repeated = LinearFit([*design, 2 * design[0]], targets)
    assert repeated.novelty == 0 == repeated.coefficients[3, 0] and repeated.error == pytest.approx(fit.error)

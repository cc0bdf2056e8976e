import re

import numpy as np
import pandas as pd
import pytest

import deapx

SPAN = np.linspace(0, 1, 50)
DOSES = np.repeat([0, 1e-9, 1e-8, 3e-8, 1e-7, 3e-7, 1e-6, 1e-5], 5)


def viability(dose):
    return 5 + 95 / (1 + (dose / 8e-8) ** 1.3)


@pytest.mark.parametrize(
    ("rule", "x", "law"),
    [
        ("c[0]*exp(-x/c[1]) + c[2]", 3000 * SPAN, lambda x: 900 * np.exp(-x / 700) + 20),
        ("c[0]*exp(-((x - c[1])/c[2])**2)", 400 + 300 * SPAN, lambda x: np.exp(-(((x - 520) / 25) ** 2))),
        ("c[0] + c[1]/(1 + (x/c[2])**c[3])", DOSES, viability),
        ("c[0]/(1 + exp(-c[1]*(x - c[2])))", 1900 + 120 * SPAN, lambda x: 9e9 / (1 + np.exp(-(x - 1980) / 12))),
    ],
)
def test_a_grammars_constants_are_found_at_any_scale(rule, x, law):
    X, y, grammar = pd.DataFrame({"x": x}), law(x), f"<e> ::= {rule}"
    result = deapx.run(deapx.Regression(X, y, grammar=grammar), "lahc", encoding="ge", evaluations=1, seed=0)
    estimator = deapx.SymbolicRegressor(grammar=grammar, evaluations=3, random_state=0).fit(X, y)
    for predictions in (result.predict(X), estimator.predict(X)):
        np.testing.assert_allclose(predictions, y, atol=1e-5 * np.ptp(y))


def test_a_grammar_that_ends_in_a_constant_says_so():
    with pytest.warns(UserWarning, match=r"constant.*log\(x0 - 2\)"):
        deapx.SymbolicRegressor(grammar="<e> ::= log(x0 - 2)", evaluations=3).fit(SPAN[:, None], SPAN)


def test_a_caret_in_a_columns_name_is_no_power():
    X = pd.DataFrame({"area (m^2)": 1 + SPAN})
    estimator = deapx.SymbolicRegressor(grammar="<e> ::= 1/`area (m^2)`", evaluations=3).fit(X, 4 / (1 + SPAN))
    assert estimator.formula_ == "4/`area (m^2)`"


@pytest.mark.parametrize("seed", range(6))
def test_a_curve_through_few_doses_is_sane_between_them(seed):
    y = viability(DOSES) + np.random.default_rng(seed).normal(0, 1.5, len(DOSES))
    predictions = deapx.SymbolicRegressor(random_state=seed).fit(DOSES[:, None], y).predict(1e-5 * SPAN[:, None])
    assert -40 < predictions.min() < predictions.max() < 140


def test_a_few_gaps_do_not_bend_a_law_and_many_are_filled():
    x = 1 + 9 * SPAN
    with pytest.warns(UserWarning, match="Left out 4 rows with no number in 'x'"):
        estimator = deapx.SymbolicRegressor(random_state=0).fit(pd.DataFrame({"x": [np.nan] * 4 + [*x[4:]]}), 3 / x)
    assert estimator.formula_ == "3/x"
    with pytest.warns(UserWarning, match="Filled 20 missing cells"):
        estimator.set_params(evaluations=20).fit(pd.DataFrame({"x": [np.nan] * 20 + [*x[20:]]}), 3 / x)


@pytest.mark.parametrize(
    ("rule", "shape"),
    [("a**c[0] * b**c[0]", r"a\*\*([\d.]+)\*b\*\*\1\b"), ("c[0]*a/(3.5 + a)", r"a/\(a \+ 3\.5\)")],
)
def test_a_grammars_ties_and_numbers_are_kept_even_where_they_are_wrong(rule, shape):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (80, 2)), columns=["a", "b"])
    y = X.a * X.b**2 if "b" in rule else 10 * X.a / (2 + X.a)
    assert re.search(shape, deapx.SymbolicRegressor(grammar=f"<e> ::= {rule}", evaluations=3).fit(X, y).formula_)


def test_a_long_law_is_fitted_to_few_noisy_rows():
    dose = np.array([0.1, 0.3, 0.6, 1, 2, 4, 10, 30])
    y = 100 / (1 + dose**1.5) + np.array([6, -7, 5, -6, 7, -5, 4, -5])
    grammar = "<e> ::= c[0] + c[1]/(1 + (x0/c[2])**c[3])"
    assert deapx.SymbolicRegressor(grammar=grammar, evaluations=3).fit(dose[:, None], y).model_.train > 0.95

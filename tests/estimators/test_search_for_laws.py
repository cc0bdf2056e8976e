"""Laws come back as laws: through noise, decades, units and coarse digits. Tables without one lose nothing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.special import erf, expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import deapx
from deapx.encodings.terms.skeleton import BRACKET, Points, Space
from deapx.engine.code import Op
from deapx.symbolic.units import note


def fitted(X, y, weights=None, **options):
    return deapx.SymbolicRegressor(random_state=0, **options).fit(X, y, weights)


def table(rows, **ranges):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.uniform(*limits, rows) for name, limits in ranges.items()})


def noisy(y, share):
    return y + np.random.default_rng(1).normal(0, share * np.sqrt(np.mean(y**2)), len(y))


@pytest.mark.parametrize(
    "law",
    [
        "a*exp(-b*c/(2.3*d))",
        "(a*b + c*d)/(a + c)",
        "d/(1 + (a/b)**2.7)",
        "d*exp(-(a - b)**2/c**2)",
        "arctan(a*b/c)",
    ],
)
def test_an_exact_law_holds_far_beyond_its_rows(law):
    X = table(300, a=(1, 3), b=(1, 3), c=(1, 3), d=(1, 3))
    model, far = fitted(X, X.eval(law)), X * [3, 0.5, 2, 4]
    assert model.predict(far) == pytest.approx(far.eval(law), rel=1e-9, abs=0)
    assert model.model_.size <= 17


def test_noise_leaves_exponents_round_and_a_laws_pole_in_place():
    X = table(2000, m=(1, 5), v=(1, 2), c=(3, 10))
    model, fast = fitted(X, noisy(X.eval("m/sqrt(1 - v**2/c**2)"), 0.01)), X.assign(v=2.9)
    assert model.predict(fast) == pytest.approx(fast.eval("m/sqrt(1 - v**2/c**2)"), rel=0.002)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.integers(3, 30), st.sampled_from([-2.5, -1, 0.37, 1.5, 4, "growth", "decay"]), st.booleans(), st.integers(0, 99)
)
def test_power_laws_and_exponentials_come_back_over_any_decades(decades, kind, relative, seed):
    rng = np.random.default_rng(seed)
    shares, scale = rng.random(60), float(f"3.7e{rng.integers(-12, 12)}")
    if isinstance(kind, str):
        x = shares * decades * np.log(10) / 0.35
        y = scale * np.exp((0.35 if kind == "growth" else -0.35) * x)
    else:
        x = 10 ** ((shares - 0.3) * decades / abs(kind))
        y = scale * x**kind
    model = fitted(x[:, None], y, 1 / y**2 if relative else None)
    assert model.predict(x[:, None]) == pytest.approx(y, rel=1e-9, abs=0), model.formula_
    assert model.model_.size <= 6, model.formula_


@pytest.mark.parametrize("relative", [True, False])
def test_a_noisy_rate_law_is_right_on_its_smallest_rows_too(relative):
    T = np.linspace(400, 1200, 50)
    true = 3.7e13 * np.exp(-21345 / T)
    rate = true * np.random.default_rng(0).normal(1, 0.01, 50)
    model = fitted(T[:, None], rate, 1 / rate**2 if relative else None)
    assert model.predict(T[:, None]) == pytest.approx(true, rel=0.03, abs=0)


def test_a_few_noisy_rows_give_a_plain_power_law():
    d, N = (each.ravel() for each in np.meshgrid([2, 4, 8, 16, 32], [100, 400, 1000, 2000]))
    y = 1.8 * d**0.25 * N**-0.53 * np.random.default_rng(0).normal(1, 0.03, 20)
    powers = fitted(pd.DataFrame({"d": d, "N": N}), y, 1 / y**2).sympy().as_powers_dict()
    assert {str(base): float(power) for base, power in powers.items() if base.is_Symbol} == pytest.approx(
        {"d": 0.25, "N": -0.53}, abs=0.02
    )


@pytest.mark.parametrize("coarse", [np.float32, np.vectorize(lambda value: float(f"{value:.6g}"))])
def test_rounded_data_give_no_tiny_constants(coarse):
    X = np.random.default_rng(3).uniform(1, 9, (200, 2))
    assert fitted(coarse(X), coarse(6.626 / X.prod(axis=1))).formula_ == "6.626/(x0*x1)"


def test_a_fast_wave_is_read_from_the_spectrum():
    x = np.linspace(0, 1, 500)
    model = fitted(x[:, None], x * np.sin(200 * x))
    assert model.formula_ == "x0*sin(200*x0)"


def test_a_wave_in_a_product_of_centred_columns():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 4))
    true = np.cos(2 * (X[:, 0] + 1.2) * (X[:, 1] - 0.9)) + X[:, 2]
    assert fitted(X, noisy(true, 0.1)).score(X, true) > 0.998


def test_pure_noise_gives_a_constant():
    X = table(1000, a=(1, 3), b=(1, 3), c=(1, 3))
    assert fitted(X, np.random.default_rng(5).normal(5, 1, 1000)).model_.size == 1


def test_a_skeleton_reaches_scipys_minimum():
    X = table(100, a=(1, 3), b=(1, 3)).to_numpy()
    y = noisy(2 * X[:, 0] * np.tanh(0.4 * X[:, 1] ** 1.3) ** 1.5, 0.01)
    space = Space(X, None, None)
    inner = space.function(Op.TANH, space.product(1.0, np.array([0.0, 1.0])), power=1.2, loose=True)
    fit = Points(space, X, y, np.ones(100)).fit(
        space.function(BRACKET, space.product(3.0, np.array([0.8, 0.1]), inner)), 200
    )

    def misses(c):
        return c[0] * np.prod(X ** c[1:3], axis=1) * np.tanh(c[3] * np.prod(X ** c[4:6], axis=1)) ** c[6] - y

    best = least_squares(misses, [2, 1, 0, 0.4, 0, 1.3, 1.5])
    assert fit.error == pytest.approx(2 * best.cost / (100 * y.var()), rel=0.002)


class TestUnits:
    UNITS = {"length": "m", "g": "m/s**2", "mass": "kg"}  # noqa: RUF012

    def run(self, X, y, **units):
        encoding = deapx.Terms(**units)
        return deapx.run(deapx.Regression(X, y), "lahc:history=10,block=25", encoding=encoding, evaluations=150, seed=0)

    def test_they_settle_what_the_rows_cannot(self):
        X = table(200, length=(1, 3), g=(9.78, 9.83), mass=(1, 2))
        model = self.run(X, noisy(2 * np.pi * np.sqrt(X.length / X.g), 0.01), units=self.UNITS, target_unit="s").model
        assert model.predict(X.assign(g=1.62)) == pytest.approx(2 * np.pi * np.sqrt(X.length / 1.62), rel=0.005)
        assert note(model.formulas.outputs[0], list(X), self.UNITS, "s") is None

    def test_a_constant_may_have_units_and_that_is_said(self):
        X, units = table(100, t=(1, 3)), {"t": "s"}
        model = self.run(X, 4.9 * X.t**2, units=units, target_unit="m").model
        assert model.formula == "4.9*t**2"
        assert "units given" in note(model.formulas.outputs[0], ["t"], units, "m")

    @pytest.mark.parametrize(
        ("units", "target_unit", "message"),
        [
            ({"t": "s"}, None, "both"),
            ({"time": "s"}, "m", "lacks 't'"),
            (["s", "m"], "m", "each of the 1"),
            (["blorps"], "m", "blorps"),
            (["s"], "m/(", "Cannot read"),
        ],
    )
    def test_bad_ones_are_named(self, units, target_unit, message):
        X = table(9, t=(1, 3))
        with pytest.raises(deapx.OptionError, match=message):
            self.run(X, X.t, units=units, target_unit=target_unit)


def test_a_users_function_gets_a_scale():
    X = table(150, a=(-3, 3), b=(1, 2))
    problem = deapx.Regression(X, 2 * erf(0.6 * X.a) + X.b, primitives=["add", "mul", erf])
    result = deapx.run(problem, "lahc:history=10,block=25", encoding="terms", evaluations=200, seed=0)
    assert result.formula in ("b + 2*erf(0.6*a)", "b - 2*erf(-0.6*a)")


def test_a_wide_linear_table_keeps_its_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 50))
    y = noisy(X @ rng.uniform(0.5, 1.5, 50), 0.3)
    line = LinearRegression().fit(X[:600], y[:600]).score(X[600:], y[600:])
    assert fitted(X[:600], y[:600], evaluations=40).score(X[600:], y[600:]) > line - 0.01


def test_a_rare_region_survives_the_sampling_of_rows():
    rng = np.random.default_rng(0)
    X = rng.random((40_000, 2))
    true = 5.0 * (X[:, 0] > 0.995)
    assert fitted(X, true + rng.normal(size=len(X)), evaluations=150).score(X, true) > 0.9


def test_a_rare_class_is_ranked_as_well_as_by_a_logistic_model():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 4))
    y = rng.random(len(X)) < expit(1.3 * X[:, 0] + X[:, 1] - 6.6)
    ours = deapx.SymbolicClassifier(random_state=0, evaluations=30).fit(X, y).predict_proba(X)[:, 1]
    theirs = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    assert roc_auc_score(y, ours) > roc_auc_score(y, theirs) - 0.01
    assert ours.mean() == pytest.approx(y.mean(), rel=0.1)


def test_an_indicator_is_shown_without_a_power():
    X = table(60, a=(1, 3), flag=(0, 1)).round({"flag": 0})
    model = fitted(X, 2 * X.a * X.flag, initial=["a*flag**3"], evaluations=1)
    assert model.formula_ == "2*a*flag"

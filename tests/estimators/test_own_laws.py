"""A user's own law, against SciPy and NIST."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nist import read_case
from scipy.optimize import curve_fit

import deapx
from deapx.tasks.law import Law

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
X = pd.DataFrame({"x": np.linspace(-3, 3, 40)})
NOISE = np.random.default_rng(0).normal(0, 0.01, 40)
TIMES, UPTAKE = pd.DataFrame({"t": [1.0, 2, 3, 4, 6, 8, 12]}), np.array([52.0, 70, 79, 90, 99, 108, 112])
SATURATION = "top * (1 - exp(-k*t))"
NIST = "BoxBOD Chwirut2 DanWood ENSO Eckerle4 Gauss1 Gauss3 Kirby2 Lanczos1 Lanczos3 MGH09 MGH10 MGH17 Misra1a Misra1c"
NIST += " Nelson Rat42 Roszman1 Thurber"


def fitted(X, y, weights=None, **options):
    return deapx.SymbolicRegressor(random_state=0, **options).fit(X, y, weights)


def saturation(t, top, k):
    return top * (1 - np.exp(-k * t))


def assert_as_scipys(regressor, values, covariance):
    expected = np.column_stack([values, np.sqrt(covariance.diagonal())])
    np.testing.assert_allclose(list(regressor.constants_.values()), expected, rtol=1e-3)


@pytest.mark.parametrize("name", NIST.split())
def test_nists_certified_results(shared, name):
    case = read_case(shared / "benchmarks" / "nist" / f"{name}.dat")
    for start in case.starts:
        regressor = case.fit(start)
        assert (case.digits(regressor) > [4, 2]).all() and regressor.converged_ and not regressor.notes_
    if name != "Gauss3":  # it takes seconds
        assert case.reaches(case.fit())


@pytest.mark.parametrize(
    "options", [{"law": SATURATION}, {"grammar": "<e> ::= c[0]*(1 - exp(-c[1]*t))", "linear_scaling": False}]
)
@pytest.mark.parametrize("sigma", [None, np.linspace(1, 3, 7)], ids=["plain", "weighted"])
def test_a_law_as_written_has_the_constants_of_curve_fit(options, sigma):
    regressor = fitted(TIMES, UPTAKE, None if sigma is None else sigma**-2, **options)
    assert_as_scipys(regressor, *curve_fit(saturation, TIMES["t"], UPTAKE, [100, 0.5], sigma))
    assert "*(1 - exp(-0." in regressor.formula_ and regressor.converged_


def test_a_law_is_typeset_as_written():
    regressor = fitted(TIMES, saturation(TIMES["t"], 110, 1 / 3), law="top*(1 - exp(-t/tau))")
    assert regressor.latex() == r"110 \cdot \left(1 - e^{- \frac{t}{3}}\right)"


def test_an_offset_is_added_to_a_grammars_law_only_if_needed_and_is_told():
    grammar = "<e> ::= c[0]*(1 - exp(-c[1]*t))"
    assert "An offset of" in fitted(TIMES, UPTAKE, grammar=grammar).notes_[0]
    exact = fitted(TIMES, saturation(TIMES["t"], 110, 0.5), grammar=grammar)
    assert [value for value, _ in exact.constants_.values()] == pytest.approx([110, 0.5]) and not exact.notes_


@pytest.mark.parametrize(
    ("law", "truth"),
    [
        ("c[0] + c[1]*x + c[2]*x**2", [1, 2, 3]),
        ("1/(c[0] + c[1]*x + x**2)", [2, 2]),
        ("exp(c[0] + c[1]*x)", [1, 0.5]),
        ("x/(c[0] + c[1]*x**2)", [0.2, 0.4]),
        ("c[0] + c[1]/(1 + exp((c[2] - x)/c[3]))", [5, 9, 1, 0.5]),
    ],
)
def test_linear_scaling_leaves_a_law_that_needs_none_its_constants(law, truth):
    def function(x, *c):
        return eval(law, {"exp": np.exp, "x": x, "c": c})

    y = function(X["x"], *truth) + NOISE
    assert_as_scipys(fitted(X, y, grammar=f"<e> ::= {law}"), *curve_fit(function, X["x"], y, truth))


def test_constants_inside_sums_and_quotients_come_back():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (100, 3)), columns=["a", "b", "d"])
    y, grammar = frame.eval("0.7*a/(b + 1) + d/2.5"), "<e> ::= (1 - c[0])*a/(b + 1) + d/(c[1] + 1)"
    assert [value for value, _ in fitted(frame, y, grammar=grammar).constants_.values()] == pytest.approx([0.3, 1.5])


@pytest.mark.parametrize(
    ("law", "truth", "lost", "kept"),
    [
        ("a*b*x + d", "2*x + 1", "a and b are", ["d"]),
        ("a*exp(b + k*x)", "2*exp(x/2)", "a and b are", ["k"]),
        ("top*(1 - exp(-k*(x + 4))) + d*x**2", "5 + x**2 + 0.1*exp(-20*(x + 3))", "k is", ["top", "d"]),
    ],
)
def test_what_is_not_identifiable_is_said_to_be_so(law, truth, lost, kept):
    regressor = fitted(X, X.eval(truth) + NOISE, law=law)
    assert list(regressor.constants_) == kept and f"{lost} not identifiable" in " ".join(regressor.notes_)
    assert regressor.score(X, X.eval(truth)) > 0.999


@pytest.mark.parametrize(("bounds", "name"), [({"top": (None, 100)}, "top"), ({"k": (0.7, 2), "top": (0, None)}, "k")])
def test_bounds_hold_as_in_curve_fit(bounds, name):
    limits = np.array([bounds.get(each, (None, None)) for each in ("top", "k")], float).T
    limits = np.where(np.isnan(limits), [[-np.inf], [np.inf]], limits)
    regressor = fitted(TIMES, UPTAKE, law=SATURATION, bounds=bounds)
    assert_as_scipys(regressor, *curve_fit(saturation, TIMES["t"], UPTAKE, [90, 1], bounds=limits))
    assert regressor.constants_[name].value in bounds[name] and f"{name} rests on its bound" in regressor.notes_[0]


def test_a_start_chooses_among_minima():
    y = 2 * np.exp(-8 * (X["x"] + 1.5) ** 2) + np.exp(-8 * (X["x"] - 1.5) ** 2)
    options = {"law": "h*exp(-((x - x0)/w)**2)", "loss": "squared"}
    assert fitted(X, y, **options).constants_["x0"].value == pytest.approx(-1.5)
    assert fitted(X, y, start={"x0": 1.4, "w": 0.3}, **options).constants_["x0"].value == pytest.approx(1.5)


def test_a_narrow_peak_far_from_zero_has_its_errors():
    def peak(x, h, at, w):
        return h * np.exp(-(((x - at) / w) ** 2))

    y = peak(X["x"], 2, 0.5, 0.8) + NOISE
    values, covariance = curve_fit(peak, X["x"], y, [2, 0.5, 0.8])
    assert_as_scipys(fitted(X + 1.7e6, y, law="h*exp(-((x - at)/w)**2)"), np.add(values, [0, 1.7e6, 0]), covariance)


@settings(max_examples=10)
@given(st.floats(3, 30), st.sampled_from([None, "relative"]))
def test_an_exponential_over_many_decades_comes_back(decades, loss):
    T, energy = np.linspace(400, 1200, 30), round(decades * np.log(10) * 600)
    rate = 3.7e13 * np.exp(-energy / T)
    regressor = fitted({"T": T}, rate, law="A*exp(-E/T)", loss=loss)
    assert regressor.predict({"T": T}) == pytest.approx(rate, rel=1e-8, abs=0)


def test_a_factor_is_not_rounded_beyond_the_noise():
    T = np.linspace(400, 1200, 40)
    true = 3.7e13 * np.exp(-21345 / T)
    rate = true * (1 + NOISE)
    regressor = fitted({"T": T}, rate, rate**-2, grammar="<e> ::= exp(-c[0]/T)")
    assert regressor.predict({"T": T}) == pytest.approx(true, rel=0.01, abs=0)


def test_a_law_may_have_a_pole_but_is_told():
    regressor = fitted(X, 2 / (X["x"] - 1.1), law="a/(x - b)")
    assert regressor.formula_ == "2/(x - 1.1)" and "pole" in regressor.notes_[0]


def test_a_law_may_call_the_users_functions():
    def ramp(value):
        return max(value, 0.0)

    regressor = fitted(X, 3 * np.maximum(X["x"] - 0.4, 0), law="a*ramp(x - b)", primitives=[ramp])
    assert regressor.formula_ == "3*ramp(x - 0.4)"


def test_a_recursive_grammar_finds_its_law():
    grammar = "<e> ::= <e> + <t> | <t>\n<t> ::= c[0]*x | c[1]*exp(c[2]*x) | x*x"
    regressor = fitted(X, 2 * X["x"] + 5 * np.exp(-0.7 * X["x"]), grammar=grammar, evaluations=200)
    assert regressor.formula_ == "2*x + 5*exp(-0.7*x)"


def test_a_law_is_a_problem_like_any_other():
    problem = Law(deapx.Regression(TIMES, UPTAKE), "y = " + SATURATION, bounds={"k": (0, None)})
    result = deapx.run(pickle.loads(pickle.dumps(problem)), evaluations=1, seed=0)
    values, _ = curve_fit(saturation, TIMES["t"], UPTAKE, [100, 0.5])
    assert [value for value, _ in result.model.constants.values()] == pytest.approx(values, rel=1e-4)
    assert result.train == pytest.approx(np.sqrt(np.mean((saturation(TIMES["t"], *values) - UPTAKE) ** 2)), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"law": "a*tme + b"}, "uses no column"),
        ({"law": "a*time + b*times"}, "Did you mean 'time'"),
        ({"law": "a*time^2"}, r"write \*\*"),
        ({"law": "rate = a*time"}, "target is 'y'"),
        ({"law": "a*log(-time)"}, "undefined on some rows"),
        ({"law": "a*time", "start": {"b": 1}}, "no constant 'b'"),
        ({"law": "a*time", "start": {"a": 5}, "bounds": {"a": (0, 1)}}, "start of a"),
        ({"law": "a*time", "bounds": {"a": (2, 1)}}, "must rise"),
        ({"grammar": "<e> ::= c[0]*time", "bounds": {"c[1]": (0, None)}}, r"no constant 'c\[1\]'"),
        ({"law": "a*time", "grammar": "<e> ::= time"}, "either"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(deapx.DeapxError, match=message):
        fitted(TIMES.rename(columns={"t": "time"}), UPTAKE, **options)

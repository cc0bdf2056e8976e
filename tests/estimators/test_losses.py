"""Losses against scikit-learn's linear models, and outliers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import HuberRegressor, LinearRegression, PoissonRegressor, QuantileRegressor

import deapx
from deapx.data.arrays import Rows
from deapx.tasks.outliers import gross_outliers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
X = RNG.uniform(1, 5, (300, 2))
LAW = X[:, 0] * X[:, 1] + 10
NOISY = LAW + RNG.normal(0, 0.3, 300)
SKEWED = 3 * X[:, 0] + 2 + RNG.exponential(1, 300) ** 2


def fitted(X, y, **options):
    return deapx.SymbolicRegressor(random_state=0, **options).fit(X, y)


def pinball(y, predictions):
    return np.maximum(0.9 * (y - predictions), 0.1 * (predictions - y))


def spoilt(y, size):
    rng, y = np.random.default_rng(1), y.copy()
    rows = np.sort(rng.choice(len(y), len(y) // 20, replace=False))
    y[rows] += size * y.std() * rng.uniform(1, 2, len(rows))
    return y, rows.tolist()


@pytest.mark.parametrize(
    ("loss", "oracle", "weights"),
    [
        ("squared", LinearRegression(), None),
        ("relative", LinearRegression(), SKEWED**-2),
        ("absolute", QuantileRegressor(alpha=0), None),
        ("huber", HuberRegressor(alpha=0, tol=1e-9), None),
        (pinball, QuantileRegressor(quantile=0.9, alpha=0), None),
        (lambda y, predictions: np.abs(y - predictions).mean(), QuantileRegressor(alpha=0), None),
    ],
)
def test_a_laws_constants_minimise_the_loss(loss, oracle, weights):
    expected = oracle.fit(X[:, :1], SKEWED, weights).predict(X[:, :1])
    assert fitted(X, SKEWED, law="a*x0 + b", loss=loss).predict(X) == pytest.approx(expected, rel=2e-3)


def test_counts_get_the_constants_and_errors_of_poisson_regression():
    counts = np.random.default_rng(2).poisson(np.exp(X[:, 0] - 2))
    oracle, design = PoissonRegressor(alpha=0, tol=1e-10).fit(X[:, :1], counts), np.c_[np.ones(300), X[:, 0]]
    errors = np.sqrt(np.linalg.inv(design.T * oracle.predict(X[:, :1]) @ design).diagonal())
    found = fitted(X, counts, law="exp(a + b*x0)", loss="poisson").constants_
    np.testing.assert_allclose([*found.values()], np.c_[[oracle.intercept_, *oracle.coef_], errors], rtol=1e-3)
    searched = fitted(X, counts, loss="poisson", evaluations=60).predict(X)
    assert searched.min() > 0 and np.median(np.abs(searched / np.exp(X[:, 0] - 2) - 1)) < 0.1
    with pytest.raises(deapx.DataError, match="needs counts"):
        fitted(X, -counts, loss="poisson")


@pytest.mark.parametrize(("loss", "share"), [("absolute", 0.5), (pinball, 0.9)])
def test_a_search_follows_its_loss(loss, share):
    regressor = fitted(X, SKEWED, loss=loss, evaluations=150)
    assert (regressor.predict(X) > SKEWED).mean() == pytest.approx(share, abs=0.02)
    assert regressor.model_ in regressor.front_ and "x0" in regressor.formula_


@pytest.mark.parametrize("loss", [None, "huber", "absolute"])
@pytest.mark.parametrize("size", [4, 1000])
def test_gross_outliers_do_not_wreck_the_fit(loss, size):
    y, rows = spoilt(NOISY, size)
    regressor = fitted(X, y, loss=loss, evaluations=150)
    assert regressor.score(X, LAW) > 0.999 and regressor.outliers_ == (rows if loss is None else [])


def test_a_robust_loss_chooses_among_laws_despite_outliers():
    regressor = fitted(X, spoilt(NOISY, 1000)[0], grammar="<e> ::= x0 | x0*x1", loss="huber", evaluations=20)
    assert regressor.law_ == "x0*x1" and regressor.score(X, LAW) > 0.999


@pytest.mark.parametrize("seed", [1, 2])
def test_outliers_that_a_formula_could_meet_with_spikes_are_found(seed):
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(1, 5, (560, 3))
    law = 10 * np.sin(inputs[:, 0] * inputs[:, 1] / 8) + (inputs[:, 2] - 3) ** 2
    y = np.where(np.arange(60) < 3, -999, law[:60] + rng.normal(0, 0.1, 60))
    regressor = fitted(inputs[:60], y, evaluations=100)
    assert regressor.outliers_ == [0, 1, 2] and regressor.score(inputs[60:], law[60:]) > 0.95


def test_an_outlier_in_a_corner_is_not_fenced_off():
    inputs, y = np.vstack([X[:50], [5.2, 0.8]]), np.append(NOISY[:50], 150)
    assert fitted(inputs, y).outliers_ == [50]


def test_an_outlier_is_named_as_its_table_names_it():
    y = LAW * np.where(np.arange(300) == 3, 1000, 1)
    regressor = fitted(X, y)
    assert regressor.formula_ == "x0*x1 + 10" and "1 gross outlier" in regressor.notes_[0]
    assert "data row 4 (index 3)" in regressor.notes_[0]
    frame = pd.DataFrame(X, [f"s{row}" for row in range(300)], ["a", "b"])
    frame.loc["s0", "a"] = np.nan
    regressor = fitted(frame, y, law="k*a*b + d")
    assert regressor.outliers_ == ["s3"] and regressor.constants_["d"].value == pytest.approx(10)
    assert fitted(X, y, law="k*x0*x1 + d", loss="squared").constants_["d"].error > 100


@pytest.mark.parametrize("kind", ["normal", "student", "lognormal", "proportional", "region", "mostly zero"])
def test_tails_and_structure_are_no_outliers(kind):
    found = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        inputs, noise = rng.uniform(0, 1, (500, 3)), rng.normal(size=500)
        growth = np.exp(20 * inputs[:, 0])
        predictions, misses = {
            "normal": (inputs[:, 0], noise),
            "student": (inputs[:, 0], rng.standard_t(4, 500)),
            "lognormal": (inputs[:, 0], np.exp(0.7 * noise)),
            "proportional": (growth, 0.1 * growth * noise),
            "region": (inputs[:, 0], 0.01 * noise + 5 * (inputs[:, 1] > 0.96)),
            "mostly zero": (np.zeros(500), 1.0 * (noise > 2)),
        }[kind]
        found += gross_outliers(Rows(inputs, predictions + misses), predictions).any()
    assert found <= 2  # now and then one row of a long tail is gross

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import deapx
from deapx import SymbolicClassifier


@parametrize_with_checks([SymbolicClassifier(evaluations=15)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_boundary_that_no_line_can_draw():
    X, y = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    model = SymbolicClassifier(random_state=0, evaluations=100).fit(X[:200], y[:200])
    assert LogisticRegression().fit(X[:200], y[:200]).score(X[200:], y[200:]) < 0.65
    assert model.score(X[200:], y[200:]) > 0.96


def test_several_classes_with_names():
    iris = load_iris(as_frame=True)
    X, y = iris.data, pd.Series(iris.target_names[iris.target])
    model = SymbolicClassifier(random_state=0, evaluations=100).fit(X[::2], y[::2])
    probabilities = model.predict_proba(X[1::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == model.predict(X[1::2]).tolist()
    assert "score('virginica') = " in model.formula_


def test_probabilities_are_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2))
    chances = 1 / (1 + np.exp(1 - X[:, 0]))
    model = SymbolicClassifier(random_state=0, evaluations=1).fit(X, rng.random(3000) < chances)
    assert np.abs(model.predict_proba(X)[:, 1] - chances).mean() < 0.02


def test_a_rare_class_outlives_the_sampling_of_a_large_table():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    y = np.where(np.arange(len(X)) == 777, "rare", np.where(X[:, 0] > 0, "plus", "minus"))
    model = SymbolicClassifier(random_state=0, evaluations=5).fit(X, y)
    assert all(each.predict_proba(X[:1]).shape == (1, 3) for each in model.front_)
    assert model.score(X, y) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_a_stray_zero_or_a_speck_below_it_still_gets_a_label(seed):
    X = np.random.default_rng(seed).uniform([0, 1, 1], [9, 3, 3], (200, 3))
    X[:20, 0] = 0
    model = SymbolicClassifier(random_state=seed, evaluations=100).fit(X, np.sqrt(X[:, 0]) * X[:, 1] / X[:, 2] > 2)
    assert np.isfinite(model.predict_proba([[-1e-9, 2, 2], [4, 0, 2], [4, 2, 0]])).all()


def test_useless_columns_give_the_shares_of_the_classes():
    model = SymbolicClassifier(evaluations=5).fit(np.ones((10, 1)), [*"aaaaabbbcc"])
    assert model.predict_proba([[1.0]])[0] == pytest.approx([0.5, 0.3, 0.2], abs=0.005)


@pytest.mark.parametrize(
    ("y", "message"),
    [(["a"] * 4, "only one class"), (np.array(["a", 1, "a", 1], object), "mix"), (["a", None, "b", "a"], "row 1")],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(deapx.DataError, match=message):
        SymbolicClassifier().fit(np.arange(4.0)[:, None], y)


def test_classes_that_lines_tell_apart_get_a_short_model():
    rng, labels = np.random.default_rng(0), np.arange(240) % 3
    X = rng.normal(size=(240, 4)) + 6 * np.eye(4)[labels]
    classifier = SymbolicClassifier(random_state=0).fit(X, labels)
    assert classifier.score(X, labels) > 0.99
    assert classifier.model_.size <= 60

import random

import numpy as np
import pytest
from deap import gp

import deapx

from toys import blobs


def outputs_of(individual, pset, X):
    with np.errstate(all="ignore"):
        return np.column_stack([np.broadcast_to(gp.compile(tree, pset)(*X.T), len(X)) for tree in individual])


def mahalanobis_oracle(Z, y, new):
    distances = []
    for label in np.unique(y):
        members = Z[y == label]
        covariance = np.eye(Z.shape[1])
        if len(members) > Z.shape[1]:
            own = np.atleast_2d(np.cov((members - members[0]).T))
            if np.linalg.eigvalsh(own).min() > 0 and np.linalg.cond(own, 1) <= 1e10:
                covariance = own
        offsets = new - members.mean(axis=0)
        distances.append(np.einsum("ij,ij->i", offsets @ np.linalg.inv(covariance), offsets))
    return np.unique(y)[np.argmin(distances, axis=0)]


def random_individual(toolbox, dimensions):
    individual = toolbox.individual()
    del individual[:]
    for _ in range(dimensions):
        (individual,) = toolbox.add_dimension(individual)
    return individual


@pytest.mark.parametrize(("rows", "classes"), [(25, 2), (203, 3), (1300, 2), (400, 11)])
def test_accuracy_and_predictions_are_those_of_a_numpy_classifier(rows, classes):
    random.seed(rows)
    X, y = blobs(rows + 100, 60, classes)
    toolbox = deapx.Classification(X[:rows], y[:rows]).toolbox("multitree")
    compared = 0
    for dimensions in [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 21] * 3:
        individual = random_individual(toolbox, dimensions)
        Z = outputs_of(individual, toolbox.pset, X)
        if np.ptp(Z, axis=0).max() == 0:
            continue
        expected = mahalanobis_oracle(Z[:rows], y[:rows], Z)
        assert toolbox.evaluate(individual) == ((expected[:rows] == y[:rows]).mean(), toolbox.size(individual))
        assert np.array_equal(toolbox.model(individual).predict(X), expected)
        compared += 1
    assert compared > 30


def test_only_the_class_with_a_singular_covariance_uses_the_identity():
    X, y = blobs(200, 3, 2)
    X[y == 0, 2] = 0.1
    toolbox = deapx.Classification(X, y).toolbox("multitree")
    program = toolbox.program(toolbox.parse("x0; x1; x2"))
    first, second = np.array(toolbox.evaluate.func.objective.fitted(program).arguments[1])
    assert np.array_equal(first, np.eye(3))
    assert second.T @ second == pytest.approx(np.linalg.inv(np.cov(X[y == 1].T)))


def test_an_output_that_is_not_finite_is_the_worst():
    X, y = blobs(40, 2, 2)
    toolbox = deapx.Classification(X, y, primitives=["log"]).toolbox("multitree")
    assert toolbox.evaluate(toolbox.parse("x0; log(x1)"))[0] == -np.inf


def test_weights_count_as_repeated_rows_do_in_the_accuracy():
    X, y = blobs(90, 2, 3)
    weights = np.arange(90) % 4
    toolbox = deapx.Classification(X, y, weights=weights).toolbox("multitree")
    individual = toolbox.parse("x0; x1")
    right = toolbox.model(individual).predict(X) == y
    assert toolbox.evaluate(individual)[0] == pytest.approx(np.repeat(right, weights).mean())


def test_pruning_drops_each_dimension_that_does_not_help():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = np.arange(200) % 4
    X[:, 1] += 20 * (y % 2)
    X[:, 3] += 20 * (y // 2)
    problem, start = deapx.Classification(X, y), "x0; x1; x2; x3"
    result = deapx.run(problem, "generational:population=2", initial=[start] * 2, operators=["swap"], generations=1)
    assert str(result.population[0]) == "x1; x3"
    assert result.logbook[1]["nevals"] > 1  # pruning is paid for


def test_regression_is_least_squares_on_the_trees():
    random.seed(0)
    X, _ = blobs(700, 6, 1)
    y = 1e6 + X[:, 0] * X[:, 1] + np.sin(X[:, 2])
    toolbox = deapx.Regression(X, y, primitives=["add", "sub", "mul"]).toolbox("multitree")
    for dimensions in [1, 2, 3, 6, 11] * 6:
        individual = random_individual(toolbox, dimensions)
        Z = np.column_stack([outputs_of(individual, toolbox.pset, X), np.ones(len(X))])
        fit = Z @ np.linalg.lstsq(Z, y - 1e6, rcond=1e-9)[0] + 1e6
        assert toolbox.evaluate(individual)[0] == pytest.approx(np.sqrt(np.mean((fit - y) ** 2)), rel=1e-6, abs=1e-8)
        assert toolbox.model(individual).predict(X) == pytest.approx(fit, abs=1e-6)

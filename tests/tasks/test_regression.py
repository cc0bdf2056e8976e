import math
import pickle
import random
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

import deapx

from toys import data

SMALL = {"algorithm": "generational:population=60", "evaluations": 1200, "seed": 1}
FUNCTIONS = {name: getattr(deapx, name) for name in ("pdiv", "plog", "psqrt", "aq")}
FUNCTIONS |= {name: getattr(np, name) for name in ("sin", "tanh", "exp", "minimum", "maximum")}


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
@pytest.mark.parametrize("scaling", [True, False])
def test_the_formula_is_the_model_and_its_error_is_the_fitness(encoding, scaling):
    (X, y), (X_test, y_test) = data(), data(seed=1)
    problem = deapx.Regression(X, y, test=(X_test, y_test), linear_scaling=scaling)
    result = deapx.run(problem, encoding=encoding, **SMALL)
    by_hand = eval(result.formula, FUNCTIONS | {f"x{i}": X_test[:, i] for i in range(3)})
    assert np.array_equal(np.broadcast_to(by_hand, 60), result.predict(X_test))
    assert result.test == pytest.approx(np.sqrt(np.mean((by_hand - y_test) ** 2)))
    was_pruned = any("The model keeps" in note for note in result.notes)
    assert was_pruned != (result.train == pytest.approx(result.best.fitness.values[0]))
    assert np.array_equal(pickle.loads(pickle.dumps(result)).predict(X), result.predict(X))


def test_ge_fitness_is_that_of_pythons_reading_of_the_phenotype():
    random.seed(0)
    X, y = data()
    toolbox = deapx.Regression(X, y, grammar=deapx.regression_grammar(3), linear_scaling=False).toolbox("ge")
    agreed = []
    for genome in toolbox.population(n=300):
        text = re.sub(r"\d\d\.\d\d", lambda match: f"np.float64({match[0]})", genome.phenotype)
        with np.errstate(all="ignore"):
            expected = np.sqrt(np.mean((eval(text, FUNCTIONS | {"x": X.T, "np": np}) - y) ** 2))
        agreed.append(toolbox.evaluate(genome)[0] == pytest.approx(expected if expected < np.inf else np.inf, rel=1e-9))
    assert sum(agreed) >= 295  # the sine of a huge number magnifies the last bit of its argument


def test_a_column_vector_y_is_flattened_and_integers_are_computed_as_floats():
    X = np.array([[100_000], [200_000], [3]])
    toolbox = deapx.Regression(X, X.astype(float) ** 4, linear_scaling=False).toolbox()
    assert toolbox.evaluate(toolbox.parse("(x0*x0)*(x0*x0)")) == (0.0,)


@pytest.mark.parametrize("encoding", ["tree", "multitree"])
def test_a_constant_target_is_predicted_exactly(encoding):
    X, _ = data()
    assert set(deapx.run(deapx.Regression(X, np.full(60, 42)), encoding=encoding, **SMALL).predict(X)) == {42.0}


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1, 1e8), (1e9, 0)])
def test_the_units_of_y_do_not_change_a_scaled_error(factor, offset):
    random.seed(0)
    X, y = data()
    plain, moved = deapx.Regression(X, y).toolbox(), deapx.Regression(X, y * factor + offset).toolbox()
    for tree in plain.population(n=100):
        assert moved.evaluate(tree)[0] / factor == pytest.approx(plain.evaluate(tree)[0], rel=1e-6)


def test_bad_data_is_named_by_row_and_column():
    X, y = data()
    X[7, 2] = np.nan
    with pytest.raises(deapx.DataError, match="nan in row 7, column 'c'"):
        deapx.Regression(pd.DataFrame(X, columns=list("abc")), y)
    y[3] = np.inf
    with pytest.raises(deapx.DataError, match="inf in row 3"):
        deapx.Regression(X[:, :2], y)
    with pytest.raises(deapx.DataError, match="column 'kind'"):
        deapx.Regression(pd.DataFrame({"size": [1, 2], "kind": ["a", "b"]}), [1, 2])
    with pytest.raises(deapx.DataError, match="each of the 60 rows"):
        deapx.Regression(X[:, :2], y[:5])


def test_any_column_name_works_and_predict_matches_by_name():
    names = ["body mass", "add", "x0", "class", "höhe", "a`b"]
    frame = pd.DataFrame(data(columns=6)[0], columns=names)
    problem = deapx.Regression(frame, frame["body mass"] * frame["x0"] + frame["a`b"], linear_scaling=False)
    for encoding in ("tree", "ge"):
        result = deapx.run(problem, encoding=encoding, initial=["`body mass` * x0 + `a``b`"], **SMALL)
        assert (result.formula, result.train) == ("`a``b` + `body mass`*x0", 0.0)
    assert np.array_equal(result.predict(frame[names[::-1]]), result.predict(frame.to_numpy()))
    with pytest.raises(ValueError, match="lacks 'x0'"):
        result.predict(frame.drop(columns="x0"))
    with pytest.raises(ValueError, match="2 columns, and 6"):
        result.predict(np.ones((4, 2)))


@pytest.mark.parametrize("text", ["add(x0)", "6*7 7", "__import__('os')", "x9", "sin(x0)", ""])
def test_bad_program_text_is_refused(text):
    with pytest.raises(deapx.ProgramError):
        deapx.run(deapx.Regression(*data()), initial=[text], **SMALL)


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
def test_a_user_adds_a_primitive_and_a_metric(encoding):
    def cube(x):
        return x * x * x

    X, y = data()
    problem = deapx.Regression(X, y, primitives=["add", "mul", cube, math.sin], metric=mean_absolute_error)
    result = deapx.run(problem, encoding=encoding, initial=["add(cube(x0), sin(x1))"], **SMALL)
    assert result.metric == "mean_absolute_error"
    assert result.best.fitness.values[0] == pytest.approx(np.abs(result.predict(X) - y).mean())


@pytest.mark.parametrize("encoding", ["tree", "multitree"])
def test_weights_are_repeated_rows(encoding):
    random.seed(0)
    (X, y), weights = data(), np.arange(60) % 3
    weighted = deapx.Regression(X, y, weights=weights).toolbox(encoding)
    repeated = deapx.Regression(np.repeat(X, weights, axis=0), np.repeat(y, weights)).toolbox(encoding)
    for individual in weighted.population(n=50):
        assert weighted.evaluate(individual) == pytest.approx(repeated.evaluate(individual))


def test_a_grammars_constants_are_fitted():
    X, _ = data()
    grammar = "<e> ::= <e>+<e> | <e>*<e> | sin(<e>) | x[<i>] | c[<i>]\n<i> ::= GE_RANGE:dataset_n_vars"
    problem = deapx.Regression(X, 2.5 * X[:, 1] + np.sin(1.3 * X[:, 0]), grammar=grammar, linear_scaling=False)
    result = deapx.run(problem, encoding="ge", initial=["c[0]*x[1]+sin(c[1]*x[0])"], **SMALL | {"evaluations": 200})
    assert result.train < 1e-9
    assert "c[" not in result.formula


def test_baselines_are_scikit_learns():
    (X, y), (X_test, y_test) = data(200), data(100, seed=1)
    baselines = deapx.Regression(X, y, test=(X_test, y_test)).baselines()
    linear = LinearRegression().fit(X, y).predict(X_test)
    assert baselines["linear"]["test"] == pytest.approx(np.sqrt(np.mean((linear - y_test) ** 2)))
    assert baselines["constant"]["train"] == pytest.approx(y.std())
    labels, labels_test = (np.digitize(each[:, 0] + each[:, 1] ** 2, [0.5, 2]) for each in (X, X_test))
    baselines = deapx.Classification(X, labels, test=(X_test, labels_test)).baselines()
    assert baselines["linear"]["test"] == LinearDiscriminantAnalysis().fit(X, labels).score(X_test, labels_test)
    assert baselines["constant"]["train"] == np.bincount(labels).max() / 200


def test_a_table_file_is_a_problem(tmp_path):
    X, y = data()
    frame = pd.DataFrame({"yield": y, "a": X[:, 0], "site": ["north", "south"] * 30, "c": X[:, 2]})
    frame.to_csv(tmp_path / "field.csv", sep=";", decimal=",", index=False)
    result = deapx.run(f"{tmp_path}/field.csv:target=yield", **SMALL)
    assert result.test < result.baselines["constant"]["test"]
    assert result.predict(frame).shape == (60,)
    assert "site" in " ".join(result.notes)
    assert deapx.run(f"{tmp_path}/field.csv:target=site", **SMALL).metric == "accuracy"


def test_a_caret_for_a_power_is_refused_and_pi_and_ln_are_known():
    X, _ = data()
    with pytest.raises(deapx.GrammarError, match=r"write \*\*"):
        deapx.Regression(X, X[:, 0], grammar="<e> ::= x[0] | <e>^2").toolbox("ge")
    problem = deapx.Regression(X, np.pi * np.log(X[:, 0] ** 2), grammar="<e> ::= pi*ln(x0**2)", linear_scaling=False)
    assert deapx.run(problem, "lahc", encoding="ge", evaluations=1).train < 1e-14


def test_a_users_function_and_a_builtin_never_print_under_one_name():
    def pdiv(a, b):
        return a - b

    toolbox = deapx.Regression(*data(), primitives=["div", pdiv], linear_scaling=False).toolbox()
    assert toolbox.model(toolbox.parse("pdiv(div(x0, x1), x2)")).formula == "pdiv(div(x0, x1), x2)"


def test_the_linear_baseline_survives_odd_units_and_nearly_collinear_columns():
    X, y = data(100)
    exact = deapx.Regression(X, y).baselines()["linear"]["train"]
    assert deapx.Regression(X * [1e-9, 1, 1e9], y).baselines()["linear"]["train"] == pytest.approx(exact)
    twin = np.column_stack([X, X[:, 0] + 1e-9 * data(100, seed=1)[0][:, 0]])
    apart = np.column_stack([X, X[:, 0] + 0.01])
    assert deapx.Regression(twin, y, test=(apart, y)).baselines()["linear"]["test"] == pytest.approx(exact, rel=0.01)

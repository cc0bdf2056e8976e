"""A regression's defaults: scaled inputs, and a final model that is pruned and bounded."""

import pickle

import numpy as np
import pytest
from deap import gp
from hypothesis import given, settings
from hypothesis import strategies as st

import deapx
from deapx.engine.code import Op, symbol
from deapx.symbolic.intervals import bounds

from toys import data

FUNCTIONS = {"aq": deapx.aq, "plog": deapx.plog, "minimum": np.minimum, "maximum": np.maximum}
PLAIN = ["add", "sub", "mul", "div"]
SMALL = {"algorithm": "generational:population=50", "evaluations": 500, "seed": 1}


def result_of(text, X, y, **options):
    return deapx.run(deapx.Regression(X, y, **options), "lahc", initial=[text], evaluations=1)


def in_odd_units(seed=0):
    X, y = data(seed=seed)
    return X * [1e-4, 300, 1] + [0, 0, 1e6], y


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
def test_units_do_not_matter_to_the_search_and_the_formula_is_in_them(encoding, tmp_path):
    (X, y), (X_test, y_test) = in_odd_units(), in_odd_units(seed=1)
    result = deapx.run(deapx.Regression(X, y, test=(X_test, y_test)), encoding=encoding, evaluations=2500, seed=1)
    assert result.test < 0.6 * result.baselines["constant"]["test"]
    by_hand = eval(result.formula, FUNCTIONS | {f"x{i}": X_test[:, i] for i in range(3)})
    assert np.array_equal(by_hand, result.predict(X_test))
    assert result.test == pytest.approx(np.sqrt(np.mean((by_hand - y_test) ** 2)))
    result.model.save(tmp_path / "model.json")
    assert np.array_equal(deapx.SymbolicModel.load(tmp_path / "model.json").predict(X_test), by_hand)


def test_a_tree_with_scaled_inputs_is_an_ordinary_one_to_deap_and_as_text():
    X, y = in_odd_units()
    problem = deapx.Regression(X, y, linear_scaling=False)
    toolbox, trees = pickle.loads(pickle.dumps(problem.toolbox())), deapx.run(problem, **SMALL).population
    assert any("sub(x2, 1000000.0)" in str(tree) for tree in trees)
    for tree in trees:
        error = np.sqrt(np.mean((gp.compile(tree, toolbox.pset)(*X.T) - y) ** 2))
        assert tree.fitness.values[0] == pytest.approx(error)
        assert toolbox.evaluate(again := toolbox.parse(str(tree))) == tree.fitness.values and len(again) == len(tree)


@pytest.mark.parametrize("algorithm", ["generational:population=100", "lahc"])
@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
def test_noise_is_not_taken_for_a_model(algorithm, encoding):
    rows = np.random.default_rng(1).standard_t(3, (530, 9))
    X, y = rows[:, 1:], rows[:, 0]
    result = deapx.run(
        deapx.Regression(X[:30], y[:30], test=(X[30:], y[30:])), algorithm, encoding=encoding, evaluations=3000, seed=1
    )
    assert result.test < 1.2 * result.baselines["constant"]["test"]
    assert result.train > result.best.fitness.values[0] and "30 training rows support no more" in result.notes[0]


def test_a_rough_formula_is_bounded_but_not_on_the_training_rows():
    X, y = data()
    guarded, plain = (result_of("x0 * x2", X, y, safeguard=flag) for flag in (True, False))
    assert guarded.predict(X) == pytest.approx(plain.predict(X), abs=0.01)
    assert np.ptp(guarded.predict(100 * X)) < 1.2 * np.ptp(y) < 0.001 * np.ptp(plain.predict(100 * X))


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_law_is_found_in_a_long_program_and_extrapolates(noise):
    generator = np.random.default_rng(0)
    X = generator.uniform(1, 9, (100, 2))
    y = 3 * X[:, 0] * X[:, 1] * generator.normal(1, noise, 100)
    result = result_of("x0 * x1 + 0.01 * aq(x0 * x0 * x0 * x0, x1 * x1) * (x1 - x0) * aq(1, x0 * 500)", X, y)
    assert "aq" not in result.formula and "minimum" not in result.formula
    assert result.predict([[100, 200]]) == pytest.approx(60_000, rel=0.01)
    assert noise or result.formula == "3*x0*x1"


def test_a_short_close_formula_with_a_pole_nearby_is_no_law():
    x = np.linspace(1, 9, 50)
    y = 1 / (12 - x) + np.random.default_rng(0).normal(0, 0.001, 50)
    assert result_of("div(1, 12 - x0)", x, y, primitives=PLAIN, safeguard=True).predict([11.999]) < 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_trend_is_held_where_the_formula_turns_back(sign):
    x = np.arange(1.0, 51)
    result = (
        result_of("x0 * (110 - x0)", sign * x, sign * np.sqrt(x))
        if sign > 0
        else result_of("x0 * (110 + x0)", -x, -np.sqrt(x))
    )
    near, far = sign * result.predict(sign * np.array([50.0, 140]))
    assert near <= far < 8


def test_validation_rows_choose_the_model_and_are_not_searched():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(80, 6))
    problem = deapx.Regression(X, X[:, 0] + generator.normal(0, 2, 80), validation=0.25, safeguard=False)
    assert (len(problem.train.y), len(problem.validation.y)) == (60, 20)
    assert sorted([*problem.train.X[:, 0], *problem.validation.X[:, 0]]) == sorted(X[:, 0])
    result = deapx.run(problem, evaluations=5000, seed=1)
    whole = deapx.run(
        deapx.Regression(*problem.train[:2], test=problem.validation[:2], safeguard=False), evaluations=5000, seed=1
    )
    assert str(whole.best) == str(result.best) and result.validation < whole.test
    assert "validation rmse" in repr(result) and result.summary()["validation"] == result.validation


def test_a_result_that_loses_to_a_constant_says_so():
    X, y = data()
    assert "worse than a constant" not in repr(result_of("x0 * x2", X, y, test=(X, y)))
    assert "worse than a constant on the test rows" in repr(result_of("x0 * x2", X, y, test=(X, 6 - y)))
    assert "worse than a constant on the training rows" in repr(
        result_of("x0 * x1 * x1 * 9", X, y, linear_scaling=False)
    )
    labels = deapx.Classification(X, X[:, 0] > 0, test=(X, X[:, 0] < 0))
    assert "worse than a constant on the test rows: accuracy" in deapx.run(labels, **SMALL).notes[0]


def test_named_primitives_and_given_grammars_are_left_as_they_are():
    X, y = in_odd_units()
    for result in (
        deapx.run(deapx.Regression(X, y, primitives=PLAIN), **SMALL),
        deapx.run(deapx.Regression(X, y, grammar="lahc"), encoding="ge", **SMALL),
        deapx.run(deapx.Regression(X, y), encoding=deapx.GE("<e> ::= x0 | x1 | <e> * <e>"), **SMALL),
    ):
        assert "minimum" not in result.formula and "aq" not in result.formula and "1000000.0" not in str(result.best)


def test_options_reach_bundled_problems_and_tables(tmp_path):
    np.savetxt(tmp_path / "t.csv", np.column_stack(data()), delimiter=",", header="a,b,c,y", comments="")
    for name in "keijzer6", "quartic", str(tmp_path / "t.csv"):
        problem = deapx.run(f"{name}:primitives=[add,mul],constants=[2,3],metric=mae,validation=0.2", **SMALL).problem
        assert (problem.primitives, problem.constants, problem.metric) == (["add", "mul"], (2, 3), "mae")
        assert problem.validation is not None
    with pytest.raises(deapx.OptionError, match="Did you mean 'safeguard'"):
        deapx.run("keijzer6:safegard=false")
    with pytest.raises(deapx.OptionError, match="scale_inputs needs"):
        deapx.run("keijzer6:primitives=[add],scale_inputs=true")


@settings(max_examples=25)
@given(
    rows=st.sampled_from([1, 2, 3, 8, 40]),
    scales=st.lists(st.sampled_from([0, 1e-30, 1, 1e30]), min_size=3, max_size=3),
    offset=st.sampled_from([0, 1e12]),
    encoding=st.sampled_from(["tree", "ge", "multitree"]),
    algorithm=st.sampled_from(["lahc", "generational:population=30"]),
)
def test_any_table_gives_a_finite_model_no_worse_than_its_mean(rows, scales, offset, encoding, algorithm):
    X, y = data(rows, columns=2)
    X, y = X * scales[:2] + [offset, 0], y * scales[2]
    result = deapx.run(deapx.Regression(X, y), algorithm, encoding=encoding, evaluations=300, seed=1)
    assert result.train <= 1.001 * y.std() + 1e-12 * np.abs(y).max()
    assert np.isfinite(result.predict(3 * X)).all()


@given(st.sampled_from([Op.SIN, Op.COS, Op.TAN, Op.ASIN, Op.ACOS, Op.ATAN]), st.floats(-20, 20), st.floats(0, 7))
def test_intervals_of_circular_functions_are_tight(opcode, low, width):
    function = getattr(np, opcode.name.lower().replace("a", "arc", 1) if opcode.name[0] == "A" else opcode.name.lower())
    with np.errstate(all="ignore"):
        values = function(np.linspace(low, low + width, 5000))
    if (found := bounds(symbol(opcode, 1) + symbol(Op.COLUMN), [(low, low + width)])) is None:
        assert not np.abs(values).max() < 1000
    else:
        assert found == pytest.approx((values.min(), values.max()), abs=1e-5)


def test_a_column_that_counts_against_its_relative_is_not_held():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 100))
    X = np.column_stack([a, a + 0.1 * b])
    assert "minimum" not in result_of("x0 + x0 - x1", X, 2 * X[:, 0] - X[:, 1] + 0.01 * noise).formula

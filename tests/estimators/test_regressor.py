import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import erf
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import deapx
from deapx import SymbolicRegressor

from toys import generator_states

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 5, (120, 3))
NOISY = X[:, 0] * X[:, 1] + 3 * np.log(X[:, 2]) + RNG.normal(0, 1.5, 120)


def fitted(X, y, sample_weight=None, **options):
    return SymbolicRegressor(**{"random_state": 1, **options}).fit(X, y, sample_weight)


@parametrize_with_checks([SymbolicRegressor(evaluations=15)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "law",
    [
        "8.99*a*b/c**2",
        "b**2 + 2.5*sin(a)",
        "a*exp(-b*c)",
        "sqrt(a**2 + b**2)",
        "9.81*a*c + 0.5*a*b**2",
        "(a + b)/c",
        "3*a - 2*b + 7",
        "10/((a - 3)**2 + (b - 2)**2 + 5)",
    ],
)
def test_an_exact_law_comes_back_as_written(law):
    frame = pd.DataFrame(X, columns=list("abc"))
    model = fitted(frame, frame.eval(law))
    assert sorted(model.formula_) == sorted(law)  # in any order
    assert model.predict(frame * 3) == pytest.approx((frame * 3).eval(law), rel=1e-12)
    assert model.stop_reason_ == "exact"


def test_keplers_third_law(shared):
    planets = deapx.read_table(shared / "tables" / "kepler.dat")
    assert fitted(planets.drop(columns="p"), planets["p"]).formula_ == "0.36316*d**1.5"


def test_it_holds_its_own_against_a_line_where_the_line_is_nearly_right():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    line = LinearRegression().fit(X[:300], y[:300]).score(X[300:], y[300:])
    assert fitted(X[:300], y[:300]).score(X[300:], y[300:]) > line - 0.03


def test_pure_noise_in_a_wide_table_gives_next_to_nothing():
    rng = np.random.default_rng(1)
    assert fitted(rng.normal(size=(60, 200)), rng.normal(size=60), evaluations=150).model_.size <= 9


@pytest.mark.parametrize(("name", "least"), [("pagie1", 0.97), ("keijzer6", 0.99)])
def test_sane_between_and_beyond_the_rows(name, least):
    problem = deapx.default_registry().create("problem", name)
    assert fitted(problem.train.X, problem.train.y).score(problem.test.X, problem.test.y) > least


@pytest.mark.parametrize("value", [42, 0, 0.1 + 0.2, -1e-30])
def test_a_constant_target(value):
    model = fitted(X, np.full(len(X), value))
    assert model.predict(X[:2]).tolist() == [value] * 2 and model.model_.size == 1


@pytest.mark.parametrize(
    ("scale", "shift", "inputs"), [(1e-6, 0, 1), (1, 1e8, 1), (1e30, 0, 1), (1, 0, 1e-9), (1, 0, 1e9)]
)
def test_units_do_not_change_the_quality(scale, shift, inputs):
    y = NOISY * scale + shift
    assert fitted(X * inputs, y).score(X * inputs, y) == pytest.approx(fitted(X, NOISY).score(X, NOISY), abs=0.01)


def test_an_exact_law_survives_a_large_offset():
    assert fitted(X, X[:, 0] * X[:, 1] + 1e8).formula_ == "x0*x1 + 100000000"


def test_columns_that_matter_only_together():
    bits = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    assert fitted(bits, bits[:, 0] ^ bits[:, 1]).formula_ in ("(x0 - x1)**2", "(x1 - x0)**2")


def test_two_rows_prove_no_curve():
    assert fitted([[1], [2]], [2, 5]).model_.size == 1


def test_integer_columns_do_not_wrap_round():
    integers = np.arange(1, 61)[:, None] * 2000
    model = fitted(integers, integers[:, 0].astype(float) ** 4)
    assert model.predict(np.array([[100_000]])) == pytest.approx([1e20])


def test_a_column_vector_is_flattened():
    with pytest.warns(UserWarning, match="column-vector"):
        model = fitted(X, 2 * X[:, :1])
    assert model.formula_ == "2*x0" and model.predict(X).shape == (len(X),)


def test_several_targets_get_a_formula_each():
    targets = pd.DataFrame({"area": X[:, 0] * X[:, 1], "rate": 3 / X[:, 2]})
    model = fitted(X, targets)
    assert model.formula_ == ["x0*x1", "3/x2"] and [each.target for each in model.model_] == ["area", "rate"]
    assert model.predict(X) == pytest.approx(targets.to_numpy()) and model.score(X, targets) == pytest.approx(1)
    assert [each.size for each in model.choose(1).model_] == [1, 1]
    assert model.fit(X, targets["rate"]).formula_ == "3/x2"


def test_a_function_of_your_own_joins_the_search():
    model = fitted(X - 3, 2 * erf(X[:, 0] - 3) + X[:, 1] - 3, primitives=["div", erf])
    assert sorted(model.formula_) == sorted("2*erf(x0) + x1")
    assert pickle.loads(pickle.dumps(model)).predict([[0, 1, 1]]) == pytest.approx([1])


def test_units_reach_the_search():
    options = {"units": {"x0": "m", "x1": "s", "x2": "kg"}, "evaluations": 30}
    assert not fitted(X, X[:, 0] / X[:, 1], target_unit="m/s", **options).notes_
    with pytest.warns(UserWarning, match="constants in the formula have units"):
        fitted(X, X[:, 0] / X[:, 1], target_unit="kg", **options)


def test_a_plot_shows_the_rows_which_a_pickle_leaves_behind():
    model = fitted(X, NOISY, evaluations=30)
    fit, residuals, front = (figure := model.plot()).axes
    assert sorted(fit.lines[0].get_ydata()) == sorted(NOISY) and figure._repr_png_().startswith(b"\x89PNG")
    assert sorted(residuals.lines[1].get_ydata()) == pytest.approx(sorted(NOISY - model.predict(X)))
    assert (
        front.lines[0].get_xdata().tolist() == [each.size for each in model.front_]
        and "x_{0}" in figure.texts[0].get_text()
    )
    pickled = pickle.dumps(model)
    assert X[0, 0].tobytes() not in pickled
    with pytest.raises(deapx.OptionError, match=r"plot\(X, y\)"):
        pickle.loads(pickled).plot()
    assert len(pickle.loads(pickled).plot(X[:9], NOISY[:9]).axes[0].lines[0].get_xdata()) == 9


def test_bad_data_is_named():
    holed = X.copy()
    holed[7, 2] = np.nan
    with pytest.raises(deapx.DataError, match="row 7, column 2"):
        fitted(holed, NOISY)
    with pytest.raises(deapx.DataError, match="y is inf in row 3"):
        fitted(X, np.where(np.arange(len(X)) == 3, np.inf, NOISY))
    with pytest.raises(deapx.DataError, match="'x0' spans"):
        fitted(X * 1e200, NOISY)
    model = fitted(X, NOISY, evaluations=5)
    with pytest.raises(deapx.DataError, match="row 7, column 2"):
        model.predict(holed)
    for narrow in (X[:, :2], pd.DataFrame(X[:, :2])):
        with pytest.raises(ValueError, match="2 features"):
            model.predict(narrow)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"primitives": ["sine"]}, "Did you mean 'sin'"),
        ({"primitives": "sin"}, "must be a list"),
        ({"loss": "hubert"}, "Did you mean 'huber'"),
        ({"bounds": {"c[0]": (0, 1)}}, "for a law of your own"),
        ({"max_size": 0}, "max_size"),
        ({"parsimony": -1}, "parsimony"),
        ({"algorithm": "lach"}, "lahc"),
        ({"grammar": "<e> ::= x[0]", "encoding": "tree"}, "grammar selects"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(deapx.OptionError, match=message):
        fitted(X, NOISY, **options)


def test_frames_are_matched_by_name_and_their_repairs_are_told():
    frame = pd.DataFrame({"body mass": X[:, 0], "site": np.where(X[:, 1] > 3, "hill", "bay"), "spare": X[:, 2]})
    y = pd.Series(2 * X[:, 0] + 5 * (X[:, 1] > 3), name="height")
    frame.loc[4, "spare"] = np.nan
    with pytest.warns(UserWarning, match="Left out 1 row with no number in 'spare'"):
        model = fitted(frame, y)
    assert repr(model.model_) == "height = 2*`body mass` + 5*`site=hill`"
    assert any("indicators" in note for note in model.notes_)
    assert model.predict(frame[["site", "body mass"]]) == pytest.approx(y)
    with pytest.raises(deapx.DataError, match="lacks 'site'"):
        model.predict(frame[["body mass", "spare"]])


def test_weights_decide_which_rows_matter():
    y = np.where(np.arange(len(X)) < 60, 2 * X[:, 0], NOISY)
    assert fitted(X, y, np.arange(len(X)) < 60).formula_ == "2*x0"
    nearly = fitted(X, y, np.where(np.arange(len(X)) < 60, 1, 1e-7), evaluations=50)
    assert nearly.predict(X) == pytest.approx(2 * X[:, 0], abs=0.01)


def test_a_seed_fixes_the_model_whatever_the_order_of_rows_and_spares_the_global_generators():
    before = generator_states()
    first, again, other = (
        fitted(X[::step], NOISY[::step], random_state=seed, evaluations=80) for step, seed in [(1, 1), (-1, 1), (1, 2)]
    )
    assert first.formula_ == again.formula_
    assert first.logbook_.select("uses_extend") != other.logbook_.select("uses_extend")
    assert before == generator_states()
    assert pickle.loads(pickle.dumps(first)).predict(X).tolist() == first.predict(X).tolist()


def test_limits_and_primitives_are_kept():
    y = np.sin(3 * X[:, 0]) / X[:, 1] + np.exp(X[:, 2] / 3)
    model = fitted(X, y, primitives=["add", "mul"], max_size=20, evaluations=130)
    assert model.evaluations_ == 130 and 1 < model.model_.size <= 20
    assert all(each.sympy().is_polynomial() for each in model.front_)
    assert fitted(X, NOISY, seconds=0).stop_reason_ == "seconds"


def test_the_front_trades_size_for_accuracy():
    model = fitted(X, NOISY)
    sizes, scores = zip(*((each.size, each.train) for each in model.front_), strict=True)
    assert len(sizes) > 2 and list(sizes) == sorted(set(sizes)) and scores[0] < scores[1] < scores[2]
    assert model.model_ in model.front_
    assert model.choose(sizes[2] - 1).score(X, NOISY) == pytest.approx(scores[1])


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "generational:population=20", "controller": "pursuit"},
        {"algorithm": "easimple:population=20", "controller": "rand"},
        {"algorithm": "dlas"},
        {"encoding": "tree"},
        {"encoding": "multitree:initial_height=1", "algorithm": "generational:population=30"},
        {"encoding": "ge", "algorithm": "lahc-s:sample=200"},
    ],
)
def test_any_algorithm_controller_and_encoding(options):
    assert fitted(X, NOISY, evaluations=300, **options).score(X, NOISY) > 0.3


def test_a_grammar_has_its_constants_fitted():
    grammar = "<e> ::= exp(c[0] * <v>) | <v> + <v>\n<v> ::= x[0] | x[1] | x[2]"
    model = fitted(X, 3 * np.exp(0.7 * X[:, 1]), grammar=grammar, evaluations=100)
    assert model.formula_ == "3*exp(0.7*x1)"


def test_a_formula_to_start_from():
    y = np.sin(2.2 * X[:, 0] * X[:, 1] / X[:, 2])
    assert fitted(X, y, initial=["sin(2.15*x0*x1/x2)"], evaluations=2).formula_ == "sin(2.2*x0*x1/x2)"


def test_ctrl_c_leaves_a_fitted_estimator():
    class Impatient:
        @deapx.hookimpl
        def deapx_after_generation(self, run):
            if run.generation == 1:
                raise KeyboardInterrupt

    model = SymbolicRegressor(plugins=[Impatient()], random_state=0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, NOISY)
    assert model.stop_reason_ == "interrupted" and model.score(X, NOISY) > 0.7


def test_a_large_table_is_searched_on_a_sample_and_fitted_to_more():
    rng = np.random.default_rng(2)
    inputs = rng.uniform(1, 5, (60_000, 2))
    model = fitted(inputs, 1.5 * inputs[:, 0] * inputs[:, 1] + rng.normal(size=len(inputs)), evaluations=100)
    assert model.predict(inputs) == pytest.approx(1.5 * inputs[:, 0] * inputs[:, 1], abs=0.05)

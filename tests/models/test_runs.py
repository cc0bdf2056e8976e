"""The model of a run on data, whatever the encoding."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import deapx
from deapx.engine import primitives

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.uniform(1, 4, 90), "b": RNG.integers(0, 3, 90) * 1.0, "c": RNG.normal(size=90)})
Y = X.a**2 / (1 + X.b) + X.c + RNG.normal(0, 0.1, 90)
LABELS = np.array(["low", "mid", "top"])
KINDS = [(encoding, classes) for encoding in ("tree", "ge", "multitree", "terms") for classes in (0, 2)]


@pytest.fixture(scope="module", params=[*KINDS, ("multitree", 3), ("terms", 3)], ids=str)
def result(request):
    encoding, classes = request.param
    y = LABELS[pd.qcut(Y, classes, labels=False)] if classes else Y
    problem = (deapx.Classification if classes else deapx.Regression)(X[:60], y[:60], test=(X[60:], y[60:]))
    evaluations = 90 if encoding == "terms" else 600
    return deapx.run(problem, "generational:population=30", encoding=encoding, evaluations=evaluations, seed=1)


def test_the_scores_are_those_of_predict(result):
    for rows, score in ((result.problem.train, result.train), (result.problem.test, result.test)):
        assert result.problem.score(rows, result.predict(rows.X)) == pytest.approx(score, rel=1e-9)


def test_the_file_the_module_and_a_pickle_predict_the_same(result, tmp_path):
    expected, module = result.predict(X).tolist(), {}
    result.model.save(tmp_path / "m.json")
    loaded = deapx.SymbolicModel.load(tmp_path / "m.json")
    assert loaded.predict(X[["c", "b", "a"]]).tolist() == expected
    assert (
        (loaded.formula, loaded.test) == (result.formula, None) and loaded == result.model and 0.3 < loaded.train <= 1
    )
    exec(result.model.numpy(), module)
    assert module["predict"](X).tolist() == pickle.loads(pickle.dumps(result)).predict(X).tolist() == expected


def test_sympy_and_the_text_equal_predict(result):
    model, expected = result.model, result.predict(X)
    expression = model.sympy()
    expressions = list(expression.values()) if isinstance(expression, dict) else [expression]
    values = np.array(np.broadcast_arrays(*sympy.lambdify(sympy.symbols("a b c"), expressions)(*X.T.to_numpy())))
    if model.classes:
        assert LABELS[values.argmax(axis=0) if len(values) > 1 else 1 * (values[0] > 0)].tolist() == expected.tolist()
    else:
        assert values[0] == pytest.approx(expected, rel=1e-9)
        assert eval(model.formula, vars(np) | vars(primitives), dict(X)).tolist() == expected.tolist()
    assert model.latex().count("{") == model.latex().count("}") and "&=" in model.latex(terms_per_line=2)


def model_of(text, **options):
    toolbox = deapx.Regression(X, Y, grammar=f"<e> ::= {text}", linear_scaling=False, **options).toolbox("ge")
    return toolbox.model(toolbox.individual())


def test_every_primitive_is_exported_and_saved(tmp_path):
    calls = (f"{each.names[0]}({', '.join('aba'[: each.arity])})" for each in primitives.BUILTINS)
    text = re.sub(r"(arcsin|arccos)\(a\)", r"\1(tanh(a))", " + ".join(calls).replace("truediv(a, b)", "b/a"))
    model, module = model_of(text + " + minimum(a, inf)"), {}
    model.save(tmp_path / "m.json")
    exec(model.numpy(), module)
    expected = model.predictor(X.to_numpy())
    assert module["predict"](X) == pytest.approx(expected, rel=1e-12)
    assert deapx.SymbolicModel.load(tmp_path / "m.json").predict(X) == pytest.approx(expected, rel=1e-12)


def test_a_formula_is_simplified_unless_it_lives_on_rounding():
    assert model_of("a + a*(b - b) + pdiv(c, c) + a").formula == "2*a + 1"
    fragile = model_of("pdiv(1, (c + 100) - 100 - c)")
    assert "100" in fragile.formula and fragile.predict(X).tolist() == fragile.predictor(X.to_numpy()).tolist()


def test_a_users_function_predicts_but_is_never_saved(tmp_path):
    def cube(x):
        return x**3

    model = model_of("cube(a) + cube(a)", primitives=[cube])
    assert model.formula == "2*cube(a)" and model.predict(X) == pytest.approx(2 * X.a**3)
    with pytest.raises(deapx.OptionError, match="your own cube"):
        model.save(tmp_path / "m.json")


def test_a_circuit_is_saved_too(tmp_path):
    result = deapx.run("multiplexer:address=1", evaluations=1000, seed=1)
    result.model.save(tmp_path / "m.json")
    rows = result.problem.train
    assert (deapx.SymbolicModel.load(tmp_path / "m.json").predict(rows.X) == rows.y).sum() == result.train


def test_the_frozen_samples_of_version_2():
    samples = Path(__file__).parents[1] / "samples" / "model"
    table = {"a": [1.0, 4.0, 6.0], "b": [0.0, 8.0, 1.0]}
    assert json.loads((samples / "threshold-2.json").read_text())["version"] == 2
    assert deapx.SymbolicModel.load(samples / "threshold-2.json").predict(table).tolist() == ["yes", "no", "yes"]
    assert deapx.SymbolicModel.load(samples / "nearest-2.json").predict(table).tolist() == ["no", "yes", "yes"]


def test_a_small_run_prints_its_formula_without_the_heavy_libraries():
    code = "import sys, deapx; print(deapx.run('quartic', evaluations=500)); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pandas", "sympy", "scipy.optimize", "sklearn", "deapx.encodings.terms.moves"}.isdisjoint(loaded)


def test_a_problem_of_ones_own_may_make_a_plain_model():
    class Doubled(deapx.Regression):
        def model(self, language, objective, program):
            return deapx.Model(self, "twice the first column", lambda X: 2 * X[:, 0])

    result = deapx.run(Doubled(X, 2 * X.a, test=(X, 2 * X.a + 1)), evaluations=5)
    assert (result.formula, result.train, result.test) == ("twice the first column", 0, pytest.approx(1))
    assert result.predict(X[["c", "b", "a"]]).tolist() == (2 * X.a).tolist()

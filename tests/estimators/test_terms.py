"""The estimators' search as an ordinary encoding."""

import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import deapx

from toys import ALGORITHMS, Births, trace

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 4, (80, 3)), columns=["x1", "body mass", "exp"])
Y = X.x1 * np.sqrt(X["exp"]) + 3 / X["body mass"] + RNG.normal(0, 0.2, 80)
PROBLEMS = {"regression": deapx.Regression(X, Y), "classes": deapx.Classification(X, np.digitize(Y, [4.5, 6]))}
SHORT = {"algorithm": "lahc:history=5,block=10", "encoding": "terms", "seed": 1}


@pytest.mark.parametrize("algorithm", ALGORITHMS.values())
@pytest.mark.filterwarnings("ignore:Under easimple")
def test_a_watcher_and_a_pickle_change_nothing(algorithm):
    def run(toolbox, **options):
        result = deapx.run(toolbox, algorithm, evaluations=100, seed=2, **options)
        return trace(result), [model.formula for model in result.models]

    toolbox = PROBLEMS["regression"].toolbox("terms")
    assert run(toolbox) == run(toolbox, plugins=[Births()]) == run(pickle.loads(pickle.dumps(toolbox)))


@pytest.mark.parametrize("kind", PROBLEMS)
def test_a_checkpoint_resumes_the_same_run(kind, tmp_path):
    deapx.run(PROBLEMS[kind], generations=4, checkpoint=tmp_path / "run", **SHORT)
    resumed = deapx.run(PROBLEMS[kind], generations=9, checkpoint=tmp_path / "run", **SHORT)
    whole = deapx.run(PROBLEMS[kind], generations=9, **SHORT)
    assert trace(resumed) == trace(whole) and repr(resumed.models) == repr(whole.models)


def test_dump_and_load_are_exact():
    toolbox = PROBLEMS["regression"].toolbox("terms")
    for individual in [*toolbox.population(n=150), toolbox.parse("exp(-x[0]) + 1/(x[1] - 1e-300*x[2])**-1.5")]:
        assert toolbox.load(toolbox.dump(individual)) == individual


def test_it_runs_in_a_study(tmp_path):
    methods = {"terms": {"algorithm": SHORT["algorithm"], "encoding": "terms"}, "tree": {"algorithm": "lahc"}}
    runs = deapx.compare(["keijzer6"], methods, seeds=2, evaluations=60, out=tmp_path).runs
    assert runs[runs.method == "terms"].train.max() < runs[runs.method == "tree"].train.min()


def test_the_problems_primitives_count_unless_they_are_the_default():
    y = np.sin(X.x1)
    assert "sin" in deapx.run(deapx.Regression(X, y), evaluations=150, **SHORT).formula
    plain = deapx.Regression(X, y, primitives=("add", "sub", "mul", "div"))
    assert deapx.run(plain, evaluations=150, **SHORT).model.sympy().is_rational_function()


def test_a_users_function_can_be_a_term():
    @deapx.vectorised
    def saw(x):
        return x % 1

    result = deapx.run(deapx.Regression(X, 2 * saw(X.x1), primitives=[saw]), evaluations=60, **SHORT)
    assert result.formula == "2*saw(x1)"


def test_other_problems_are_refused():
    for name in ("parity", "ant"):
        with pytest.raises(deapx.OptionError, match="Use the encoding tree"):
            deapx.run(name, encoding="terms")


def test_fits_are_repeatable_beside_each_other_and_a_thread_that_draws():
    def formula(seed):
        return deapx.SymbolicRegressor(evaluations=80, random_state=seed).fit(X, Y).formula_

    def draw():
        while not done.wait(0.001):
            drawn.append(random.random())

    expected, done, drawn = list(map(formula, range(4))), threading.Event(), []
    random.seed(5)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        pool.submit(draw)
        try:
            assert list(pool.map(formula, range(4))) == expected
        finally:
            done.set()
        assert threadpool_info() == before
    undisturbed = random.Random(5)
    assert drawn == [undisturbed.random() for _ in drawn]

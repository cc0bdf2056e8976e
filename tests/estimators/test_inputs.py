"""Inputs of every kind and size."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from deap import gp

import deapx

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (40, 2)), columns=["a", "b"])
Y = (FRAME.a - 2 * FRAME.b).to_numpy()
TABLES = [pl.from_pandas, pa.table, pa.record_batch, lambda f: f.to_dict("list"), lambda f: f.to_records(index=False)]


@pytest.mark.parametrize("table", TABLES)
def test_every_kind_of_table_is_read_by_name(table):
    swapped = table(FRAME[["b", "a"]])
    estimator = deapx.SymbolicRegressor(evaluations=5).fit(table(FRAME), Y)
    result = deapx.run(deapx.Regression(table(FRAME), Y, test=(swapped, Y)), initial=["a - 2*b"], evaluations=1)
    for model in (estimator, estimator.model_, result, result.model):
        assert model.predict(swapped) == pytest.approx(Y)
        with pytest.raises(deapx.DataError, match="lacks"):
            model.predict(table(FRAME.rename(columns={"a": "c"})))
    assert result.test < 1e-12
    pset = gp.PrimitiveSet("main", 2)
    pset.renameArguments(ARG0="a", ARG1="b")
    evaluate, tree = deapx.Evaluator(pset, swapped, FRAME.a), gp.PrimitiveTree([pset.mapping["a"]])
    assert evaluate(tree) == (0,) and evaluate.predict(tree, swapped).tolist() == FRAME.a.tolist()


def test_a_table_that_once_overflowed(shared):
    table = pd.read_csv(shared / "faults" / "fit_overflow.csv")
    X, y = table.drop(columns="y"), table["y"]
    assert np.isfinite(deapx.SymbolicRegressor(random_state=0).fit(X, y).predict(X)).all()


def extreme_table(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(5, 60), rng.integers(1, 4)
    X = rng.choice([rng.standard_cauchy(shape), rng.lognormal(0, 6, shape), rng.normal(size=shape)])
    laws = [np.exp(X[:, 0].clip(-60, 60)), X.prod(axis=1), 1 / X[:, 0], rng.standard_cauchy(len(X))]
    return X * 10.0 ** rng.choice([0, 0, -80, -9, 9, 80], shape[1]), rng.choice(laws) * rng.choice([1, 1e-200, 1e110])


@pytest.mark.parametrize("seed", range(12))
def test_extreme_tables_give_a_model(seed):
    X, y = extreme_table(seed)
    estimator = deapx.SymbolicRegressor(random_state=seed, evaluations=60).fit(X, y)
    assert estimator.score(X, y) > -0.5 and estimator.latex()

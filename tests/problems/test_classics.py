import operator
import random
from functools import reduce

import numpy as np
import pytest
from deap import gp

import deapx
import deapx_problems as problems

from benchmarks.walker import Walker

KOZAS_ANT = (
    "if_food_ahead(move, progn3(left, progn2(if_food_ahead(move, right), progn2(right, progn2(left, right))),"
    " progn2(if_food_ahead(move, left), move)))"
)
ODD_2 = "and_(or_(x0, x1), nand_(x0, x1))"
SOLUTIONS = {
    "ant": (KOZAS_ANT, 89),
    "parity": (f"or_(and_({ODD_2}, x2), nor_({ODD_2}, x2))", 8),
    "multiplexer": (
        "if_(x2, if_(x1, if_(x0, x10, x9), if_(x0, x8, x7)), if_(x1, if_(x0, x6, x5), if_(x0, x4, x3)))",
        2048,
    ),
}
GATES = {
    "and_": operator.and_,
    "or_": operator.or_,
    "nand": lambda a, b: 1 - (a & b),
    "nor": lambda a, b: 1 - (a | b),
    "not_": lambda a: 1 - a,
    "if_": lambda a, b, c: a * b + (1 - a) * c,
}


@pytest.mark.parametrize("encoding", ["tree", "ge"])
@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_known_solution_scores_perfectly(name, encoding):
    solution, perfect = SOLUTIONS[name]
    result = deapx.run(name, "lahc", encoding=encoding, initial=[solution], target=perfect)
    assert (result.train, result.evaluations, result.stop_reason) == (perfect, 1, "target")


def test_kozas_ant_needs_545_steps():
    eaten = [deapx.run(f"ant:steps={steps}", "lahc", initial=[KOZAS_ANT], evaluations=1).train for steps in (544, 545)]
    assert eaten == [88, 89]


def test_the_compiled_ant_agrees_with_a_python_one():
    random.seed(0)
    problem = problems.Ant()
    toolbox, scores = problem.toolbox(), set()
    for tree in toolbox.population(n=150):
        routine, ant = gp.compile(tree, toolbox.pset), Walker(problem)
        while ant.steps > 0:
            routine(ant)
        assert toolbox.evaluate(tree) == (ant.eaten,)
        scores.add(ant.eaten)
    assert len(scores) > 8


@pytest.mark.parametrize("spec", ["parity", "parity:bits=7", "parity:bits=13", "multiplexer", "multiplexer:address=1"])
def test_bit_parallel_circuits_agree_with_plain_ones(spec):
    random.seed(0)
    problem = deapx.default_registry().create("problem", spec)
    toolbox, columns = problem.toolbox(), dict(zip(problem.names, problem.train.X.T.astype(int), strict=True))
    trees = toolbox.population(n=100)
    expected = [((eval(str(tree), GATES | columns) == problem.train.y).sum(),) for tree in trees]
    assert toolbox.map(toolbox.evaluate, trees) == expected
    assert [(toolbox.model(tree).train,) for tree in trees[:10]] == expected[:10]


def test_a_circuit_with_other_primitives_runs_on_floats():
    X = deapx.Boolean.all_cases(3)
    toolbox = deapx.Boolean(X, X.sum(axis=1) > 1, primitives=["add", "and", "greater"]).toolbox()
    assert toolbox.evaluate(toolbox.parse("greater(x0 + x1 + x2, 1)")) == (8,)


def test_even_parity_is_what_it_says():
    X, y, _ = problems.Parity(bits=5).train
    assert y.tolist() == [1 - reduce(operator.xor, row) for row in X.astype(int).tolist()]


@pytest.mark.parametrize("name", ["pagie1", "keijzer6"])
def test_generated_rows_are_the_published_ones(name, shared):
    problem = deapx.default_registry().create("problem", name)
    for rows, file in (problem.train, "Train.txt"), (problem.test, "Test.txt"):
        published = np.loadtxt(shared / "data" / name / file, skiprows=1)
        published = published[np.lexsort(published[:, :-1].T[::-1])]
        assert np.column_stack(rows[:2]) == pytest.approx(published, abs=1e-8)


def test_vladislavleva4_and_quartic_follow_their_definitions():
    problem = problems.Vladislavleva4(primitives=["add", "sub", "mul", "div"], linear_scaling=False)
    assert (problem.train.X.shape, problem.test.X.shape) == ((1024, 5), (5000, 5))
    assert 0.05 <= problem.train.X.min() < 0.06 and -0.25 <= problem.test.X.min() < -0.24
    law = "pdiv(10, 5 + " + " + ".join(f"(x{i} - 3) * (x{i} - 3)" for i in range(5)) + ")"
    assert deapx.run(problem, "lahc", initial=[law], evaluations=1).test < 1e-15
    x, y, _ = problems.Quartic().train
    assert y == pytest.approx(np.polyval([1, 1, 1, 1, 0], np.linspace(-1, 1, 21))) and x.shape == (21, 1)


NUMERIC = "Banknote Dow Pagie1 TwoBoxes Vladislavleva4 quinticPolynomial spambase"
NUMERIC_TOO = "Banknote Dow Keijzer6 Vladislavleva4 supervised_learning supervised_learning_consts"


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        *((f"grape/{name}", "regression") for name in NUMERIC.split()),
        *((f"ponyge2/{name}", "regression") for name in NUMERIC_TOO.split()),
        *((file, "classification") for file in ("grape/heartDisease", "ponyge2/if_else_classifier")),
        *((f"grape/parity{name}", "parity") for name in ("3", "4", "4_v2", "4_v3", "5", "6")),
        ("ponyge2/boolean", "parity"),
    ],
)
def test_other_systems_grammars_run_unchanged_on_the_compiled_path(file, kind, shared, monkeypatch):
    monkeypatch.delattr("deapx.engine.stack.StackMachine.output")
    X = np.random.default_rng(0).integers(0, 3, (40, 57)).astype(float)
    problem = {
        "regression": deapx.Regression(X, X[:, 0] * X[:, 1]),
        "classification": deapx.Classification(X, X[:, 1] > 0),
        "parity": "parity:bits=6",
    }[kind]
    encoding = f"ge:grammar={shared}/grammars/{file}.bnf"
    result = deapx.run(problem, "generational:population=30", encoding=encoding, evaluations=150, seed=1)
    assert np.isfinite(result.train) and result.evaluations == 150

"""The mutations that build a tree up or tune its constants, and a hill climber's parsimony."""

import copy
import functools
import math
import operator
import random

import numpy as np
import pytest
from deap import gp
from hypothesis import given
from hypothesis import strategies as st

import deapx

from toys import data, trace

PLAIN = ["add", "sub", "mul", "div"]


class Unreachable:
    pass


def choose(condition, a, b):
    return a if condition else b


def typed_set():
    pset = gp.PrimitiveSetTyped("main", [float], float)
    for function in operator.add, operator.mul:
        pset.addPrimitive(function, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(choose, [bool, float, float], float)
    pset.addPrimitive(round, [float, int], float)
    pset.addPrimitive(max, [float, Unreachable], float)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("real", functools.partial(random.uniform, 1, 2), float)
    pset.addEphemeralConstant("whole", functools.partial(random.randint, 1, 5), int)
    return pset


def is_well_typed(tree):
    wanted = [float]
    for node in tree:
        if not issubclass(node.ret, wanted.pop()):
            return False
        wanted += reversed(getattr(node, "args", ()))
    return not wanted


def is_subsequence(short, long):
    rest = iter(long)
    return all(any(node is other for other in rest) for node in short)


@pytest.mark.parametrize("alias", ["insert", "reuse", "remove", "nudge"])
@given(seed=st.integers(0, 10**6))
def test_types_and_limits_hold_and_nothing_else_is_touched(alias, seed):
    random.seed(seed)
    toolbox = deapx.tree_toolbox(typed_set(), max_size=30, max_height=5)
    parent = toolbox.individual()
    [child] = getattr(toolbox, alias)(copy.deepcopy(parent))
    assert is_well_typed(child) and len(child) <= 30 and child.height <= 5
    assert toolbox.program(child) == toolbox.program(gp.PrimitiveTree(child))
    if alias == "nudge":
        changed = [(old.value, new.value) for old, new in zip(parent, child, strict=True) if old is not new]
        assert len(changed) == any(node.name in ("real", "whole") for node in parent)
        assert all(type(old) is type(new) and old != new for old, new in changed)
    else:
        assert is_subsequence(*((child, parent) if alias == "remove" else (parent, child)))


def test_insert_puts_a_function_above_and_remove_takes_just_one_away():
    random.seed(0)
    toolbox = deapx.Regression(*data(), primitives=["sub"], constants=None).toolbox()
    inserted = [toolbox.insert(toolbox.parse("x0"))[0] for _ in range(200)]
    assert {tree.height for tree in inserted} == {1, 2, 3} and {"sub(x0, x1)", "sub(x1, x0)"} <= set(map(str, inserted))
    removed = {str(toolbox.remove(toolbox.parse("x0 - (x1 - x2)"))[0]) for _ in range(100)}
    assert removed == {"x0", "sub(x1, x2)", "sub(x0, x1)", "sub(x0, x2)"}


@pytest.mark.parametrize(("encoding", "start"), [("tree", "div(x0, x1 + 3.0)"), ("multitree", "div(x0, x1 + 3.0); x2")])
def test_fit_constants_finds_the_constant(encoding, start):
    X, _ = data()
    problem = deapx.Regression(X, 5 * X[:, 0] / (X[:, 1] + 2.5) + 1, primitives=PLAIN)
    result = deapx.run(problem, "lahc", encoding=encoding, operators=["fit_constants"], initial=[start], evaluations=60)
    assert result.train < 1e-9 and result.evaluations == 60


@pytest.mark.parametrize("alias", ["fit_constants", "guided_insert"])
@pytest.mark.parametrize("algorithm", ["lahc:block=10", "generational:population=10"])
def test_every_program_that_is_run_is_charged(alias, algorithm, monkeypatch):
    toolbox = deapx.Regression(*data()).toolbox()
    table, inner = toolbox.evaluate.func.objective.table, []
    write = table.write_outputs
    monkeypatch.setattr(
        table, "write_outputs", lambda programs, out: inner.append(len(programs)) or write(programs, out)
    )

    class Audit:
        @deapx.hookimpl
        def deapx_after_generation(self, run):
            self.charged = getattr(self, "charged", 0) + sum(birth.spent - 1 for birth in run.births)
            self.ran = sum(inner)

    options = {"operators": ["insert", alias], "controller": "fixed", "seed": 1}
    options["initial"] = ["aq(x0 * x2, x1 + 0.5) + 0.3 * x0"]
    deapx.run(toolbox, algorithm, generations=5, plugins=[audit := Audit()], **options)
    assert audit.charged == audit.ran > 10
    for budget in range(20, 50):
        assert deapx.run(toolbox, algorithm, evaluations=budget, **options).evaluations == budget


@pytest.mark.parametrize("scaling", [True, False])
def test_guided_insert_finds_the_weight_that_least_squares_does(scaling):
    random.seed(1)
    (X, _), weights = data(), np.linspace(1, 9, 60)
    y = X[:, 0] + 0.7 * X[:, 1] + np.random.default_rng(0).normal(0, 0.01, 60)
    options = {"primitives": ["add", "mul"], "linear_scaling": scaling, "weights": weights}
    toolbox = deapx.Regression(X, y, **options).toolbox("tree:max_size=7")
    best = min((toolbox.guided_insert(toolbox.parse("x0"))[0] for _ in range(30)), key=toolbox.evaluate)
    root = np.sqrt(weights)
    if scaling:
        slope, other, _ = np.linalg.lstsq(np.column_stack([X[:, :2], np.ones(60)]) * root[:, None], y * root)[0]
        # One step from the parent's own slope, which the new term then changes.
        assert best[3].value == pytest.approx(other / slope, rel=0.2)
    else:
        [other] = np.linalg.lstsq(X[:, 1:2] * root[:, None], (y - X[:, 0]) * root)[0]
        assert best[3].value == pytest.approx(other, rel=1e-6)
    assert best[4].value == "x1"


def test_a_toolbox_of_ones_own_fits_through_its_evaluator():
    random.seed(0)
    pset, x = typed_set(), np.linspace(1, 2, 30)
    toolbox = deapx.tree_toolbox(pset)
    toolbox.register("evaluate", deapx.Evaluator(pset, x[:, None], 7.25 * x + x * x))
    assert "nudge" not in deapx.run(toolbox, "lahc", evaluations=5).operators
    options = {"operators": ["fit_constants", "guided_insert"], "controller": "fixed", "initial": ["1.5 * ARG0"]}
    result = deapx.run(toolbox, "lahc:history=1", evaluations=500, seed=1, **options)
    assert result.train < 0.01 and is_well_typed(result.best)
    with pytest.raises(deapx.OptionError, match="need a squared error"):
        deapx.run("parity", "lahc", operators=["fit_constants"])


def test_parsimony_keeps_a_climber_small_and_leaves_the_fitness_alone():
    def run(parsimony, **options):
        encoding = f"tree:max_size=500,parsimony={parsimony}"
        return deapx.run(problem, "lahc:history=5", encoding=encoding, evaluations=2500, seed=1, **options)

    class Watcher:
        @deapx.hookimpl
        def deapx_after_offspring(self, run, birth):
            assert run.key(birth.child) == pytest.approx(run.cost(birth.child) * math.exp(0.02 * len(birth.child)))

    random_rows = np.random.default_rng(0).normal(size=(300, 4))
    problem = deapx.Regression(random_rows[:, :3], random_rows[:, 0] + random_rows[:, 3], safeguard=False)
    small = run(0.02)
    assert 3 * len(small.population[0]) < len(run(0).population[0])
    assert small.train == pytest.approx(small.best.fitness.values[0])
    assert trace(run(0.02, plugins=[Watcher()])) == trace(small)  # a watcher turns the early exit off


def test_default_climbing_builds_what_the_four_old_mutations_do_not():
    def error(**options):
        return np.median(
            [deapx.run("pagie1", "lahc", evaluations=8000, seed=seed, **options).train for seed in range(3)]
        )

    assert error() < 0.8 * error(operators=["mutate", "point", "swap", "shrink"])

"""A tree gives what `gp.compile` gives on Python floats, whatever types pass between its nodes."""

import math
import operator
import pickle
import random
import subprocess
import sys
from functools import partial

import cloudpickle
import numpy as np
import pytest
from deap import gp
from hypothesis import given, settings
from hypothesis import strategies as st

import deapx
from deapx.engine.language import Language
from deapx.engine.primitives import BUILTINS

X = np.array([[-1.5, 0.25], [0.0, 0.0], [0.75, 2.0], [2.0, 1.0], [1.0, -3.0]])
KNOWN = [(function, builtin.arity) for builtin in BUILTINS for function in (builtin.function, *builtin.equivalents)]
OWN = [
    (max, 2),
    (np.hypot, 2),
    (np.reciprocal, 1),
    (np.floor_divide, 2),
    (np.signbit, 1),
    (lambda a, b: a + b, 2),
    (lambda a: a > 0.5, 1),
    (lambda c, a, b: a if c else b, 3),
]
SENSITIVE = [(np.add, 2), (np.less, 2), (operator.gt, 2), (operator.add, 2), (np.logical_not, 1), (np.sin, 1)]


def primitive_set(functions, terminals=()):
    pset = gp.PrimitiveSet("mixed", 2)
    for number, (function, arity) in enumerate(functions):
        pset.addPrimitive(function, arity, f"f{number}")
    for number, value in enumerate(terminals):
        pset.addTerminal(value, f"t{number}" if number % 2 or isinstance(value, np.bool_) else None)
    return pset


def outputs(tree, pset, rows=X):
    return deapx.Evaluator(pset, rows, rows[:, 0]).predict(tree, rows).tolist()


def in_deap(tree, pset):
    """None where DEAP raises, or meets a value that is not finite."""
    try:
        with np.errstate(all="raise"):
            values = [float(gp.compile(tree, pset)(*row)) for row in X.tolist()]
    except (ArithmeticError, TypeError, ValueError):
        return None
    return values if np.isfinite(values).all() else None


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(KNOWN) | st.sampled_from(OWN) | st.sampled_from(SENSITIVE), min_size=2, max_size=6),
    st.lists(st.sampled_from([True, False, np.True_, 0, 2, -1, 0.5]), max_size=3, unique_by=float),
    st.integers(0, 10**6),
)
def test_trees_over_any_mix_of_primitives_agree_with_gp_compile(functions, terminals, seed):
    pset = primitive_set(functions, terminals)
    pset.addEphemeralConstant("whole", partial(random.randint, -2, 2))
    evaluate = deapx.Evaluator(pset, X, X[:, 0])
    random.seed(seed)
    for tree in [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 1, 3)) for _ in range(8)]:
        actual = evaluate.predict(tree, X).tolist()  # also where DEAP raises
        if expected := in_deap(tree, pset):
            assert actual == pytest.approx(expected, rel=1e-9, abs=1e-12), str(tree)


@pytest.mark.parametrize(
    "add, less, expected", [(np.add, np.less, 1), (operator.add, np.less, 1), (operator.add, operator.lt, 2)]
)
def test_the_sum_of_two_truths_is_that_of_the_sets_own_functions(add, less, expected):
    pset = primitive_set([(add, 2), (less, 2)])
    tree = gp.PrimitiveTree.from_string("f0(f1(ARG0, 9), f1(ARG1, 9))", pset)
    assert outputs(tree, pset) == in_deap(tree, pset) == [expected] * len(X)


def test_a_whole_number_stays_whole_on_its_way_to_a_ufunc():
    pset = primitive_set([(np.reciprocal, 1), (max, 2)])
    tree = gp.PrimitiveTree.from_string("f0(f1(ARG1, 2))", pset)
    assert outputs(tree, pset) == in_deap(tree, pset) == [0, 0, 0.5, 0, 0]


def test_arguments_that_are_declared_bool_reach_numpy_as_such():
    pset = gp.PrimitiveSetTyped("typed", [bool, bool], bool)
    pset.addPrimitive(np.add, [bool, bool], bool)
    pset.addPrimitive(np.subtract, [bool, bool], bool)
    rows = np.array([[0.0, 0], [0, 1], [1, 1]])
    assert outputs(gp.PrimitiveTree.from_string("add(ARG0, ARG1)", pset), pset, rows) == [0, 1, 1]
    assert outputs(gp.PrimitiveTree.from_string("subtract(ARG1, ARG0)", pset), pset, rows) == [0, 1, 0]


def test_sets_in_which_types_cannot_matter_stay_compiled():
    typed = gp.PrimitiveSetTyped("typed", [float], float)
    typed.addPrimitive(np.less, [float, float], bool)
    typed.addPrimitive(operator.and_, [bool, bool], bool)
    typed.addPrimitive(np.where, [bool, float, float], float)
    typed.addTerminal(True, bool)
    named = deapx.Regression(X, X[:, 0], primitives=["add", "sin", "less", "nand"]).language(None).pset
    python = primitive_set([(operator.add, 2), (operator.lt, 2), (math.sin, 1)], [True, 2])
    for pset in typed, named, pickle.loads(pickle.dumps(named)), python, primitive_set([(np.add, 2)], [2]):
        assert not Language(pset).foreign


def test_a_primitive_without_arguments_is_a_leaf():
    pset = gp.PrimitiveSetTyped("typed", [float, float], float)
    pset.addPrimitive(operator.mul, [float, int], float)
    pset.addPrimitive(lambda: 3, [], int, name="three")  # nothing else ends an int
    pset.addPrimitive(deapx.vectorised(lambda: 0.5), [], float, name="half")
    toolbox, evaluate = deapx.tree_toolbox(pset), deapx.Evaluator(pset, X, X[:, 0] * 9)
    random.seed(0)
    trees = toolbox.population(n=30)
    assert {node.name for tree in trees for node in tree} >= {"three", "half"}
    for tree in trees:
        assert outputs(tree, pset) == in_deap(tree, pset)
        assert toolbox.parse(str(tree)) == tree == toolbox.parse(evaluate.formula(tree))
    toolbox.register("evaluate", evaluate)
    assert deapx.run(toolbox, "lahc", evaluations=500, seed=0).train == 0


@deapx.vectorised
def relu(x):
    return np.maximum(x, 0)


def cube(x):
    return x**3


cubes = deapx.vectorised(cube)


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_vectorised_pickles_by_reference(protocol):
    for _ in range(2):
        assert pickle.loads(pickle.dumps(relu, protocol)) is relu
    assert pickle.loads(pickle.dumps(cubes, protocol)).__wrapped__ is cube
    assert pickle.loads(pickle.dumps(deapx.vectorised(np.cbrt), protocol))(8.0) == 2


def test_a_result_with_a_vectorised_primitive_survives_pickling():
    result = deapx.run(deapx.Regression(X, relu(X[:, 0]), primitives=["add", relu]), "lahc", evaluations=200, seed=0)
    copy = pickle.loads(pickle.dumps(result))
    assert "relu" in copy.formula and copy.predict(X).tolist() == result.predict(X).tolist()


SCRIPT = """
import pickle, sys, cloudpickle
from deapx.engine.primitives import vectorised
@vectorised
def halve(x, times=2):
    return halve(x / 2, times - 1) if times else x
assert pickle.loads(pickle.dumps(halve)) is halve
sys.stdout.buffer.write(cloudpickle.dumps(halve))
"""


def test_cloudpickle_takes_a_scripts_or_a_local_vectorised_function_by_value():
    @deapx.vectorised
    def quarter(x):
        return x / 4

    for package in subprocess.check_output([sys.executable, "-c", SCRIPT]), cloudpickle.dumps(quarter):
        copy = pickle.loads(package)
        assert isinstance(copy, deapx.vectorised) and copy(8) == 2

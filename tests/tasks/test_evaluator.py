import math
import multiprocessing
import operator
import pickle
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import gp, tools

import deapx

from toys import arithmetic, data, deap_trees


def tree(text, pset):
    return gp.PrimitiveTree.from_string(text, pset)


def row_by_row(expression, pset, X, y):
    function = gp.compile(expression, pset)
    return math.sqrt(np.mean([(function(*row) - target) ** 2 for row, target in zip(X.tolist(), y, strict=True)]))


def protected(a, b):
    try:
        return float(a) / float(b)
    except ZeroDivisionError:
        return 1


def if_then_else(condition, a, b):
    return a if condition else b


def mixed_set():
    pset = gp.PrimitiveSet("mixed", 3)
    for function, arity in (operator.add, 2), (protected, 2), (math.sin, 1), (np.hypot, 2), (max, 2), (np.cos, 1):
        pset.addPrimitive(function, arity)
    pset.addPrimitive(lambda a, b: a - 2 * b, 2, name="mul")  # a known name for something else
    pset.addPrimitive(lambda a, b, c, d: a * b + c - d, 4, name="four")
    pset.addPrimitive(deapx.vectorised(lambda a: a / (1 + abs(a))), 1, name="soft")
    pset.addTerminal(math.pi, "pi")
    pset.addEphemeralConstant("whole", partial(random.randint, -1, 1))
    pset.renameArguments(ARG0="x")
    return pset


def typed_set():
    pset = gp.PrimitiveSetTyped("typed", [float] * 3, float)
    for function in (operator.add, operator.mul):
        pset.addPrimitive(function, [float, float], float)
    for function in (operator.lt, operator.eq):
        pset.addPrimitive(function, [float, float], bool)
    for function in (operator.and_, operator.or_):
        pset.addPrimitive(function, [bool, bool], bool)
    pset.addPrimitive(operator.not_, [bool], bool)
    pset.addPrimitive(if_then_else, [bool, float, float], float)
    pset.addPrimitive(lambda a, mode: -a if mode == "flip" else a, [float, str], float, name="maybe")
    pset.addPrimitive(lambda a, digits: round(a, digits), [float, int], float, name="rounded")
    for value in (True, False, "flip", "keep", 2):
        pset.addTerminal(value, type(value))
    return pset


@pytest.mark.parametrize("make", [arithmetic, mixed_set, typed_set])
def test_it_agrees_with_gp_compile_on_random_trees(make):
    random.seed(0)
    pset, (X, y) = make(), data(30)
    X[::3] = np.round(X[::3])  # divisors of 0, and equal values
    evaluate, trees = deapx.Evaluator(pset, X, y), deapx.tree_toolbox(pset, max_initial_height=4).population(n=150)
    expected = [row_by_row(each, pset, X, y) for each in trees]
    assert [evaluate(gp.PrimitiveTree(each))[0] for each in trees] == pytest.approx(expected, rel=1e-9)
    assert deapx.Evaluator(pset, X, y).map(evaluate, trees) == list(map(deapx.Evaluator(pset, X, y), trees))


def test_an_unknown_primitive_sees_python_floats_unless_it_is_declared_vectorised():
    seen = set()

    def note(value):
        seen.add(type(value))
        return value

    for primitive, expected in (note, float), (deapx.vectorised(note), np.ndarray):
        seen.clear()
        pset = gp.PrimitiveSet("main", 3)
        pset.addPrimitive(primitive, 1)
        deapx.Evaluator(pset, *data())(tree("note(ARG0)", pset))
        assert seen == {expected}


def test_a_vectorised_primitive_that_writes_into_its_argument_harms_nothing():
    def clip(column):
        column[column < 0] = 0
        return column

    pset, (X, y) = arithmetic(), data()
    pset.addPrimitive(deapx.vectorised(clip), 1)
    expected = np.maximum(X[:, 0], 0) - X[:, 0]
    assert deapx.Evaluator(pset, X, y).predict(tree("sub(clip(ARG0), ARG0)", pset), X) == pytest.approx(expected)


def test_overflow_in_a_python_primitive_is_the_worst_fitness_but_a_bug_is_raised():
    pset = arithmetic()
    pset.addPrimitive(lambda a: math.exp(1000 * a), 1, name="huge")
    pset.addPrimitive(lambda a: a.upper(), 1, name="bug")
    evaluate = deapx.Evaluator(pset, *data())
    assert evaluate(tree("huge(ARG0)", pset)) == (math.inf,)
    with pytest.raises(AttributeError, match="upper"):
        evaluate(tree("bug(ARG0)", pset))


def test_a_penalty_decorator_is_never_bypassed():
    pset = arithmetic()
    evaluate = deapx.Evaluator(pset, *data())
    toolbox = deap_trees(pset, evaluate)
    toolbox.register("map", evaluate.map)
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda individual: len(individual) < 4, 99.0))
    assert toolbox.map(toolbox.evaluate, [deapx.tree_toolbox(pset).parse("ARG0*ARG0*ARG1")]) == [(99.0,)]
    for algorithm in ("generational:population=30", "lahc:block=30"):
        result = deapx.run(toolbox, algorithm, generations=5, seed=1)
        assert all((each.fitness.values == (99.0,)) == (len(each) >= 4) for each in [result.best, *result.population])


@pytest.mark.parametrize("offset", [0, 1e8])
def test_linear_scaling_keeps_an_exact_fit_exact(offset):
    pset, (X, _) = arithmetic(), data(5000)
    law = tree(f"add(mul(ARG0, ARG1), {offset})", pset)
    y = X[:, 0] * X[:, 1] + offset
    assert deapx.Evaluator(pset, X, y, linear_scaling=True)(law) == (0.0,)
    stretched = deapx.Evaluator(pset, X, 3 * X[:, 0] * X[:, 1] - 7, linear_scaling=True)
    assert stretched(law)[0] < 1e-7 if offset else stretched(law)[0] < 1e-14


def test_rounding_noise_is_not_scaled_up_into_a_fit():
    pset, (X, y) = arithmetic(), data()
    evaluate, noise = deapx.Evaluator(pset, X, y, linear_scaling=True), tree("sub(add(ARG0, 0.3), ARG0)", pset)
    assert evaluate(noise)[0] == pytest.approx(y.std(), rel=1e-12)
    assert float(evaluate.formula(noise)) == pytest.approx(y.mean())


def test_numpy_and_infinite_constants_work():
    pset, (X, y) = arithmetic(), data()
    evaluate = deapx.Evaluator(pset, X, y)
    assert evaluate([gp.Terminal(np.float64(2), False, object)])[0] == pytest.approx(np.sqrt(np.mean((y - 2) ** 2)))
    quotient = [pset.mapping["pdiv"], pset.mapping["ARG0"], gp.Terminal(math.inf, False, object)]
    assert evaluate(quotient)[0] == pytest.approx(np.sqrt(np.mean(y**2)))


def test_a_tree_of_height_2000_evaluates_and_prints():
    pset, (X, _) = arithmetic(), data()
    tall = gp.PrimitiveTree([pset.mapping["add"]] * 2000 + [pset.mapping["ARG0"]] * 2001)
    evaluate = deapx.Evaluator(pset, X, 2001 * X[:, 0])
    assert evaluate(tall)[0] < 1e-8
    assert evaluate.formula(tall) == " + ".join(["ARG0"] * 2001)
    assert deapx.tree_toolbox(pset, max_height=2000, max_size=5000).parse(str(tall)) == tall


def test_columns_are_matched_by_name_where_the_frame_has_the_arguments():
    pset, (X, _) = arithmetic(2), data(columns=2)
    pset.renameArguments(ARG0="a", ARG1="b")
    frame = pd.DataFrame({"b": X[:, 1], "a": X[:, 0]})
    assert deapx.Evaluator(pset, frame, X[:, 0])(tree("a", pset)) == (0.0,)


def test_what_is_not_a_whole_tree_of_the_set_is_refused():
    pset, other = arithmetic(), mixed_set()
    evaluate = deapx.Evaluator(pset, *data())
    for bad in (
        [pset.mapping["add"], pset.mapping["ARG0"]],
        [pset.mapping["ARG0"]] * 2,
        [],
        tree("max(x, x)", other),
        "x",
    ):
        with pytest.raises(deapx.ProgramError):
            evaluate(bad)
    with pytest.raises(deapx.DataError, match="2 columns, and 3"):
        deapx.Evaluator(pset, *data(columns=2))


def test_it_can_be_sent_to_spawned_workers():
    random.seed(0)
    pset = arithmetic()
    evaluate, trees = deapx.Evaluator(pset, *data()), deapx.tree_toolbox(pset).population(n=8)
    assert pickle.loads(pickle.dumps(trees)) == trees
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(evaluate, trees) == list(map(evaluate, trees))

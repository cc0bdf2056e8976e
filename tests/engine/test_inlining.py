import math
import operator
import pickle
import random
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from deap import base, creator, gp
from hypothesis import given
from hypothesis import strategies as st

import deapx

from toys import data, trace

X, y = data(12, columns=2)


def untyped_sets(extra):
    """Every set has a function `own`, and each means something else by it."""
    psets = [gp.PrimitiveSet(name, arity) for name, arity in (("main", 2), ("f", 3), ("g", 1), ("h", 2))]
    for at, pset in enumerate(psets):
        pset.addPrimitive(operator.sub, 2)
        pset.addPrimitive([operator.add, operator.mul, deapx.aq, extra][at], 2, name="own")
        pset.addPrimitive(math.sin, 1)
        pset.addEphemeralConstant(f"constant{at}", partial(random.uniform, -1, 1))
        for later in psets[at + 1 :]:
            pset.addADF(later)
    psets[1].renameArguments(ARG0="ARG9", ARG2="a")
    return psets


def typed_sets():
    main, test = gp.PrimitiveSetTyped("main", [float] * 2, float), gp.PrimitiveSetTyped("test", [float, bool], bool)
    for pset in main, test:
        pset.addPrimitive(operator.sub, [float, float], float)
        pset.addTerminal(True, bool)
    main.addPrimitive(lambda condition, a, b: a if condition else b, [bool, float, float], float, name="choose")
    main.addADF(test)
    test.addPrimitive(operator.lt, [float, float], bool)
    test.addPrimitive(operator.xor, [bool, bool], bool)
    test.addTerminal(0.25, float)
    return [main, test]


def sets_in_which_truth_adds_up():
    """np.add of two truth values is their "or", although one set makes them and another adds them."""
    main, test = gp.PrimitiveSet("main", 2), gp.PrimitiveSet("test", 2)
    main.addPrimitive(np.add, 2)
    main.addADF(test)
    test.addPrimitive(np.less, 2)
    return [main, test]


def parsed(psets, *texts):
    return [gp.PrimitiveTree.from_string(text, pset) for text, pset in zip(texts, psets, strict=True)]


@pytest.mark.parametrize(
    "make", [partial(untyped_sets, np.minimum), partial(untyped_sets, max), typed_sets, sets_in_which_truth_adds_up]
)
@given(st.integers(0, 10**6))
def test_it_equals_compile_adf(make, seed):
    random.seed(seed)
    psets = make()
    branches = [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 0, 3)) for pset in psets]
    function = gp.compileADF(branches, psets)
    expected = np.array([function(*row) for row in X.tolist()], float)
    gp.compileADF([gp.PrimitiveTree(gp.genFull(pset, 1, 1)) for pset in psets], psets)  # it leaves these in the sets
    evaluate = deapx.Evaluator(psets, X, y)
    assert evaluate.predict(branches, X) == pytest.approx(expected, rel=1e-7, abs=1e-9)
    assert evaluate.map(evaluate, [branches])[0] == pytest.approx((np.sqrt(np.mean((expected - y) ** 2)),))


def test_a_formula_has_no_calls_and_includes_the_scaling():
    psets = untyped_sets(max)
    branches = parsed(psets, "f(ARG1, 7, ARG0)", "own(g(a), ARG9)", "h(ARG0, 0.5)", "sub(ARG1, ARG0)")
    assert deapx.Evaluator(psets, X, y).formula(branches) == "(0.5 - ARG0) * ARG1"
    target = 3 * (0.5 - X[:, 0]) * X[:, 1] + 1
    scaled = deapx.Evaluator(psets, X, target, linear_scaling=True)
    assert scaled(branches)[0] < 1e-12 and scaled.predict(branches, X) == pytest.approx(target)


def test_a_blow_up_gets_the_worst_fitness_in_little_memory():
    psets = untyped_sets(max)
    evaluate, nested = deapx.Evaluator(psets, X, y), "g(" * 60 + "ARG0" + ")" * 60
    doubling = "ARG9", "own(ARG0, ARG0)", "ARG0"
    huge, large = parsed(psets, nested, *doubling), "g(" * 15 + "ARG0" + ")" * 15
    many_large = parsed(psets, f"own({large}, " * 80 + "ARG0" + ")" * 80, *doubling)
    tracemalloc.start()
    assert evaluate.map(evaluate, [huge, many_large]) == [(math.inf,)] * 2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
    with pytest.raises(deapx.ProgramError, match="max_size=100,000"):
        evaluate.formula(huge)
    # What is never used does not count: an ignored argument, and an ADF that is not called.
    assert evaluate.formula(parsed(psets, f"f(ARG1, {nested}, 1)", *doubling)) == "ARG1"
    assert evaluate.formula(parsed(psets, "ARG1", nested.replace("ARG0", "a"), *doubling[1:])) == "ARG1"


def test_the_limit_is_on_the_nodes_of_the_result():
    psets = untyped_sets(max)
    branches = parsed(psets, "g(g(ARG0))", "a", "own(ARG0, ARG0)", "ARG0")
    assert deapx.Evaluator(psets, X, y, max_size=6)(branches) == (math.inf,)
    assert deapx.Evaluator(psets, X, y, max_size=7)(branches) < (math.inf,)


def test_wrong_sets_and_individuals_are_refused():
    psets = untyped_sets(max)
    for wrong, message in (
        (psets[:3], "ADF 'h'"),
        (psets[::-1], "come after"),
        ([], "empty"),
        ([psets[0], 1], "not int"),
    ):
        with pytest.raises(deapx.OptionError, match=message):
            deapx.Evaluator(wrong, X, y)
    with pytest.raises(deapx.OptionError, match="takes 1 argument"):
        deapx.Evaluator([*psets[:3], gp.PrimitiveSet("h", 1)], X, y)
    branches = parsed(psets, "g(ARG0)", "a", "ARG0", "ARG0")
    for wrong, message in (branches[:3], "3 branches"), (branches[0], "list of 4 trees"):
        with pytest.raises(deapx.ProgramError, match=message):
            deapx.Evaluator(psets, X, y)(wrong)
    with pytest.raises(deapx.ProgramError, match="list of primitive sets"):
        deapx.Evaluator(psets[0], X, y)(branches[0])


@pytest.mark.parametrize("algorithm", ["generational:population=30", "lahc:history=5,block=30"])
def test_a_run_with_vary_branches_resumes_and_reports_true_errors(algorithm, tmp_path):
    psets, toolbox = untyped_sets(np.minimum), base.Toolbox()
    evaluate = deapx.Evaluator(psets, X, y)
    toolbox.register("individual", lambda: creator.MinList(gp.PrimitiveTree(gp.genFull(each, 1, 2)) for each in psets))
    toolbox.register("evaluate", evaluate)
    toolbox.register("map", evaluate.map)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=1))
    deapx.vary_branches(toolbox, psets)
    run = partial(deapx.run, toolbox, algorithm, seed=1)
    run(generations=2, checkpoint=tmp_path / "run")
    result = run(generations=6, checkpoint=tmp_path / "run")
    assert trace(result)[1:] == trace(run(generations=6))[1:]
    function = gp.compileADF(result.best, psets)
    errors = [function(*row) for row in X.tolist()] - y
    assert result.best.fitness.values == pytest.approx((np.sqrt(np.mean(errors**2)),))


POOLS = """
import enum, multiprocessing, random, warnings
import numpy as np
from deap import base, creator, gp
import deapx

class Sign(enum.Enum):
    KEEP, FLIP = 1, 2

def signed(value, sign):
    return -value if sign is Sign.FLIP else value

creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Branches", list, fitness=creator.Error)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main, adf = gp.PrimitiveSetTyped("main", [float], float), gp.PrimitiveSetTyped("adf", [float], float)
    for pset in main, adf:
        pset.addPrimitive(lambda a, b: a * b + 1, [float, float], float, name="product")
        pset.addPrimitive(signed, [float, Sign], float)
        pset.addPrimitive(lambda sign: sign, [Sign], Sign, name="same")
        pset.addEphemeralConstant(pset.name + "_number", lambda: random.uniform(-1, 1), float)
        pset.addEphemeralConstant(pset.name + "_sign", lambda: random.choice(list(Sign)), Sign)
    main.addADF(adf)
    X, random_tree = np.linspace(-1, 1, 20), lambda pset: gp.PrimitiveTree(gp.genFull(pset, 1, 3))
    gp.compileADF([gp.PrimitiveTree.from_string("ARG0", pset) for pset in (main, adf)], [main, adf])

    trees = deapx.tree_toolbox(adf)
    trees.register("evaluate", deapx.Evaluator(adf, X, X**2))
    branches = base.Toolbox()
    branches.register("individual", lambda: creator.Branches(map(random_tree, [main, adf])))
    branches.register("evaluate", deapx.Evaluator([main, adf], X, X**2))
    branches.register("mate", gp.cxOnePoint)
    branches.register("mutate", gp.mutEphemeral, mode="one")
    deapx.vary_branches(branches, [main, adf])

    def errors(toolbox):
        result = deapx.run(toolbox, "generational:population=20", generations=2, seed=1)
        return [each.fitness.values for each in result.population]

    expected = [errors(trees), errors(branches)]
    for method in {"fork", "spawn"} & set(multiprocessing.get_all_start_methods()):
        with multiprocessing.get_context(method).Pool(1) as pool:
            for toolbox in trees, branches:
                toolbox.register("map", pool.map)
            assert [errors(trees), errors(branches)] == expected, method
    print("equal")
"""


def test_lambdas_survive_process_pools(tmp_path):
    (tmp_path / "script.py").write_text(POOLS)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=200)
    assert done.stdout == "equal\n", done.stderr
    assert "cannot be pickled" not in done.stderr


def test_an_evaluator_with_a_lambda_ephemeral_pickles():
    pset = gp.PrimitiveSet("main", 2)
    with pytest.warns(RuntimeWarning):
        pset.addEphemeralConstant("lambda_constant", lambda: random.random())
    evaluate, tree = deapx.Evaluator(pset, X, y), gp.PrimitiveTree([pset.mapping["lambda_constant"]()])
    copied, copied_tree = pickle.loads(pickle.dumps((evaluate, tree)))
    assert copied(copied_tree) == evaluate(tree)


def test_the_errors_on_cases_are_those_of_the_inlined_program():
    psets = untyped_sets(max)
    evaluate = deapx.Evaluator(psets, X, y, max_size=5)
    small, large = (parsed(psets, main, "a", "own(ARG0, ARG0)", "ARG0") for main in ("h(ARG1, 1)", "g(g(ARG0))"))
    errors = evaluate.objective.on_cases([4, 1]).case_errors([evaluate.program(small), evaluate.program(large)])
    assert errors == pytest.approx(np.array([abs(X[:, 1] - y)[[4, 1]], [math.inf] * 2]))

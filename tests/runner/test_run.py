import copy
import dataclasses
import gc
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import creator, gp, tools
from hypothesis import given
from hypothesis import strategies as st

import deapx

from toys import (
    ALGORITHMS,
    CONTROLLERS,
    Births,
    arithmetic,
    data,
    deap_trees,
    generator_states,
    hooked,
    onemax,
    ones,
    trace,
)

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values())
SMALL = ALGORITHMS["generational"]


@every_algorithm
@given(budget=st.integers(1, 120), watched=st.booleans())
def test_the_budget_is_spent_exactly_and_the_best_is_the_best_ever(algorithm, budget, watched):
    toolbox, seen = onemax(), []
    toolbox.register("evaluate", lambda individual: seen.append(sum(individual)) or (sum(individual),))
    result = deapx.run(toolbox, algorithm, evaluations=budget, seed=budget, plugins=[Births()] * watched)
    assert len(seen) == result.evaluations == result.logbook[-1]["evaluations"] == sum(result.logbook.select("nevals"))
    assert (result.evaluations, result.stop_reason) == (budget, "evaluations")
    assert result.best.fitness.values == (max(seen),) == ones(result.best) == (result.logbook[-1]["best"],)
    assert result.population and all(each.fitness.values == ones(each) for each in result.population)


@every_algorithm
def test_a_generation_that_does_not_fit_leaves_the_population(algorithm):
    whole = deapx.run(onemax(), algorithm, generations=3, seed=1)
    cut = deapx.run(onemax(), algorithm, evaluations=whole.evaluations + 7, seed=1)
    assert cut.population == whole.population
    assert (cut.logbook[:-1], cut.logbook[-1]["nevals"]) == (whole.logbook, 7)


@pytest.mark.parametrize(("maximise", "target"), [(True, 30), (False, 10)])
def test_a_target_stops_at_the_end_of_its_generation(maximise, target):
    result = deapx.run(onemax(maximise), SMALL, target=target, seed=1)
    assert result.stop_reason == "target" and result.logbook[-1]["nevals"] == 19
    assert [best >= 30 if maximise else best <= 10 for best in result.logbook.select("best")[-2:]] == [False, True]


def test_other_reasons_to_stop():
    stopper = hooked("deapx_after_offspring", lambda self, run: run.evaluations == 45 and run.stop("enough"))
    result = deapx.run(onemax(), SMALL, plugins=[stopper])
    assert (result.stop_reason, result.evaluations) == ("enough", 58)
    assert deapx.run(onemax(), SMALL, seconds=0).stop_reason == "seconds"
    assert deapx.run(onemax(), SMALL, generations=0).evaluations == 20
    assert deapx.run(onemax(), "easimple:population=2,cxpb=0,mutpb=0", evaluations=99).stop_reason == "stalled"
    assert deapx.run("parity").evaluations == 25_000


@every_algorithm
@pytest.mark.parametrize("maximise", [True, False])
@pytest.mark.parametrize("controller", [None, *CONTROLLERS])
def test_nan_is_the_worst_fitness_everywhere(algorithm, maximise, controller):
    toolbox, births, fame, stats = (
        onemax(maximise),
        Births(),
        tools.HallOfFame(1),
        tools.Statistics(lambda x: x.fitness.values),
    )
    honest = toolbox.evaluate
    toolbox.register("evaluate", lambda individual: (math.nan,) if sum(individual) % 2 else honest(individual))
    stats.register("top", np.max if maximise else np.min)
    options = {"controller": controller, "plugins": [births], "halloffame": fame, "stats": stats}
    result = deapx.run(toolbox, algorithm, generations=4, seed=2, **options)
    assert math.isfinite(result.train) and fame[0].fitness == result.best.fitness
    assert not np.isnan(result.logbook.select("top")).any()
    touched = [birth for birth in births.seen if any(sum(each) % 2 for each in (birth.child, *birth.parents))]
    assert touched
    for birth in touched:
        assert birth.improved == (sum(birth.child) % 2 == 0)


@every_algorithm
def test_births_are_truthful_and_parents_never_change(algorithm):
    births = Births()
    result = deapx.run(onemax(False), algorithm, generations=6, seed=3, plugins=[births])
    for birth in births.seen:
        assert all(each.fitness.values[0] == 40 - sum(each) for each in (birth.child, *birth.parents))
        assert birth.improved == (sum(birth.child) > np.mean([sum(parent) for parent in birth.parents]))
    assert len({birth.child.uid for birth in births.seen}) == len(births.seen)
    wins = sum(birth.improved for birth in births.seen if "mutate" in birth.operator)
    assert sum(result.logbook.select("successes_mutate")) == wins > 0


@pytest.mark.parametrize("algorithm", [SMALL, "easimple:population=20"])
@pytest.mark.parametrize("ours", [True, False])
def test_a_fallback_copy_is_its_own_object_and_never_a_success(algorithm, ours):
    if ours:
        toolbox = deapx.Regression(*data()).toolbox("tree:max_size=7")
    else:
        toolbox = deap_trees(pset := arithmetic(), deapx.Evaluator(pset, *data()))
        toolbox.decorate("mate", gp.staticLimit(len, 3))
    result = deapx.run(toolbox, algorithm, generations=25, seed=1, plugins=[births := Births()])
    fallbacks = [birth for birth in births.seen if birth.fallback]
    assert len(fallbacks) > 5 and not any(birth.improved for birth in fallbacks)
    assert all(birth.child in birth.parents for birth in fallbacks)
    assert len({id(birth.child) for birth in births.seen}) == len(births.seen)
    assert len(set(map(id, result.population))) == 20


@every_algorithm
@pytest.mark.parametrize("ours", [True, False])
def test_the_toolboxs_map_clone_and_decorators_are_honoured(algorithm, ours):
    toolbox, calls = deapx.Regression(*data()).toolbox() if ours else onemax(), {"map": 0, "clone": 0, "mutate": 0}

    def counting(name, function, count=lambda *_: 1):
        def counted(*arguments, **options):
            calls[name] += count(*arguments)
            return function(*arguments, **options)

        return counted

    if ours:  # what an operator charges never passes through `map`
        toolbox.traits = dataclasses.replace(toolbox.traits, mutations=("mutate", "insert"))
    expected = deapx.run(toolbox, algorithm, evaluations=200, seed=1)
    toolbox.register("map", counting("map", map, lambda _, items: len(items)))
    toolbox.register("clone", counting("clone", copy.deepcopy))
    toolbox.decorate("mutate", lambda function: counting("mutate", function))
    result = deapx.run(toolbox, algorithm, evaluations=200, seed=1)
    assert calls["map"] == 200 and calls["clone"] >= 170
    assert calls["mutate"] >= sum(result.logbook.select("uses_mutate")) > 0
    assert trace(result) == trace(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": "pagie"}, "Did you mean 'pagie1'"),
        ({"problem": 3}, "problem must be"),
        ({"algorithm": "lahc:histroy=5"}, "Did you mean 'history'"),
        ({"algorithm": "lahc:history=0"}, "history, unless it is auto, must be a whole number"),
        ({"algorithm": "generational:population=5,elite=5"}, "elite must be"),
        ({"algorithm": "easimple:cxpb=0.5", "controller": "pop"}, "leave out cxpb and mutpb"),
        ({"controller": "pop:penalty=95"}, "write 0.95"),
        ({"controller": "davis:floor=0.6"}, "floor=0.6"),
        ({"operators": ["mate", "shrnk"]}, "Did you mean 'shrink'"),
        ({"evaluations": 0}, "evaluations must be"),
        ({"seed": "one"}, "seed must be"),
        ({"problem": "pagie1:linear_scaling=nope"}, "true or false"),
        ({"problem": onemax(), "encoding": "ge"}, "encoding is for problems"),
        ({"plugins": Births()}, r"plugins=\[...\]"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(deapx.OptionError, match=message):
        deapx.run(**{"problem": "quartic"} | options)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_what_is_raised_carries_the_run_so_far_and_its_own_traceback(error):
    toolbox, seen, ends = onemax(), [], []

    def fragile(individual):
        if len(seen) == 50:
            raise error
        seen.append(sum(individual))
        return ones(individual)

    toolbox.register("evaluate", fragile)
    with pytest.raises(error) as caught:
        deapx.run(
            toolbox, SMALL, seed=1, plugins=[hooked("deapx_run_end", lambda self, run: ends.append(run.stop_reason))]
        )
    result = caught.value.result
    assert caught.traceback[-1].name == "fragile"
    assert ends == [result.stop_reason] == ["interrupted" if error is KeyboardInterrupt else "error"]
    assert (result.train, result.evaluations, len(result.logbook), len(result.population)) == (max(seen), 50, 2, 20)


def test_a_seed_repeats_the_run_and_leaves_the_process_as_it_was():
    toolbox = onemax()
    toolbox.register("individual", lambda: creator.MaxList(np.random.randint(0, 2, 40).tolist()))
    toolbox.unregister("population")
    before = generator_states(), gc.get_threshold()
    with ThreadPoolExecutor(3) as pool:
        first, again, other = pool.map(
            lambda seed: trace(deapx.run(toolbox, SMALL, generations=30, seed=seed)), [1, 1, 2]
        )
    assert first == again != other
    assert before == (generator_states(), gc.get_threshold())


TYPED = """
import operator, deapx, numpy
from deap import gp
pset = gp.PrimitiveSetTyped("t", [float, float], float)
pset.addPrimitive(operator.sub, [float, float], float)
pset.addPrimitive(operator.lt, [float, float], bool)
pset.addPrimitive(numpy.where, [bool, float, float], float)
toolbox = deapx.tree_toolbox(pset)
toolbox.register("evaluate", deapx.Evaluator(pset, [[1, 2], [4, 3], [0, 9]], [2, 4, 7]))
result = deapx.run(toolbox, "generational:population=20", operators=list(toolbox.traits.parents), generations=9, seed=1)
print(*result.population)
"""


def test_a_typed_run_is_the_same_in_every_process():
    first, second = (subprocess.check_output([sys.executable, "-c", TYPED]) for _ in range(2))
    assert first == second and b"where" in first


@pytest.mark.parametrize("controller", ["davis", "ind", "ucb"])
@pytest.mark.parametrize("algorithm", [SMALL, ALGORITHMS["lahc"]])
def test_a_long_run_keeps_no_ancestors(algorithm, controller):
    alive = []

    def count(self, run):
        if run.generation % 50 == 0:
            gc.collect()
            alive.append(sum(type(each) is creator.MinList for each in gc.get_objects()))

    deapx.run(
        onemax(False),
        algorithm,
        controller=controller,
        generations=100,
        plugins=[hooked("deapx_after_generation", count)],
    )
    assert max(alive) - alive[0] <= 60


def test_results_display_as_text_and_as_escaped_html():
    X, y = data(columns=1)
    result = deapx.run(deapx.Regression(X, y, names=["<b>"]), "lahc", initial=["x0"], evaluations=1)
    assert "`<b>`" in repr(result) and "constant" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_an_error_is_never_maximised():
    toolbox = deapx.tree_toolbox(pset := arithmetic(), maximise=True)
    problem = deapx.Regression(*data())
    stranger = problem.toolbox().parse("x0")
    stranger.fitness = creator.ToyMax()
    assert deapx.run(problem, SMALL, initial=[stranger], generations=1).best.fitness.weights == (-1,)
    toolbox.register("evaluate", deapx.Evaluator(pset, *data()))
    with pytest.raises(deapx.OptionError, match=r"weights \(-1.0,\)"):
        deapx.run(toolbox, SMALL)

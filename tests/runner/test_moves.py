"""Moves with deltas give the run that clones and whole evaluations give."""

import copy
import math
import random
from functools import partial

import pytest
from deap import base, creator, tools
from hypothesis import given
from hypothesis import strategies as st

import deapx
from deapx.runner.cloning import cloner
from deapx.testing import check_move

from toys import ALGORITHMS, CONTROLLERS, Births, hooked, trace

SIZE = 12


def misplacement(order):
    return sum(abs(item - place) * (1 + item % 3) for place, item in enumerate(order))


def propose_swap(order, sign=1):
    i, j = random.randrange(SIZE), random.randrange(SIZE)
    if i == j:
        return 0, None
    delta = sum((abs(order[a] - b) - abs(order[a] - a)) * (1 + order[a] % 3) for a, b in ((i, j), (j, i)))
    return sign * delta, (i, j)


def swap(order, change):
    i, j = change
    order[i], order[j] = order[j], order[i]


def sorting(sign=1, move=None, mixed=False):
    toolbox, kind = base.Toolbox(), creator.MinList if sign > 0 else creator.MaxList
    toolbox.register("individual", lambda: kind(random.sample(range(SIZE), SIZE)))
    toolbox.register("evaluate", lambda order: (sign * misplacement(order),))
    toolbox.register("swap", move or deapx.Move(partial(propose_swap, sign=sign), swap))
    if mixed:
        toolbox.register("mutate", tools.mutShuffleIndexes, indpb=0.1)
    return toolbox


def without_numbers(result):
    individuals, *rest = trace(result)
    return [each[:2] for each in individuals], rest


@pytest.mark.parametrize("controller", [None, "pop", "matching", "ucb", "thompson"])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("algorithm", ALGORITHMS.values())
def test_a_move_gives_what_the_same_mutation_gives(algorithm, mixed, controller):
    sign = -1 if mixed else 1
    options = {"controller": controller, "evaluations": 333, "seed": 1, "operators": ["mutate"] * mixed + ["swap"]}
    plain = sorting(sign, mixed=mixed)
    plain.decorate("swap", lambda move: lambda order: move(order))
    expected = deapx.run(plain, algorithm, **options)
    assert without_numbers(deapx.run(sorting(sign, mixed=mixed), algorithm, **options)) == without_numbers(expected)


@pytest.mark.parametrize("controller", [None, *CONTROLLERS])
def test_watchers_and_checkpoints_change_nothing(controller, tmp_path):
    def run(evaluations=700, **options):
        toolbox = sorting(mixed=True)
        return trace(
            deapx.run(
                toolbox, "lahc:history=9,block=20", controller=controller, evaluations=evaluations, seed=2, **options
            )
        )

    run(150, checkpoint=tmp_path / "run")
    assert run() == run(plugins=[Births()]) == run(halloffame=tools.HallOfFame(2)) == run(checkpoint=tmp_path / "run")


def test_births_that_are_read_afterwards_are_those_that_were_seen_at_the_time():
    def story(births):
        return [
            (each.operator, each.parents[0], each.child, each.child.uid, each.improved, each.gain) for each in births
        ]

    at_once, afterwards = Births(), []
    reader = hooked("deapx_after_generation", lambda self, run: afterwards.extend(run.births))
    for plugin in (at_once, reader):
        deapx.run(sorting(mixed=True), "lahc:history=9,block=50", generations=4, seed=3, plugins=[plugin])
    assert story(reversed(afterwards)) == story(reversed(at_once.seen))
    for birth in afterwards:
        [parent], child = birth.parents, birth.child
        assert (parent.fitness.values, child.fitness.values) == ((misplacement(parent),), (misplacement(child),))
        assert birth.gain == max(misplacement(parent) - misplacement(child), 0)


def test_moves_need_few_evaluations_and_join_a_run_by_themselves():
    toolbox, calls = sorting(), []
    toolbox.register("evaluate", lambda order: calls.append(1) or (misplacement(order),))
    result = deapx.run(toolbox, "lahc:history=5", evaluations=20_000, seed=1)
    assert (result.best, result.operators, result.evaluations) == (list(range(SIZE)), ("swap",), 20_000)
    assert len(calls) < 50


def test_drift_never_reaches_the_result_and_an_infinite_start_is_left():
    def value(order):
        return math.inf if order[0] > 3 else 0.1 * misplacement(order) + 1 / 3

    def propose(order):
        swap(changed := list(order), change := (random.randrange(SIZE), random.randrange(SIZE)))
        return value(changed) - value(order), change

    toolbox = sorting(move=deapx.Move(propose, swap))
    toolbox.register("evaluate", lambda order: (value(order),))
    result = deapx.run(
        toolbox, "lahc:history=30", initial=[creator.MinList(range(SIZE)[::-1])], evaluations=4999, seed=1
    )
    assert result.logbook[0]["best"] == math.inf and result.train == value(result.best) < 1


def rarely_wrong(order):
    delta, change = propose_swap(order)
    return delta - (change == (0, 1)), change


def restless(order):
    swap(order, (0, 1))
    return propose_swap(order)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (deapx.Move(partial(propose_swap, sign=-1), swap), "priced .* but `evaluate` changes by"),
        (deapx.Move(rarely_wrong, swap), r"priced \(0, 1\)|By the deltas of swap"),
        (deapx.Move(restless, swap), "changes the individual while it proposes"),
        (deapx.Move(propose_swap, lambda order, change: random.shuffle(order)), "two results"),
        (deapx.Move(lambda order: 1.0, swap), "a pair"),
    ],
)
def test_a_wrong_move_is_found_by_the_check_and_by_a_run(move, message):
    check_move(sorting())
    with pytest.raises(AssertionError, match=message):
        check_move(sorting(move=move))
    with pytest.raises(deapx.PluginError, match=message):
        deapx.run(sorting(move=move), "lahc:history=500", evaluations=3000, seed=1)


def test_an_interrupted_walk_has_a_true_best():
    def fragile(order, change):
        order[change[0]] = None if next(applied) == 60 else order[change[0]]
        if None in order:
            raise KeyboardInterrupt
        swap(order, change)

    applied = iter(range(10**6))
    with pytest.raises(KeyboardInterrupt) as caught:
        deapx.run(sorting(move=deapx.Move(propose_swap, fragile)), "lahc:history=50", seed=1)
    result = caught.value.result
    assert result.train == misplacement(result.best) < result.logbook[0]["best"]


def test_an_operator_that_is_registered_anew_takes_effect_in_the_next_generation():
    def replace(self, run):
        if run.generation == 2:
            run.toolbox.register("swap", lambda order: calls.append(run.generation) or (order,))

    for algorithm in ("lahc:block=5", "generational:population=6"):
        calls = []
        deapx.run(sorting(), algorithm, generations=4, plugins=[hooked("deapx_after_generation", replace)])
        assert calls == [3] * 5 + [4] * 5


@given(budget=st.integers(1, 90), algorithm=st.sampled_from(list(ALGORITHMS.values())))
def test_what_an_operator_charges_comes_out_of_the_budget(budget, algorithm):
    def costly(order):
        run = deapx.current_run()
        run.charge(inner := int(min(3, run.spare_evaluations)))
        spent.append(inner)
        return (order,)

    toolbox, spent, births = sorting(), [], Births()
    toolbox.register("mutate", costly)
    toolbox.register("evaluate", lambda order: spent.append(1) or (misplacement(order),))
    result = deapx.run(toolbox, algorithm, operators=["mutate"], evaluations=budget, plugins=[births])
    assert sum(spent) == result.evaluations == budget
    assert all(birth.spent == 4 for birth in births.seen[:-2] if "easimple" not in algorithm)


@given(st.lists(st.integers() | st.floats(allow_nan=False) | st.lists(st.integers())))
def test_the_quick_clone_is_a_deep_copy(genes):
    individual = creator.MinList(genes)
    individual.fitness.values, individual.strategy, individual.itself = (1.0,), [0.5], [individual]
    ours, theirs = cloner(base.Toolbox())(individual), copy.deepcopy(individual)
    assert (type(ours), ours, ours.fitness, ours.strategy) == (type(theirs), theirs, theirs.fitness, theirs.strategy)
    assert (
        ours.itself[0] is ours and ours.strategy is not individual.strategy and ours.fitness is not individual.fitness
    )
    assert not any(a is b for a, b in zip(ours, individual, strict=True) if isinstance(a, list))

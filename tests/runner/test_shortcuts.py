"""A shortcut never changes a result."""

import numpy as np
import pytest
from deap import tools

import deapx
from deapx.engine.scorer import Scorer
from deapx.tasks.fitting import SingleError

from toys import ALGORITHMS, SURVIVAL, Births, data, trace

SMOOTH = ["add", "sub", "mul", "div", "sin", "exp", "plog"]


def problem(kind, rows=300):
    X, y = data(rows)
    if kind == "classes":
        return deapx.Classification(X, y > 3)
    if kind == "exact":
        return deapx.Regression(X, X[:, 0] * X[:, 1] + 1e6)
    return deapx.Regression(X, y, primitives=SMOOTH, linear_scaling=kind == "scaled")


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree", "terms"])
@pytest.mark.parametrize("kind", ["scaled", "unscaled", "exact", "classes"])
@pytest.mark.parametrize("algorithm", [*ALGORITHMS.values(), *SURVIVAL])
def test_batches_caches_early_exit_and_direct_operators_all_give_the_plain_run(algorithm, kind, encoding):
    def run(toolbox, **options):
        return trace(deapx.run(toolbox, algorithm, evaluations=120 if encoding == "terms" else 400, seed=5, **options))

    expected = run(problem(kind).toolbox(encoding))
    assert run(problem(kind).toolbox(encoding), plugins=[Births()]) == expected
    plain = problem(kind).toolbox(encoding)
    uncached = Scorer(plain.evaluate.func.objective, plain.program, cache=0)
    plain.register("evaluate", lambda individual: uncached(individual))
    plain.register("map", map)
    for alias in plain.traits.parents:
        plain.decorate(alias, lambda operator: lambda *parents: operator(*parents))
    assert run(plain) == expected


@pytest.mark.parametrize("algorithm", ["generational:population=60", "lahc:block=60"])
@pytest.mark.parametrize("kind", ["scaled", "unscaled"])
def test_one_thread_gives_what_two_give(algorithm, kind, monkeypatch):
    monkeypatch.setattr("deapx.engine.table._WORK_PER_THREAD", 1000)
    one, two = (deapx.run(problem(kind, 9000), algorithm, evaluations=400, seed=1, threads=count) for count in (1, 2))
    assert trace(one) == trace(two)


@pytest.mark.parametrize("kind", ["scaled", "unscaled"])
def test_early_exit_is_used_only_when_nobody_can_see_rejected_children(kind, monkeypatch):
    gave_up, score = [], SingleError.score

    def spy(*arguments):
        values = score(*arguments)
        gave_up.append(values is None)
        return values

    def share(**options):
        gave_up.clear()
        deapx.run(problem(kind, 2000), "lahc:history=5", evaluations=1000, seed=1, **options)
        return np.mean(gave_up)

    monkeypatch.setattr(SingleError, "score", spy)
    assert share() > 0.3 and share(controller="rand") > 0.3
    assert share(plugins=[Births()]) == share(halloffame=tools.HallOfFame(3)) == share(controller="matching") == 0


def test_a_bound_is_never_remembered_as_a_fitness():
    toolbox = problem("unscaled").toolbox()
    tree = toolbox.parse("x0 * x0 * x1")
    assert toolbox.evaluate.func.within(tree, 1e-3) is None
    assert toolbox.evaluate(tree) == problem("unscaled").toolbox().evaluate(tree)

"""A run's random numbers, beside other threads and other runs."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import deapx

from toys import ALGORITHMS, CONTROLLERS, Births, data, generator_states, hooked, onemax, ones, trace

SMALL = ALGORITHMS["generational"]


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
@pytest.mark.parametrize(
    ("algorithm", "controller"), list(zip([*ALGORITHMS.values()] * 2, [*CONTROLLERS, None], strict=False))
)
def test_our_own_parts_touch_no_global_generator(algorithm, controller, encoding, monkeypatch):
    def run(problem, **options):
        return trace(deapx.run(problem, algorithm, controller=controller, evaluations=90, seed=1, **options))

    problem, before = deapx.Regression(*data()), generator_states()
    watched = run(problem, encoding=encoding, plugins=[Births()])
    monkeypatch.setattr(random, "seed", None)
    assert run(problem, encoding=encoding) == watched
    assert run(problem.toolbox(encoding)) == run(problem.toolbox(encoding))
    assert generator_states() == before


def test_a_thread_that_draws_neither_changes_a_run_nor_is_changed():
    def run():
        return trace(deapx.run("keijzer6", SMALL, evaluations=2000, seed=0))

    expected, draws = run(), []
    random.seed(5)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        while not future.done():
            draws.append(random.random())
    same = random.Random(5)
    assert future.result() == expected and draws == [same.random() for _ in draws]


def test_a_users_part_anywhere_gets_the_seeded_global_generators():
    def jittered(y, predictions):
        return np.abs(y - predictions).mean() + random.random() + np.random.random()

    first, second = (deapx.run(deapx.Regression(*data(), metric=jittered), SMALL, generations=2, seed=1) for _ in "ab")
    assert trace(first) == trace(second)


def test_run_random_is_what_the_operators_draw_from():
    seen = []
    watcher = hooked(
        "deapx_run_start", lambda self, run: seen.extend([run.random, deapx.generator(), deapx.current_run()])
    )
    deapx.run("quartic", SMALL, generations=0, seed=1, plugins=[watcher])
    assert seen[0] is seen[1] is seen[2].random and deapx.current_run() is None


@pytest.mark.parametrize("inner", ["quartic", onemax()], ids=["ours", "own"])
def test_a_run_inside_a_pool_of_threads_does_not_wait_for_the_outer_one(inner):
    def evaluate(bits):
        return (ones(bits)[0] + deapx.run(inner, "generational:population=4", generations=1, seed=2).train,)

    def outer():
        found.append(trace(deapx.run(toolbox, "generational:population=4", generations=2, seed=0)))

    toolbox, found = onemax(), []
    toolbox.register("evaluate", evaluate)
    outer()
    toolbox.register("map", ThreadPoolExecutor(2).map)
    (thread := threading.Thread(target=outer, daemon=True)).start()
    thread.join(60)
    assert found[1] == found[0]

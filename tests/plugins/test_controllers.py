import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base, creator
from hypothesis import given
from hypothesis import strategies as st

import deapx
import deapx_plugins as plugins
from deapx_plugins.controllers.floors import with_floor

from toys import CONTROLLERS, Births, onemax


class FakeRun:
    """Normalises what is assigned, as a run does."""

    generation_size, random = 100, random

    def __init__(self, controller, **probabilities):
        self.operators, self.probabilities, self.births = tuple(probabilities), probabilities, []
        controller.deapx_run_start(self)

    def __setattr__(self, name, value):
        if name == "probabilities":
            value = {key: weight / sum(value.values()) for key, weight in value.items()}
        super().__setattr__(name, value)

    def cost(self, individual):
        return individual.cost

    def shares(self):
        return list(self.probabilities.values())


def birth(operator, improved=False, uid=0, parents=(), cost=0, gain=0.0, spent=1):
    parents = [SimpleNamespace(uid=parent) for parent in parents]
    return SimpleNamespace(
        operator=operator,
        improved=improved,
        child=SimpleNamespace(uid=uid, cost=cost),
        parents=parents,
        gain=gain,
        spent=spent,
    )


def credit(davis, run, uid, operator, parents, cost, leader):
    run.leader = SimpleNamespace(cost=leader)
    davis.deapx_after_offspring(run, birth(operator, uid=uid, parents=parents, cost=cost))


@pytest.mark.parametrize(("improved", "expected"), [(True, 0.512195), (False, 0.487179)])
def test_pops_update(improved, expected):
    run = FakeRun(pop := plugins.Pop(), a=1, b=1)
    pop.deapx_after_offspring(run, birth("a", improved))
    assert run.shares()[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("penalty", [0.75, 0.95, 0.99])
def test_pop_settles_by_the_rates_of_success(penalty):
    random.seed(0)
    run, seen = FakeRun(pop := plugins.Pop(penalty=penalty), a=1, b=1), []
    for _ in range(30_000):
        name = "a" if random.random() < run.probabilities["a"] else "b"
        pop.deapx_after_offspring(run, birth(name, random.random() < {"a": 0.3, "b": 0.1}[name]))
        seen.append(run.probabilities["a"])
    assert np.mean(seen[1000:]) == pytest.approx(0.6, abs=0.015)


def test_pops_floor_holds():
    run = FakeRun(pop := plugins.Pop(floor=0.05), a=1, b=1)
    for _ in range(300):
        pop.deapx_after_offspring(run, birth("a"))
    assert run.shares() == pytest.approx([0.05, 0.95])


def test_ind_inherits_the_mean_and_then_updates():
    FakeRun(ind := plugins.Ind(), a=1, b=1)
    ind.deapx_after_offspring(first := birth("a", True, 2, [1]))
    assert ind.probabilities(first.child)["a"] == pytest.approx(0.512195, abs=1e-6)
    ind.deapx_after_offspring(second := birth("b", False, 3, [1, 2]))
    a = (0.5 + 0.512195) / 2
    assert ind.probabilities(second.child)["a"] == pytest.approx(a / (a + 0.95 * (1 - a)), abs=1e-6)
    ind.own[2] = {"a": 0.0, "b": 1.0}
    assert {ind.deapx_choose_operator(first.child) for _ in range(50)} == {"b"}


def test_ind_logs_the_populations_mean_and_forgets_the_dead():
    result = deapx.run(onemax(), "generational:population=20", controller=(ind := plugins.Ind()), generations=9, seed=0)
    assert result.logbook[-1]["p_mate"] == pytest.approx(
        np.mean([ind.probabilities(x)["mate"] for x in result.population])
    )
    assert len(ind.own) <= 20


def test_davis_on_the_worked_example():
    run = FakeRun(davis := plugins.Davis(interval=5), cx=1, mut=1, shrink=1)
    rows = (3, "cx", [1, 2], 8, 10), (4, "mut", [2], 14, 10), (5, "mut", [3], 4, 8), (6, "cx", [3, 4], 12, 8)
    for row in (*rows, (7, "shrink", [5], 7, 4)):
        credit(davis, run, *row)
    assert [entry[2] for entry in davis.entries.values()] == [2.3125, -4.5, 3.25, -4, -3]
    assert run.shares() == pytest.approx([0.368966, 0.381034, 0.25], abs=1e-6)


@pytest.mark.parametrize(
    ("before", "costs", "after"),
    [
        ((1, 1, 1), (1, 2), (1 / 3, 0.25, 0.416667)),
        ((0.8, 0.2), (1, 1), (0.725, 0.275)),
        ((0.06, 0.94), (2, 1), (0.05, 0.95)),
    ],
)
def test_davis_updates(before, costs, after):
    run = FakeRun(davis := plugins.Davis(interval=2), **dict(zip("abc", before, strict=False)))
    for uid, (name, cost) in enumerate(zip("ab", costs, strict=True)):
        credit(davis, run, uid, name, [99], cost, 0)
    assert run.shares() == pytest.approx(after, abs=1e-6)


def test_davis_forgets_past_its_window_and_gives_a_non_finite_child_the_worst_credit():
    run = FakeRun(davis := plugins.Davis(window=3), a=1, b=1)
    for uid, cost in enumerate([50, 3, 7, math.inf]):
        credit(davis, run, uid, "a", [99], cost, 5)
    assert {uid: entry[2] for uid, entry in davis.entries.items()} == {1: 2, 2: -2, 3: -2}


@given(st.lists(st.floats(0, 1), min_size=2, max_size=14).filter(lambda weights: sum(weights) > 1e-9), st.floats(0, 1))
def test_a_floor_gives_a_distribution_with_nothing_below_it(weights, share):
    floor = share / len(weights)
    result = list(with_floor(dict(enumerate(weights)), floor).values())
    assert sum(result) == pytest.approx(1) and min(result) >= floor


def test_matching_and_pursuit_by_hand():
    for controller, expected in (plugins.Matching(), 0.25 + 0.5 * 0.6 / 0.8), (plugins.Pursuit(), 0.5 + 0.8 * 0.25):
        run = FakeRun(controller, a=1, b=1)
        run.births = [birth("a", True), birth("a"), birth("b")]  # qualities become 0.6 and 0.2
        controller.deapx_after_generation(run)
        assert run.shares()[0] == pytest.approx(expected)


def test_ucb_tries_the_unused_and_then_takes_the_highest_bound():
    run = FakeRun(ucb := plugins.UCB(window=4), a=1, b=1)
    for _ in range(3):
        ucb.deapx_after_offspring(run, birth("a", True))
    assert ucb.deapx_choose_operator(run, None) == "b"
    ucb.deapx_after_offspring(run, birth("b"))
    assert ucb.upper_bounds()["a"] == pytest.approx(1 + math.sqrt(2 * math.log(4) / 3))
    assert ucb.deapx_choose_operator(run, None) == "a"
    for _ in range(4):
        ucb.deapx_after_offspring(run, birth("a", True))
    assert ucb.deapx_choose_operator(run, None) == "b"


def test_thompson_discounts_every_count_at_each_birth():
    run = FakeRun(thompson := plugins.Thompson(), a=1, b=1)
    for each in birth("a", True), birth("b"), birth("a", True):
        thompson.deapx_after_offspring(run, each)
    assert (thompson.successes["a"], thompson.failures["b"]) == pytest.approx((1 + 0.99**2, 0.99))


def test_rand_normalises_uniform_weights_anew_each_generation():
    logbook = deapx.run(
        onemax(bits=4), "generational:population=2", controller="rand", generations=3000, seed=0
    ).logbook
    shares = np.array(logbook.select("p_mate")[1:])
    assert len(set(shares)) == 3000
    assert np.mean(shares < 0.25) == pytest.approx(1 / 6, abs=0.02)  # a Dirichlet draw would give 1/4


def test_fixed_weights_are_the_shares_used_and_bring_their_operators_along():
    result = deapx.run("quartic", controller="fixed:mate=6,point=3,swap=1", evaluations=5000, seed=0)
    uses = [sum(result.logbook.select(f"uses_{name}")) / 4500 for name in result.operators]
    assert result.operators == ("mate", "mutate", "point", "swap")
    assert uses == pytest.approx([0.6, 0, 0.3, 0.1], abs=0.02)


@pytest.mark.parametrize("controller", ["ucb", "thompson"])
def test_bandits_log_the_shares_that_they_realise(controller):
    for row in deapx.run(onemax(), "generational:population=21", controller=controller, generations=4, seed=0).logbook[
        1:
    ]:
        assert row["p_mate"] == pytest.approx(row["uses_mate"] / 20)


@pytest.mark.parametrize("algorithm", ["generational:population=50", "lahc:history=3,block=50"])
@pytest.mark.parametrize("controller", [*CONTROLLERS[2:9], "adaptive"])
def test_every_adaptive_controller_comes_to_favour_the_best_operator(controller, algorithm):
    def nudge(point, chance):
        point[0] += -1 if random.random() < chance else 1
        return (point,)

    toolbox, births = base.Toolbox(), Births()
    toolbox.register("individual", creator.MinList, [0])
    toolbox.register("evaluate", tuple)
    for name, chance in {"poor": 0.05, "good": 0.8, "bad": 0.0}.items():
        toolbox.register(name, nudge, chance=chance)
    deapx.run(
        toolbox,
        algorithm,
        controller=controller,
        operators=["poor", "good", "bad"],
        generations=60,
        seed=1,
        plugins=[births],
    )
    assert np.mean([each.operator == "good" for each in births.seen[-1000:]]) > 0.5


def test_fixed_without_weights_is_equal_even_where_the_toolbox_has_its_own():
    toolbox = onemax()
    toolbox.traits = deapx.Traits(weights={"mate": 3})
    runs = [deapx.run(toolbox, "generational:population=4", controller=each, generations=1) for each in (None, "fixed")]
    assert [result.logbook[1]["p_mate"] for result in runs] == [0.75, 0.5]


MIXED_BIRTHS = [
    *(birth("often", True, gain=gain) for gain in (1, 2, 3)),
    birth("often"),
    birth("rare", True, gain=24),
    *[birth("rare")] * 7,
    birth("costly", True, gain=30, spent=15),
    birth("costly", spent=5),
]


@pytest.mark.parametrize(
    ("credit", "expected"),
    [
        (plugins.Successes(), [3 / 4, 1 / 8, 1 / 20]),
        (plugins.Gain(), [0.5, 1, 0.5]),
        (plugins.Extreme(), [3 / 24, 1, 3 / 24]),
        (plugins.Rank(), [1, 4 / 8 / 1.5, 5 / 20 / 1.5]),
    ],
)
def test_each_credit_by_hand_and_under_each_rule(credit, expected):
    expected = dict(zip(["often", "rare", "costly"], expected, strict=True))
    assert credit.of(plugins.Tally(MIXED_BIRTHS)) == pytest.approx(expected)
    for rule in plugins.Matching, plugins.Pursuit:
        run = FakeRun(controller := rule(alpha=1, credit=type(credit).__name__.lower()), **expected)
        run.births = MIXED_BIRTHS
        controller.deapx_after_generation(run)
        assert controller.quality == pytest.approx(expected)
    run = FakeRun(ucb := plugins.UCB(scale=0, window=len(MIXED_BIRTHS), credit=credit), **expected)
    for each in [birth("often", True, gain=1e9, spent=7), *MIXED_BIRTHS]:
        ucb.deapx_after_offspring(run, each)
    assert ucb.upper_bounds() == pytest.approx(expected)


def test_ucb_goes_on_from_the_state_of_version_1():
    run = FakeRun(ucb := plugins.UCB(scale=0, window=3), a=1, b=1)
    ucb.recent.extend([("a", True), ("a", True), ("b", False)])
    assert ucb.upper_bounds() == {"a": 1, "b": 0}
    ucb.deapx_after_offspring(run, birth("a"))
    assert ucb.upper_bounds() == {"a": 0.5, "b": 0}


@pytest.mark.parametrize("controller", ["adaptive", "pursuit:credit=extreme", "ucb:credit=rank", "ucb:credit=gain"])
def test_every_credit_is_fit_for_a_comparison(controller):
    deapx.testing.check_controller(controller)


def test_an_unknown_credit_is_refused():
    with pytest.raises(deapx.OptionError, match="Did you mean 'gain'"):
        plugins.Matching(credit="gains")


def test_gain_prefers_rare_large_steps_where_successes_prefer_frequent_small_ones():
    def step(point, chance, size):
        point[0] -= size if random.random() < chance else -1
        return (point,)

    toolbox = base.Toolbox()
    toolbox.register("individual", creator.MinList, [0])
    toolbox.register("evaluate", tuple)
    toolbox.register("small", step, chance=0.8, size=1)
    toolbox.register("large", step, chance=0.2, size=100)
    options = {"operators": ["small", "large"], "generations": 10, "seed": 0}
    runs = [deapx.run(toolbox, "lahc:block=200", controller=each, **options) for each in ("adaptive", "matching")]
    assert runs[0].logbook[-1]["p_large"] > 0.85 and runs[1].logbook[-1]["p_large"] < 0.4

"""`history=auto`, annealing, and options that change during a run."""

import itertools
import math
import random
import statistics

import numpy as np
import pytest
from deap import base, creator, tools

import deapx
import deapx_plugins as plugins

from toys import Births, arithmetic, deap_trees, hooked, onemax, trace

CLIMBERS = ["lahc", "lahc-s", "schc", "dlas"]


def test_auto_reheats_with_four_times_the_history_after_a_tenth_of_a_round_without_change():
    automatic = plugins.AutomaticHistory(100.0, 0)
    costs = [100.0 - min(block, 36) - block / 1000 for block in range(1, 43)]  # polishing is no change
    answers = [automatic.begins_round(cost, 100 * block) for block, cost in enumerate(costs, 1)]
    assert answers == [False] * 39 + [True, False, True]
    assert automatic.history == 16


def test_auto_waits_for_a_first_change():
    automatic = plugins.AutomaticHistory(math.inf, 0)
    assert [automatic.begins_round(math.inf, steps) for steps in (1000, 9000)] == [False, False]


@pytest.mark.parametrize("name", CLIMBERS)
def test_auto_grows_and_a_larger_budget_only_continues_the_run(name, tmp_path):
    def run(evaluations, **options):
        algorithm = f"{name}:history=auto,block=100"
        return deapx.run("tsp:cities=15", algorithm, evaluations=evaluations, seed=2, **options)

    whole = run(6000)
    assert list(dict.fromkeys(whole.logbook.select("history")))[:2] == [1, 4]
    run(700, checkpoint=tmp_path / "run")
    run(2250, checkpoint=tmp_path / "run")
    assert trace(run(6000, checkpoint=tmp_path / "run")) == trace(whole)


def median_cost(algorithm, evaluations):
    options = {"operators": ["two_opt"], "evaluations": evaluations}
    return statistics.median(deapx.run("tsp:cities=40", algorithm, seed=seed, **options).train for seed in range(5))


@pytest.mark.parametrize(("evaluations", "wrong", "margin"), [(2000, 100, 0.7), (40_000, 1, 0.99)])
def test_auto_and_annealing_beat_a_history_that_does_not_suit_the_budget(evaluations, wrong, margin):
    to_beat = margin * median_cost(f"lahc:history={wrong}", evaluations)
    assert median_cost("lahc", evaluations) < to_beat and median_cost("annealing", evaluations) < to_beat


@pytest.mark.parametrize(("name", "for_programs"), [("lahc", 100), ("dlas", 5)])
def test_the_default_history_suits_the_toolbox_and_the_object_can_be_used_again(name, for_programs):
    algorithm = deapx.default_registry().create("algorithm", name)
    trees = deap_trees(arithmetic(), lambda tree: (len(tree),))
    fixed = [(problem, for_programs) for problem in ("quartic", trees, sphere())]
    for problem, history in (onemax(), 1), *fixed, ("qap", 1):
        deapx.run(problem, algorithm, evaluations=20, seed=0)
        assert (algorithm.history, algorithm.rule.history) == (None, history)


def rise_or_fall(objectives=1):
    """Each step is 1 up or 1 down."""

    def step(point):
        point[0] += random.choice([-1, 1])
        return (point,)

    def start():
        point = creator.MinList([0])
        point.fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,) * objectives})()
        return point

    toolbox = base.Toolbox()
    toolbox.register("individual", start)
    toolbox.register("evaluate", lambda point: (abs(point[0]) * 1e-9,) * objectives)
    toolbox.register("mutate", step)
    return toolbox


@pytest.mark.parametrize("objectives", [1, 2])
def test_annealing_finds_the_temperature_of_metropolis_rule_at_any_scale(objectives):
    births, options = Births(), {"evaluations": 6000, "seed": 0}
    result = deapx.run(rise_or_fall(objectives), "annealing:hot=0.2,cold=0.2", plugins=[births], **options)
    late = [(each.child, then.parents[0]) for each, then in itertools.pairwise(births.seen[2000:]) if not each.improved]
    assert np.mean([child is kept for child, kept in late]) == pytest.approx(0.2, abs=0.02)
    assert np.mean(result.logbook.select("temperature")[5:]) == pytest.approx(1e-9 / math.log(5), rel=0.1)


@pytest.mark.parametrize("limit", [{"evaluations": 10_000}, {"generations": 20}])
def test_annealing_cools_over_the_budget(limit):
    temperatures = deapx.run("qap", "annealing", seed=0, **limit).logbook.select("temperature")
    assert 0 < temperatures[-1] < 0.7 * max(temperatures)


def test_under_a_time_limit_annealing_cools_in_rounds_and_repeats():
    shares = {}

    def watch(self, run):
        shares[run.evaluations // 500 * 500] = run.algorithm.rule.share
        if run.evaluations > 21_000:
            run.stop()

    plugin = hooked("deapx_after_generation", watch)
    first, second = (deapx.run("qap", "annealing", seconds=limit, plugins=[plugin], seed=0) for limit in (600, 9000))
    assert trace(first) == trace(second)
    assert [shares[500], shares[5500], shares[10_500], shares[20_500]] == pytest.approx([0.03, 0.00173] * 2, rel=0.01)


def test_annealing_is_the_same_with_early_exit_and_after_a_resume(tmp_path):
    def crash(self, run):
        if run.generation == 5:
            raise KeyboardInterrupt

    def run(**options):
        return deapx.run("pagie1", "annealing:block=100,hot=0.2", evaluations=1200, seed=1, **options)

    whole = run()
    assert trace(run(plugins=[Births()])) == trace(whole)
    with pytest.raises(KeyboardInterrupt):
        run(plugins=[hooked("deapx_after_generation", crash)], checkpoint=tmp_path / "run")
    assert trace(run(checkpoint=tmp_path / "run")) == trace(whole)


def setting(at, **options):
    def change(self, run):
        if run.generation == at:
            vars(run.algorithm).update(options)

    return hooked("deapx_after_generation", change)


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        *((f"{name}:block=50,history=40", {"history": 3}, f"{name}:block=50,history=3") for name in CLIMBERS),
        ("lahc:block=50", {"history": 30}, "lahc:block=50,history=30"),
        ("lahc:block=50,history=9", {"history": "auto"}, None),
        ("easimple:population=30", {"tournament": 9}, "easimple:population=30,tournament=9"),
        ("easimple:population=30", {"cxpb": 0.2, "mutpb": 0.7}, "easimple:population=30,cxpb=0.2,mutpb=0.7"),
    ],
)
def test_a_changed_option_takes_effect_from_the_next_generation(before, options, after):
    def rows(algorithm, **given):
        result = deapx.run(onemax(), algorithm, generations=8, seed=0, **given)
        return [(row["best"], row["uses_mutate"], row["successes_mutate"]) for row in result.logbook]

    unchanged, changed = rows(before), rows(before, plugins=[setting(3, **options)])
    assert changed[:4] == unchanged[:4] and changed[4:] != unchanged[4:]
    assert after is None or rows(before, plugins=[setting(0, **options)]) == rows(after)


def test_a_shorter_history_keeps_the_latest_costs():
    rule = plugins.LateAcceptance(5, 9)
    for cost in 8, 7, 6:
        rule.accepts(cost, cost + 1)
    rule.history = 2
    assert rule.bound == 7 and not rule.accepts(7.5, 6)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("lahc", {"history": 0}),
        ("schc", {"history": "long"}),
        ("dlas", {"history": 2.5}),
        ("annealing", {"hot": 3}),
        ("easimple:population=9", {"mutpb": -1}),
        ("easimple:population=9", {"tournament": 0}),
    ],
)
def test_a_changed_option_is_checked(algorithm, options):
    with pytest.raises(deapx.OptionError, match=next(iter(options))):
        deapx.run(onemax(), algorithm, generations=2, plugins=[setting(0, **options)])


def test_a_controller_sets_easimples_chances_or_the_operators_probabilities_but_not_both():
    result = deapx.run(onemax(), "easimple:population=40,cxpb=1", controller=setting(1, mutpb=1), generations=2, seed=0)
    assert result.logbook.select("p_mutate")[1:] == [0.1, 1]
    assert (result.logbook[2]["uses_mate"], result.logbook[2]["uses_mutate"]) == (40, 40)
    steering = hooked("deapx_after_generation", lambda self, run: setattr(run, "probabilities", [1, 2]))
    for controller in "pop", steering, hooked("deapx_choose_operator", lambda self: "mate"):
        with pytest.raises(deapx.OptionError, match="leave out cxpb and mutpb"):
            deapx.run(onemax(), "easimple:population=9,cxpb=0.5", controller=controller, generations=2)


def sphere():
    toolbox = base.Toolbox()
    toolbox.register("individual", creator.MinList, [5.0] * 6)
    toolbox.register("evaluate", lambda point: (sum(x * x for x in point),))
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=1.0, indpb=1)
    return toolbox


def test_the_one_fifth_rule_converges_resumes_and_leaves_the_toolbox_as_it_was(tmp_path):
    def run(evaluations, **options):
        return deapx.run(toolbox, "lahc:history=1,block=20", evaluations=evaluations, seed=0, **options)

    toolbox, rule = sphere(), plugins.OneFifth()
    whole = run(2000, controller=rule)
    assert whole.train < 1e-12 and run(2000).train > 1e-3 and toolbox.mutate.keywords["sigma"] == 1
    run(900, controller=rule, checkpoint=tmp_path / "run")
    assert trace(run(2000, controller=rule, checkpoint=tmp_path / "run")) == trace(whole)
    with pytest.raises(deapx.OptionError, match=r"keyword eta of toolbox\.mutate"):
        run(50, controller=plugins.OneFifth(parameter="eta"))

import array
import itertools
import random

import numpy as np
import pytest
from deap import algorithms, base, benchmarks, creator, tools
from hypothesis import given, settings
from hypothesis import strategies as st

import deapx
from deapx.core.pareto import nondominated, nsga2_order

from toys import CONTROLLERS, SURVIVAL, Births, onemax, trace

creator.create("LightAndDear", base.Fitness, weights=(-1.0, 1.0))
creator.create("Sack", set, fitness=creator.LightAndDear)
creator.create("BothLow", base.Fitness, weights=(-1.0, -1.0))
creator.create("Point", array.array, typecode="d", fitness=creator.BothLow)
ITEMS = np.random.default_rng(0).integers(1, 30, (12, 2)).tolist()


def knapsack():
    def cross(first, second):
        shared = set(first)
        first &= second
        second ^= shared
        return first, second

    def toggle(sack):
        sack ^= {random.randrange(len(ITEMS))}
        return (sack,)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Sack(random.sample(range(len(ITEMS)), 5)))
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda sack: tuple(float(sum(ITEMS[item][part] for item in sack)) for part in (0, 1)))
    toolbox.register("mate", cross)
    toolbox.register("mutate", toggle)
    toolbox.register("select", tools.selNSGA2)
    return toolbox


def zdt1():
    toolbox = base.Toolbox()
    toolbox.register("population", lambda n: [creator.Point(random.random() for _ in range(5)) for _ in range(n)])
    toolbox.register("evaluate", benchmarks.zdt1)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, low=0, up=1, eta=20)
    toolbox.register("mutate", tools.mutPolynomialBounded, low=0, up=1, eta=20, indpb=0.2)
    toolbox.register("select", tools.selNSGA2)
    return toolbox


class Member:
    def __init__(self, weights, values):
        self.fitness = type("Fitness", (base.Fitness,), {"weights": weights})(values)


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([-1.0, 1.0, 2.0]), min_size=2, max_size=4), st.integers(2, 40), st.integers(0, 2**32 - 1)
)
def test_nsga2_keeps_the_individuals_that_deaps_does_even_among_ties(weights, levels, seed):
    rng = np.random.default_rng(seed)
    values, count = rng.integers(levels, size=(30, len(weights))).astype(float), int(rng.integers(1, 31))
    members = [Member(tuple(weights), row) for row in values.tolist()]
    assert sorted(nsga2_order(values, weights, count)) == sorted(map(members.index, tools.selNSGA2(members, count)))


@pytest.mark.parametrize("objectives", [1, 2, 300])
def test_the_front_is_what_no_other_dominates(objectives):
    rng = np.random.default_rng(0)
    costs = rng.integers(4, size=(40, 1)) + rng.integers(3, size=(40, objectives)) + 0.0
    costs[5] = np.inf
    expected = {tuple(row) for row in costs if not ((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any()}
    assert [tuple(costs[place]) for place in nondominated(costs)] == sorted(expected)


@pytest.mark.parametrize("name", ["eaMuPlusLambda", "eaMuCommaLambda"])
@pytest.mark.parametrize(
    "make", [knapsack, zdt1, onemax, lambda: deapx.default_registry().create("problem", "parity").toolbox()]
)
def test_mu_and_lambda_give_what_deaps_give(name, make, capsys):
    def outcome(module):
        random.seed(3)
        toolbox, stats = make(), tools.Statistics(lambda each: each.fitness.values)
        stats.register("mean", np.mean, axis=0)
        fame = tools.ParetoFront() if make in (knapsack, zdt1) else tools.HallOfFame(5)
        population, _ = getattr(module, name)(
            start := toolbox.population(n=7), toolbox, 10, 24, 0.6, 0.3, 9, stats, fame
        )
        assert population is start
        return (
            [(str(each), each.fitness.values) for each in [*population, *fame]],
            capsys.readouterr().out,
            random.random(),
        )

    assert outcome(deapx) == outcome(algorithms)


@pytest.mark.parametrize("algorithm", [*SURVIVAL, "lahc:history=20,block=20", "generational:population=20"])
def test_with_several_objectives_every_algorithm_gives_the_front_of_all_that_it_evaluated(algorithm, tmp_path):
    def run(evaluations, **options):
        return deapx.run(knapsack(), algorithm, evaluations=evaluations, seed=1, **options)

    result = run(2500, halloffame=(fame := tools.ParetoFront()))
    assert [each.fitness.values for each in result.front] == sorted({each.fitness.values for each in fame})
    assert len(result.front) > 5 and f"{len(result.front)} on the front" in repr(result)
    run(1200, checkpoint=tmp_path / "run")
    assert run(2500, checkpoint=tmp_path / "run").front == result.front


def test_nsga2_closes_in_on_a_known_front():
    front = deapx.run(zdt1(), "nsga2:population=40", evaluations=6000, seed=1).front
    first, second = np.transpose(front.costs)
    assert np.ptp(first) > 0.9 and np.median(second - (1 - np.sqrt(first))) < 0.02


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
def test_on_a_problem_nsga2_trades_error_against_size(encoding):
    result = deapx.run(
        "keijzer6:safeguard=false",
        "nsga2:population=30",
        encoding=encoding,
        generations=10,
        seed=1,
        plugins=[births := Births()],
    )
    errors, sizes = np.transpose(result.front.costs)
    assert len(errors) > 2 and (np.diff(errors) > 0).all() and (np.diff(sizes) < 0).all()
    assert errors[0] == result.best.fitness.values[0] and "size" in repr(result.front)
    assert [model.train for model in result.front.models] == pytest.approx(errors, rel=1e-3)
    if encoding == "tree":
        for birth in (birth for birth in births.seen if not birth.fallback):
            child, *parents = ((each.fitness.values[0], len(each)) for each in (birth.child, *birth.parents))
            assert birth.improved == any(child != each and np.less_equal(child, each).all() for each in parents)


def test_plus_keeps_the_best_of_all_and_comma_only_children():
    for algorithm in SURVIVAL[1:]:
        before = deapx.run(onemax(), algorithm, generations=3, seed=1).population
        after = deapx.run(onemax(), algorithm, generations=4, seed=1, plugins=[births := Births()]).population
        pool = [birth.child for birth in births.seen[-20:]] + before * ("plus" in algorithm)
        assert list(map(sum, after)) == sorted(map(sum, pool), reverse=True)[:8]


@pytest.mark.parametrize("controller", CONTROLLERS)
@pytest.mark.parametrize("algorithm", SURVIVAL)
def test_every_controller_runs_and_resumes_under_each(algorithm, controller, tmp_path):
    def run(evaluations, **options):
        return trace(
            deapx.run("keijzer6", algorithm, controller=controller, evaluations=evaluations, seed=1, **options)
        )

    run(70, checkpoint=tmp_path / "run")
    assert run(150, checkpoint=tmp_path / "run") == run(150) == run(150, plugins=[Births()])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "mu-comma-lambda:mu=9,children=5"}, "children must be"),
        ({"algorithm": "mu-plus-lambda:cxpb=0.8,mutpb=0.3"}, "at most 1"),
        ({"algorithm": "mu-plus-lambda:cxpb=0.8", "controller": "pop"}, "leave them out"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(deapx.OptionError, match=message):
        deapx.run(onemax(), **options)


def test_a_study_judges_a_toolbox_with_several_objectives_by_its_hypervolume(tmp_path):
    methods = ["nsga2:population=20", "generational:population=20"]
    study = deapx.compare({"zdt1": zdt1()}, methods, seeds=6, evaluations=800, jobs=1, out=tmp_path)
    fronts = [np.array(record["front"]["costs"]) for record in study.records]
    low, span = np.min(together := np.vstack(fronts), axis=0), np.ptp(together, axis=0)
    for front, volume in zip(fronts, study.runs.hypervolume, strict=True):
        x, y = ((front - low) / span).T
        assert volume == pytest.approx(np.diff(x, append=1.1) @ (1.1 - y) / 1.21)
    [pair] = study.pairs().itertuples()
    assert (pair.on, pair.better, pair.significant) == ("hypervolume", methods[0], True)
    assert "best median hypervolume" in repr(study) and study.pairs("train").on[0] == "train"
    assert "zdt1: fronts" in deapx.Study.load(tmp_path).report().read_text("utf-8")
    assert "medians-hypervolume.tex" in [path.name for path in study.export()]


def test_on_a_problem_any_algorithm_has_a_hypervolume_beside_nsga2():
    methods, options = ["nsga2:population=20", "lahc:block=20"], {"seeds": 2, "evaluations": 200, "jobs": 1}
    study = deapx.compare("keijzer6", methods, **options)
    assert study.runs.hypervolume.between(0, 1).all() and study.summary().on[0] == "test"
    assert study.summary("hypervolume").on[0] == "hypervolume" and len(study.figure("fronts").axes[0].lines) == 4
    assert "hypervolume" not in deapx.compare("keijzer6", methods[1:], **options).runs


def test_a_longer_program_that_is_better_only_by_rounding_is_not_on_the_front():
    errors = [error for error, _ in deapx.run("keijzer6", "nsga2", evaluations=3000, seed=0).front.costs]
    assert all(later > earlier * (1 + 1e-13) for earlier, later in itertools.pairwise(errors))

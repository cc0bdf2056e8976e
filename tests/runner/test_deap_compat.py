import operator
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, gp, tools

import deapx

from toys import Births, arithmetic, data, deap_trees, hooked, onemax


def regression():
    pset = arithmetic()
    toolbox = deap_trees(pset, deapx.Evaluator(pset, *data()))
    toolbox.decorate("mutate", gp.staticLimit(operator.attrgetter("height"), 5))
    return toolbox


def numpy_onemax():
    if not hasattr(creator, "MaxArray"):
        creator.create("MaxArray", np.ndarray, fitness=creator.ToyMax)
    toolbox = onemax()
    toolbox.register("population", lambda n: [creator.MaxArray(np.random.randint(0, 2, 20)) for _ in range(n)])
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    return toolbox


TOOLBOXES = {
    "maximise": onemax,
    "minimise": lambda: onemax(False),
    "arrays": numpy_onemax,
    "trees": regression,
    "our trees": lambda: deapx.Regression(*data()).toolbox("tree:max_size=20"),
    "our genomes": lambda: deapx.Regression(*data()).toolbox("ge"),
}


@pytest.mark.parametrize("size", [20, 21])
@pytest.mark.parametrize("kind", TOOLBOXES)
def test_easimple_gives_what_deaps_gives(kind, size, capsys):
    def outcome(algorithm):
        random.seed(size)
        np.random.seed(size)
        stats = tools.MultiStatistics(fitness=tools.Statistics(lambda x: x.fitness.values), size=tools.Statistics(len))
        stats.register("min", np.min)
        toolbox, fame = TOOLBOXES[kind](), tools.HallOfFame(3, similar=lambda a, b: str(a) == str(b))
        start = toolbox.population(n=size)
        population, logbook = algorithm(start, toolbox, 0.6, 0.3, 12, stats, fame, True)
        assert population is start and isinstance(logbook, tools.Logbook)
        assert len(set(map(id, population))) == size
        individuals = [(str(each), each.fitness.values) for each in [*population, *fame]]
        return individuals, logbook.select("gen", "nevals"), capsys.readouterr().out, random.random()

    assert outcome(deapx.eaSimple) == outcome(algorithms.eaSimple)


def test_under_easimple_hooks_only_watch():
    class Meddler:
        @deapx.hookimpl
        def deapx_choose_operator(self):
            return "mutate"

    def final(**options):
        random.seed(1)
        return deapx.eaSimple((toolbox := onemax()).population(n=30), toolbox, 0.5, 0.5, 5, verbose=False, **options)

    births = Births()
    population, logbook = final(plugins=[Meddler(), births])
    assert population == final()[0]
    assert {(each.operator, len(each.parents)) for each in births.seen} == {
        ("mate", 2),
        ("mutate", 1),
        ("mate+mutate", 2),
    }
    assert len(births.seen) == sum(logbook.select("nevals")[1:])
    assert sum(logbook.select("uses_mate")) == sum("mate" in each.operator for each in births.seen)


def test_elites_keep_the_best_and_cost_nothing():
    random.seed(0)
    toolbox, stats = onemax(), tools.Statistics(lambda each: each.fitness.values[0])
    stats.register("max", max)
    _, logbook = deapx.eaSimple(toolbox.population(n=10), toolbox, 1, 1, 30, stats, verbose=False, elite=2)
    assert logbook.select("max") == logbook.select("best")
    assert set(logbook.select("nevals")[1:]) == {8}


def test_eaadaptive_takes_a_controller_and_further_operators():
    random.seed(0)
    toolbox = onemax()
    toolbox.register("shuffle", tools.mutShuffleIndexes, indpb=0.2)
    toolbox.register("uniform", tools.cxUniform, indpb=0.5)
    operators, births = ["uniform", "mutate", "shuffle"], Births()
    start = toolbox.population(n=40)
    _, logbook = deapx.eaAdaptive(start, toolbox, "pop", 15, verbose=False, operators=operators, plugins=[births])
    assert {each.operator: len(each.parents) for each in births.seen} == {"uniform": 2, "mutate": 1, "shuffle": 1}
    assert np.mean(logbook.select("p_shuffle")) < np.mean(logbook.select("p_uniform"))  # shuffling never helps


def test_a_population_that_has_fitnesses_is_not_evaluated_again():
    toolbox = onemax()
    population, _ = deapx.eaSimple(toolbox.population(n=10), toolbox, 0.5, 0.5, 1, verbose=False)
    assert deapx.eaSimple(population, toolbox, 0, 0, 2, verbose=False)[1].select("nevals") == [0, 0, 0]


def test_mistakes_are_named_with_their_mend():
    toolbox = onemax()
    with pytest.raises(deapx.OptionError, match=r"cxpb.*write 0\.9"):
        deapx.eaSimple(toolbox.population(n=4), toolbox, 90, 0.1, 1)
    with pytest.raises(deapx.OptionError, match="population is empty"):
        deapx.eaSimple([], toolbox, 0.9, 0.1, 1)
    toolbox.register("mutate", lambda individual: individual)
    with pytest.raises(deapx.OptionError, match=r"toolbox\.mutate must return a tuple.*comma"):
        deapx.eaSimple(toolbox.population(n=4), toolbox, 0, 1, 1)
    toolbox.register("evaluate", sum)
    with pytest.raises(deapx.OptionError, match=r"toolbox\.evaluate must return a tuple.*comma"):
        deapx.eaSimple(toolbox.population(n=4), toolbox, 0.9, 0.1, 1)


def test_a_controller_in_the_wrong_place_is_never_silently_ignored():
    toolbox = onemax()
    steering = hooked("deapx_run_start", lambda self, run: setattr(run, "probabilities", [0, 1]))
    with pytest.raises(deapx.OptionError, match="eaAdaptive"):
        deapx.eaSimple(toolbox.population(n=6), toolbox, 0.5, 0.2, 1, plugins=["pop"])
    with pytest.warns(UserWarning, match="only watch"):
        deapx.eaSimple(toolbox.population(n=6), toolbox, 0.5, 0.2, 1, plugins=[steering])
    with pytest.raises(deapx.OptionError, match="takes the place of cxpb"):
        deapx.eaAdaptive(toolbox.population(n=6), toolbox, 0.5, 0.2, 1)


def both(toolbox, cxpb=0.5):
    """The last populations of DEAP's eaSimple and of ours."""
    populations = []
    for algorithm in (algorithms.eaSimple, deapx.eaSimple):
        random.seed(1)
        populations.append(algorithm(toolbox.population(n=20), toolbox, cxpb, 0.2, 5, verbose=False)[0])
    return populations


OWN_ALIASES = "parents size prune problem operators mutations fitness dump load parse model traits".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("alias", "function"),
    [
        *((alias, lambda: 1 / 0) for alias in OWN_ALIASES),
        ("evaluate", lambda bits: (np.array([float(sum(bits))]),)),
        ("select", lambda population, k: tools.selBest(population, 5) * 2),
        ("select", lambda population, k: tools.selRandom(population, k + 2)),
    ],
)
def test_what_deap_runs_gives_deaps_result(alias, function, tmp_path):
    toolbox = onemax()
    toolbox.register(alias, function)
    theirs, ours = both(toolbox)
    assert ours == theirs
    for algorithm in ("lahc:block=5", "generational:population=8"):
        assert deapx.run(toolbox, algorithm, generations=2, checkpoint=tmp_path / algorithm[:4]).evaluations > 8


def test_an_operator_that_is_never_applied_may_be_missing():
    toolbox = onemax()
    toolbox.unregister("mate")
    theirs, ours = both(toolbox, cxpb=0)
    assert ours == theirs


@pytest.mark.parametrize("name", ["mine", 7])
def test_a_users_own_uid_stays_and_controllers_still_tell_individuals_apart(name):
    def named():
        individual = plain.individual()
        individual.uid = name
        return individual

    plain, toolbox = onemax(), onemax()
    toolbox.register("population", tools.initRepeat, list, named)
    assert {each.uid for each in both(toolbox)[1]} == {name}
    for controller in ("ind", "davis"):
        runs = [
            deapx.run(each, "generational:population=9", controller=controller, generations=9, seed=1)
            for each in (plain, toolbox)
        ]
        assert runs[0].logbook == runs[1].logbook and runs[1].best.uid == name


class NearFive(base.Fitness):
    weights = (1.0,)

    def __lt__(self, other):
        return abs(self.values[0] - 5) > abs(other.values[0] - 5)

    def __le__(self, other):
        return abs(self.values[0] - 5) >= abs(other.values[0] - 5)


creator.create("NearFiveBits", list, fitness=NearFive)


@pytest.mark.parametrize("algorithm", ["lahc:history=3", "dlas", "generational:population=20,tournament=3"])
def test_a_fitness_with_an_order_of_its_own_is_searched_in_that_order(algorithm, tmp_path):
    toolbox, fame = onemax(), tools.HallOfFame(1)
    toolbox.register("population", lambda n: [creator.NearFiveBits(toolbox.individual()) for _ in range(n)])
    for evaluations in (600, 3000):
        result = deapx.run(
            toolbox, algorithm, evaluations=evaluations, seed=1, halloffame=fame, checkpoint=tmp_path / "run"
        )
    assert result.best.fitness.values == fame[0].fitness.values == (5,)


def test_a_population_may_have_its_size_bound_or_named_otherwise():
    plain = onemax()
    for population in (partial(plain.population, 30), lambda size: plain.population(size)):
        toolbox = onemax()
        toolbox.unregister("individual")
        toolbox.register("population", population)
        assert len(deapx.run(toolbox, "generational:population=70", generations=1).population) == 70


def test_select_is_called_once_a_generation():
    toolbox, calls = onemax(), []
    toolbox.register("select", lambda population, k: calls.append(k) or tools.selBest(population, k))
    deapx.run(toolbox, "generational:population=20", generations=5, seed=0)
    assert calls == [20] * 5


def test_our_fitness_takes_values_as_deaps_does():
    assert type(deapx.tree_toolbox(arithmetic()).individual().fitness)((2.0,)).wvalues == (-2.0,)

import operator
import random

import numpy as np
import pytest
from deap import algorithms, creator, gp, tools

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

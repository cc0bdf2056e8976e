"""The peers, each as a function from a seed to an `Outcome`. All have a population of 500 unless one is given."""

import contextlib
import functools
import io
import operator
import random
import tempfile
import warnings
from pathlib import Path

import numpy as np
from deap import algorithms, base, creator, gp, tools

import deapx

from harness import Outcome
from walker import Walker

POPULATION, MAX_SIZE = 500, 50

creator.create("Low", base.Fitness, weights=(-1.0,))
creator.create("High", base.Fitness, weights=(1.0,))
creator.create("LowTree", gp.PrimitiveTree, fitness=creator.Low)
creator.create("TwoLow", base.Fitness, weights=(-1.0, -1.0))
creator.create("TwoLowTree", gp.PrimitiveTree, fitness=creator.TwoLow)
creator.create("Bits", list, fitness=creator.High)
creator.create("HighTree", gp.PrimitiveTree, fitness=creator.High)


def deap_toolbox(pset, kind, max_size):
    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: kind(gp.genHalfAndHalf(pset, 1, 5)))
    toolbox.register("select", tools.selTournament, tournsize=5)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=functools.partial(gp.genGrow, min_=0, max_=4), pset=pset)
    limit = gp.staticLimit(lambda tree: max(tree.height / 17, len(tree) / max_size), 1)
    toolbox.decorate("mate", limit)
    toolbox.decorate("mutate", limit)
    return toolbox


def deap_run(toolbox, generations, seed):
    random.seed(seed)
    population, best = [toolbox.individual() for _ in range(POPULATION)], tools.HallOfFame(1)
    with np.errstate(all="ignore"):
        _, logbook = algorithms.eaSimple(population, toolbox, 0.9, 0.1, generations, halloffame=best, verbose=False)
    return Outcome(sum(logbook.select("nevals")), np.mean(list(map(len, population))), best[0].fitness.values[0])


def numpy_regression(X, y):
    """A stock script's primitive set, and a function for a tree's residuals after linear scaling."""
    pset = gp.PrimitiveSet("main", X.shape[1])
    for function in (np.add, np.subtract, np.multiply):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(deapx.pdiv, 2)
    pset.addEphemeralConstant("constant", functools.partial(random.uniform, -1, 1))
    columns, centred = np.ascontiguousarray(X.T), y - y.mean()

    def residuals(tree):
        output = gp.compile(tree, pset)(*columns)
        output = output - np.mean(output)
        slope = output @ centred / (output @ output) if np.ndim(output) and output.any() else 0
        return slope * output - centred

    return pset, residuals


def rmse(residuals):
    error = np.sqrt(np.mean(np.square(residuals)))
    return error if np.isfinite(error) else np.inf


def deap_lexicase(X, y, generations):
    """Semi-dynamic ε-lexicase as people write it with NumPy."""
    pset, residuals = numpy_regression(X, y)

    def evaluate(tree):
        tree.errors = np.nan_to_num(np.abs(errors := residuals(tree)), nan=np.inf)
        return (rmse(errors),)

    def select(population, k):
        errors = np.array([tree.errors for tree in population]).T.copy()
        epsilon = np.nan_to_num(np.median(np.abs(errors - np.median(errors, axis=1, keepdims=True)), axis=1))
        chosen, generator = [], np.random.default_rng(random.getrandbits(32))
        for _ in range(k):
            left = np.arange(len(population))
            for case in generator.permutation(len(y)):
                on_case = errors[case, left]
                left = left[on_case <= on_case.min() + epsilon[case]]
                if len(left) == 1:
                    break
            chosen.append(population[generator.choice(left)])
        return chosen

    toolbox = deap_toolbox(pset, creator.LowTree, MAX_SIZE)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", select)
    return functools.partial(deap_run, toolbox, generations)


def deap_nsga2(X, y, generations):
    """The loop of DEAP's NSGA-II example, on error and size."""
    pset, residuals = numpy_regression(X, y)
    toolbox = deap_toolbox(pset, creator.TwoLowTree, MAX_SIZE)

    def evaluated(trees):
        for tree in trees:
            tree.fitness.values = rmse(residuals(tree)), len(tree)
        return trees

    @np.errstate(all="ignore")
    def contender(seed):
        random.seed(seed)
        population = tools.selNSGA2(evaluated([toolbox.individual() for _ in range(POPULATION)]), POPULATION)
        for _ in range(generations):
            children = algorithms.varAnd(tools.selTournamentDCD(population, POPULATION), toolbox, 0.9, 0.1)
            population = tools.selNSGA2(population + evaluated(children), POPULATION)
        best = min(tree.fitness.values[0] for tree in population)
        return Outcome(POPULATION * (generations + 1), np.mean(list(map(len, population))), best)

    return contender


def one_max():
    """A user's own list individuals, with DEAP's operators."""
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initRepeat, creator.Bits, lambda: random.randint(0, 1), 100)
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.01)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def deap_regression(X, y, generations, swap_in_evaluator=False):
    pset, residuals = numpy_regression(X, y)

    def evaluate(tree):
        return (rmse(residuals(tree)),)

    def contender(seed):
        toolbox = deap_toolbox(pset, creator.LowTree, MAX_SIZE)
        toolbox.register("evaluate", evaluate)
        if swap_in_evaluator:
            evaluator = deapx.Evaluator(pset, X, y, linear_scaling=True)
            toolbox.register("evaluate", evaluator)
            toolbox.register("map", evaluator.map)
        return deap_run(toolbox, generations, seed)

    return contender


def deap_multiplexer(problem, generations):
    pset = gp.PrimitiveSet("main", 11)
    for function, arity in (operator.and_, 2), (operator.or_, 2), (operator.not_, 1):
        pset.addPrimitive(function, arity)
    pset.addPrimitive(lambda condition, a, b: a if condition else b, 3, "choose")
    cases = list(zip(problem.train.X.astype(int).tolist(), problem.train.y.astype(int).tolist(), strict=True))

    def evaluate(tree):
        function = gp.compile(tree, pset)
        return (sum(function(*inputs) == output for inputs, output in cases),)

    toolbox = deap_toolbox(pset, creator.HighTree, 1000)
    toolbox.register("evaluate", evaluate)
    return functools.partial(deap_run, toolbox, generations)


def deap_ant(problem, generations):
    pset = problem.toolbox().pset

    def evaluate(tree):
        routine, ant = gp.compile(tree, pset), Walker(problem)
        while ant.steps > 0:
            routine(ant)
        return (ant.eaten,)

    toolbox = deap_toolbox(pset, creator.HighTree, 1000)
    toolbox.register("evaluate", evaluate)
    return functools.partial(deap_run, toolbox, generations)


def operon(X, y, generations):
    from pyoperon.sklearn import SymbolicRegressor

    def contender(seed):
        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,constant,variable",
            population_size=POPULATION,
            pool_size=POPULATION,
            generations=generations,
            optimizer_iterations=0,
            local_search_probability=0.0,
            objectives=["mse"],
            max_length=MAX_SIZE,
            max_depth=17,
            epsilon=0.0,
            n_threads=1,
            random_state=seed,
        ).fit(X, y)
        size = np.mean([individual.Genotype.Length for individual in model.individuals_[:POPULATION]])
        return Outcome(model.stats_["evaluation_count"], size, np.sqrt(np.mean(np.square(model.predict(X) - y))))

    return contender


def gplearn(X, y, generations):
    from gplearn.genetic import SymbolicRegressor

    def contender(seed):
        options = {"tournament_size": 5, "metric": "rmse", "parsimony_coefficient": 0, "init_depth": (1, 5)}
        model = SymbolicRegressor(population_size=POPULATION, generations=generations + 1, random_state=seed, **options)
        details = model.fit(X, y).run_details_
        return Outcome(POPULATION * (generations + 1), details["average_length"][-1], min(details["best_fitness"]))

    return contender


def grape(problem, population, generations):
    """The GE of the LAHC paper's Table 1. GRAPE's mutation rate is fixed, so it is that for 20 used codons."""
    import grape

    creator.create("Genome", grape.Individual, fitness=creator.Low)
    with tempfile.TemporaryDirectory() as folder:
        text = problem.grammar.replace("GE_RANGE:10", "|".join("0123456789"))
        Path(folder, "grammar.bnf").write_text(text)
        grammar = grape.Grammar(str(Path(folder, "grammar.bnf")))
    names = {name: getattr(grape, name) for name in ("pdiv", "psqrt", "plog")}
    names |= {"sin": np.sin, "tanh": np.tanh, "exp": np.exp, "x": np.ascontiguousarray(problem.train.X.T)}

    def evaluate(individual, points):
        if individual.invalid:
            return (np.nan,)
        error = np.sqrt(np.mean(np.square(eval(individual.phenotype, names) - problem.train.y)))
        return (error if np.isfinite(error) else np.nan,)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", grape.selTournamentWithoutInvalids, tournsize=population // 100)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    stats = tools.Statistics(lambda individual: individual.fitness.values)
    for name, function in {"avg": np.nanmean, "std": np.nanstd, "min": np.nanmin, "max": np.nanmax}.items():
        stats.register(name, function)
    shared = {"bnf_grammar": grammar, "codon_size": 65535, "codon_consumption": "lazy", "genome_representation": "list"}

    def contender(seed):
        random.seed(seed)
        best, elite = tools.HallOfFame(population // 100), population // 100
        with np.errstate(all="ignore"), warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            start = grape.sensible_initialisation(
                creator.Genome, pop_size=population, min_init_depth=3, max_init_depth=5, **shared
            )
            options = {"max_tree_depth": 90, "report_items": ["gen"], "stats": stats, "halloffame": best} | shared
            last, _ = grape.ge_eaSimpleWithElitism(
                start, toolbox, 0.5, 0.05, generations, elite, verbose=False, **options
            )
        size = np.mean([individual.used_codons for individual in last])
        return Outcome(population + generations * (population - elite), size, best[0].fitness.values[0])

    return contender


def m3gp(problem, population, generations):
    import pandas as pd
    from m3gp.M3GP import M3GP

    X, y = pd.DataFrame(problem.train.X, columns=problem.names), pd.Series(problem.train.y)

    def contender(seed):
        options = {"max_initial_depth": 5, "max_depth": 16, "verbose": False}  # it counts a lone leaf as depth 1
        model = M3GP(population_size=population, max_generation=generations, random_state=seed, **options)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model.fit(X, y)
        size = np.mean([individual.getSize() for individual in model.population])
        return Outcome(population * model.getCurrentGeneration(), size, model.getBestIndividual().getFitness())

    return contender

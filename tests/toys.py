"""Small DEAP toolboxes, plugins and helpers that many tests use."""

import operator
import random
import sys
from functools import partial
from pathlib import Path

import numpy as np
from deap import base, creator, gp, tools

import deapx

ROOT = Path(__file__).parents[1]
DEAPX = [sys.executable, "-m", "deapx"]

creator.create("ToyMin", base.Fitness, weights=(-1.0,))
creator.create("ToyMax", base.Fitness, weights=(1.0,))
creator.create("MinList", list, fitness=creator.ToyMin)
creator.create("MaxList", list, fitness=creator.ToyMax)
creator.create("MinTree", gp.PrimitiveTree, fitness=creator.ToyMin)

ALGORITHMS = {
    "generational": "generational:population=20",
    "easimple": "easimple:population=20",
    "lahc": "lahc:history=7,block=20",
    "lahc-s": "lahc-s:history=7,sample=15,block=20",
    "schc": "schc:history=7,block=20",
    "dlas": "dlas:block=20",
}
SURVIVAL = ["nsga2:population=20", "mu-plus-lambda:mu=8,children=20", "mu-comma-lambda:mu=8,children=20"]
CONTROLLERS = ["fixed", "rand", "pop", "ind", "davis", "matching", "pursuit", "ucb", "thompson", "adaptive"]


def ones(individual):
    return (sum(individual),)


def zeros(individual):
    return (len(individual) - sum(individual),)


def onemax(maximise=True, bits=40):
    toolbox = base.Toolbox()
    kind = creator.MaxList if maximise else creator.MinList
    toolbox.register("individual", tools.initRepeat, kind, partial(random.randint, 0, 1), bits)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", ones if maximise else zeros)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def data(rows=60, columns=3, seed=0):
    X = np.random.default_rng(seed).uniform(-2, 2, (rows, columns))
    return X, X[:, 0] * X[:, -1] + np.sin(2 * X[:, 0]) + 3


def arithmetic(columns=3):
    pset = gp.PrimitiveSet("main", columns)
    for function in (operator.add, operator.sub, operator.mul, deapx.pdiv):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(operator.neg, 1)
    pset.addEphemeralConstant("uniform", partial(random.uniform, -1, 1))
    return pset


def deap_trees(pset, evaluate):
    """Symbolic regression as DEAP's users write it."""
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initIterate, creator.MinTree, partial(gp.genHalfAndHalf, pset, 1, 3))
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    return toolbox


def trace(result):
    """All that two runs must share to count as the same."""
    individuals = [result.best, *result.population]
    chapters = {name: list(chapter) for name, chapter in result.logbook.chapters.items()}
    described = [(str(each), each.fitness.wvalues, each.uid) for each in individuals]
    return described, list(result.logbook), chapters, result.evaluations, result.stop_reason


def numbers(study):
    """All that two studies must share to count as the same."""
    return study.runs.drop(columns=["seconds", "cpu_seconds"])


def generator_states():
    _, keys, *position = np.random.get_state()
    return random.getstate(), keys.tolist(), position


def hooked(name, function):
    """A plugin with one hook."""
    return type("Mine", (), {name: deapx.hookimpl(function)})()


def blobs(rows, columns, classes):
    generator, y = np.random.default_rng(0), np.arange(rows) % classes
    spread = generator.normal(size=(rows, columns)) * (1 + y[:, None] / 3)
    return spread + generator.normal(size=(classes, columns))[y], y


class Births:
    """Watches children one at a time."""

    checkpointed = False

    def __init__(self):
        self.seen = []

    @deapx.hookimpl
    def deapx_after_offspring(self, birth):
        self.seen.append(birth)

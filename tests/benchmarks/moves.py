"""Steps a second with a user's own 2-opt move on 1,000 cities, in CPU time. It needs `simanneal`."""

import math
import random

import simanneal
from deap import base, creator

import deapx

from harness import Outcome, heading, race, row

CITIES, STEPS, HISTORY = 1000, 300_000, 30
POINTS = [(source.random(), source.random()) for source in [random.Random(0)] for _ in range(CITIES)]

creator.create("Shortest", base.Fitness, weights=(-1.0,))
creator.create("Tour", list, fitness=creator.Shortest)


def random_tour():
    return creator.Tour(random.sample(range(CITIES), CITIES))


def length(tour):
    return sum(math.dist(POINTS[tour[place - 1]], POINTS[city]) for place, city in enumerate(tour))


def propose(tour):
    i, j = random.randrange(CITIES), random.randrange(CITIES)
    if i > j:
        i, j = j, i
    if j - i < 2:
        return 0.0, None
    a, b, c, d = POINTS[tour[i - 1]], POINTS[tour[i]], POINTS[tour[j - 1]], POINTS[tour[j]]
    return math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d), (i, j)


def apply(tour, change):
    i, j = change
    tour[i:j] = tour[i:j][::-1]


def bare_loop(seed):
    """It does not even keep the best tour."""
    random.seed(seed)
    cost = length(tour := random_tour())
    past = [cost] * HISTORY
    for step in range(STEPS):
        (delta, change), slot = propose(tour), step % HISTORY
        if change is not None and (delta <= 0 or cost + delta <= past[slot]):
            apply(tour, change)
            cost += delta
        past[slot] = cost
    return Outcome(STEPS, CITIES, cost)


class Annealer(simanneal.Annealer):
    """At its fastest: with deltas, copies by slicing, and no output."""

    copy_strategy, steps, updates, Tmax, Tmin = "slice", STEPS, 0, 0.05, 0.001

    def move(self):
        delta, change = propose(self.state)
        if change is not None:
            apply(self.state, change)
        return delta

    def energy(self):
        return length(self.state)


def with_simanneal(seed):
    random.seed(seed)
    return Outcome(STEPS, CITIES, Annealer(random_tour()).anneal()[1])


def with_deapx(algorithm=f"lahc:history={HISTORY}", controller=None):
    """The move has two names, so that a controller has a choice that changes nothing but its own time."""
    toolbox = base.Toolbox()
    toolbox.register("individual", random_tour)
    toolbox.register("evaluate", lambda tour: (length(tour),))
    for name in "two_opt", "the_same":
        toolbox.register(name, deapx.Move(propose, apply))

    def contender(seed):
        result = deapx.run(toolbox, algorithm, controller=controller, evaluations=STEPS, seed=seed)
        return Outcome(result.evaluations, CITIES, result.train)

    return contender


def main():
    contenders = {"a bare loop": bare_loop, "simanneal": with_simanneal, "deapx": with_deapx()}
    contenders |= {f"with {name}": with_deapx(controller=name) for name in ("adaptive", "pursuit")}
    contenders |= {name: with_deapx(name) for name in ("lahc:history=auto", "annealing")}
    heading("", "Steps a second", "Time, as a share of deapx's", "Length")
    rates = dict(zip(contenders, race(*contenders.values()), strict=True))
    for name, rate in rates.items():
        row(name, 1e6 / rate.microseconds, rate.microseconds / rates["deapx"].microseconds, rate.error)


if __name__ == "__main__":
    main()

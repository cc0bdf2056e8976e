import itertools
import math
import random
import warnings
from collections import Counter

import pytest

import deapx

from toys import CONTROLLERS


class Greedy:
    @deapx.hookimpl
    def deapx_after_generation(self, run):
        run.probabilities = self.weights(run)

    def weights(self, run):
        wins = Counter(birth.operator for birth in run.births if birth.improved)
        return {name: 1 + wins[name] for name in run.operators}


class Negative(Greedy):
    def weights(self, run):
        return dict.fromkeys(run.operators, -1)


class OwnGenerator(Greedy):
    def weights(self, run):
        return {name: random.Random().random() for name in run.operators}


class AssumesMinimising(Greedy):
    def weights(self, run):
        wins = Counter(b.operator for b in run.births if b.child.fitness.values < b.parents[0].fitness.values)
        return {name: 1 + wins[name] for name in run.operators}


class TripsOnInfinity(Greedy):
    def weights(self, run):
        total = sum(run.cost(birth.child) for birth in run.births)
        return dict.fromkeys(run.operators, 1 + math.fabs(total))


class HiddenState(Greedy):
    @deapx.hookimpl
    def deapx_run_start(self):
        counter = itertools.count(1)
        self.count = lambda: next(counter)

    def weights(self, run):
        return dict.fromkeys(run.operators, 1) | {"mutate": self.count()}


class Unmarked:
    def deapx_after_generation(self, run):
        pass


@pytest.mark.parametrize("controller", [*CONTROLLERS, "fixed:mutate=3,point=1", "fixed:mate=9,mutate=1", Greedy()])
def test_sound_controllers_pass(controller):
    assert deapx.testing.check_controller(controller) is None


@pytest.mark.parametrize(
    ("broken", "advice"),
    [
        (Negative, "Negative set the probabilities.*none of them negative"),
        (OwnGenerator, "not repeatable.*global `random`"),
        (AssumesMinimising, "maximised.*birth.improved"),
        (TripsOnInfinity, "fitnesses are NaN"),
        (HiddenState, "does not resume"),
        (Unmarked, "@deapx.hookimpl"),
    ],
)
def test_broken_controllers_fail_with_advice(broken, advice):
    with pytest.raises(AssertionError, match=advice):
        deapx.testing.check_controller(broken())


def test_a_controller_for_trees_and_crossover_can_be_checked():
    class ByHeight:
        @deapx.hookimpl
        def deapx_choose_operator(self, parent):
            return "mate" if parent.height > 3 else "mutate"

    for problem in ("quartic", "parity"):
        assert (
            deapx.testing.check_controller(ByHeight(), problem=problem, algorithms=["generational:population=30"])
            is None
        )
    with pytest.raises(AssertionError, match="maximised"):
        deapx.testing.check_controller(AssumesMinimising(), problem="quartic")


class Hoarder(Greedy):
    def __init__(self):
        self.wins = Counter()

    def weights(self, run):
        self.wins.update(birth.operator for birth in run.births if birth.improved)
        return {name: 1 + self.wins[name] for name in run.operators}


def test_state_that_outlives_a_run_fails():
    with pytest.raises(AssertionError, match="Hoarder carries state"):
        deapx.testing.check_controller(Hoarder())
    with warnings.catch_warnings(action="error", category=UserWarning):
        deapx.testing.check_controller("davis")

"""A controller, an algorithm, an encoding and a problem, through deapx's public API alone."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from deapx_monomials import Monomials

import deapx


@dataclass
class Greedy:
    """Favour the operators whose children beat their parents."""

    prior: float = 1.0

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        wins = Counter(birth.operator for birth in run.births if birth.improved)
        run.probabilities = {name: self.prior + wins[name] for name in run.operators}


@dataclass
class SteadyState:
    """A few `children` at a time replace the worst of the population."""

    population: int = 100
    children: int = 20

    def start(self, run: deapx.Run) -> None:
        run.population = run.populate(self.population)

    def step(self, run: deapx.Run) -> None:
        parents = run.selection()
        children = [run.breed(next(parents), parents) for _ in range(self.children)]
        run.evaluate()
        run.population = run.elites(self.population - self.children) + children


def pendulum(rows: int = 200, seed: int = 0) -> deapx.Regression:
    """The period of a pendulum from its length and gravity."""
    X = np.random.default_rng(seed).uniform(1, 10, (2 * rows, 2))
    y = 2 * np.pi * np.sqrt(X[:, 0] / X[:, 1])
    return deapx.Regression(
        X[:rows],
        y[:rows],
        test=(X[rows:], y[rows:]),
        names=["length", "gravity"],
        primitives=["add", "mul", "div", "psqrt"],
        name="pendulum",
    )


@deapx.hookimpl
def deapx_register(registry: deapx.Registry) -> None:
    registry.add_controller("greedy", Greedy)
    registry.add_algorithm("steady-state", SteadyState)
    registry.add_encoding("monomials", Monomials)
    registry.add_problem("pendulum", pendulum)

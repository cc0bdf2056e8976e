"""How soon the default LAHC on trees reaches the training error at which Operon, fitting constants, ends.

Operon has + − × and aq, standardised inputs, five Levenberg-Marquardt steps, 50 weighted nodes and 100,000
evaluations. deapx has its defaults, with 100 nodes. Times are CPU seconds on one thread, and all figures medians.

Run: python tests/benchmarks/time_to_error.py [--seeds 5] [problem ...]
"""

import argparse
import math
import statistics
import time

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

import deapx

from harness import heading, row

PROBLEMS = ["vladislavleva4", "pagie1", "dow", "tower", "housing", "concrete", "admission", "wine"]
SHARE = 1 / 5


def operon(problem, seed):
    """Its seconds and its training RMSE."""
    X, y, _ = problem.train
    X = (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,constant,variable",
        population_size=500,
        pool_size=500,
        optimizer_iterations=5,
        max_length=50,
        max_evaluations=100_000,
        objectives=["mse"],
        n_threads=1,
        random_state=seed,
    )
    began = time.process_time()
    model.fit(X, y)
    return time.process_time() - began, float(np.sqrt(np.mean(np.square(model.predict(X) - y))))


class Stopwatch:
    """Notes the best error after each generation, until the error is reached and the share of the time is over."""

    reads_births = False

    def __init__(self, seconds, error):
        self.seconds, self.error, self.curve, self.began = seconds, error, [], time.process_time()

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        now, best = time.process_time() - self.began, run.cost(run.best)
        self.curve.append((now, best, run.size(run.best)))
        if now > self.seconds * (SHARE if best <= self.error else 1 / 2):
            run.stop()


def ours(problem, seed, seconds, error):
    """The seconds to reach `error`, infinite past half of `seconds`, and the error and size at a fifth of them."""
    watch = Stopwatch(seconds, error)
    deapx.run(problem, "lahc", evaluations=10**9, seed=seed, plugins=[watch], threads=1)
    reached = next((now for now, best, _ in watch.curve if best <= error), math.inf)
    return reached, *[point for point in watch.curve if point[0] <= seconds * SHARE][-1][1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=PROBLEMS)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    deapx.run("pagie1", "lahc", evaluations=2000)
    heading("Problem", "Operon, s", "Its RMSE", "deapx's in a fifth of that", "Size", "To reach it, s", "Times sooner")
    for name in arguments.problems:
        problem, seeds = deapx.default_registry().create("problem", name), range(1, arguments.seeds + 1)
        seconds, error = map(statistics.median, zip(*(operon(problem, seed) for seed in seeds), strict=True))
        runs = [ours(problem, seed, seconds, error) for seed in seeds]
        reached, own, size = map(statistics.median, zip(*runs, strict=True))
        row(name, seconds, error, own, size, *((reached, seconds / reached) if reached < math.inf else ("", "under 2")))


if __name__ == "__main__":
    main()

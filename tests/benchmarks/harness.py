"""Timing whole runs, and printing the figures as Markdown."""

import gc
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

import deapx


class Outcome(NamedTuple):
    candidates: int
    size: float  # mean nodes (GE: used codons) in the last population
    error: float  # on the training cases: RMSE, accuracy or score


class Rate(NamedTuple):
    microseconds: float
    size: float
    error: float


def ball(rows, features=5):
    """Vladislavleva-4's function of the first five features."""
    X = np.random.default_rng(rows + features).uniform(0.05, 6.05, (rows, features))
    return X, 10 / (5 + np.square(X[:, :5] - 3).sum(axis=1))


def plain(X, y, primitives=("add", "sub", "mul", "div"), **options):
    """Regression as the peers do it: these primitives on the columns as they are, with nothing done afterwards."""
    return deapx.Regression(X, y, primitives=primitives, **options)


def ours(problem, algorithm="generational", **options):
    """A contender: a function from a seed to an outcome."""

    def contender(seed):
        result = deapx.run(problem, algorithm, seed=seed, **{"threads": 1} | options)
        return Outcome(result.evaluations, result.logbook[-1]["size"], result.train)

    return contender


def race(*contenders, seeds=5, clock=time.process_time, warm=None):
    """Medians over seeds, in turns, so that a slow spell of the machine hits every contender alike."""
    for contender in contenders if warm is None else warm:
        contender(0)
    rates = [[] for _ in contenders]
    for seed in range(1, seeds + 1):
        for contender, own in zip(contenders, rates, strict=True):
            gc.collect()
            began = clock()
            candidates, size, error = contender(seed)
            own.append(((clock() - began) / candidates * 1e6, size, error))
    return [Rate(*map(statistics.median, zip(*own, strict=True))) for own in rates]


def seconds(work):
    """On the wall."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def python_seconds(*arguments):
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))


def heading(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)

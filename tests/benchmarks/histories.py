"""How good are `history=auto` and annealing? The figures of docs/own-problem.md.

python tests/benchmarks/histories.py budgets      # against fixed histories, on 200 cities
python tests/benchmarks/histories.py optima       # against published values
python tests/benchmarks/histories.py defaults     # against the histories that programs get
"""

import csv
import random
import sys

import numpy as np
from control import FILES, problem_of, verdict
from deap import base, creator, tools

import deapx

from harness import heading, row

BUDGETS = 25_000, 250_000, 2_500_000


def budgets(seeds=3):
    """Mean lengths with 2-opt between random cities. LAHC does not know its budget, so one run gives all three."""

    def run(algorithm, evaluations, seed):
        return deapx.run("tsp:instance=1", algorithm, operators=["two_opt"], evaluations=evaluations, seed=seed)

    heading("History", *(f"{budget:,} steps" for budget in BUDGETS))
    for history in 1, 10, 100, 1000, 10_000, "auto":
        curves = [run(f"lahc:history={history}", BUDGETS[-1], seed).logbook.select("best") for seed in range(seeds)]
        row(history, *(f"{np.mean([curve[budget // 500] for curve in curves]):.2f}" for budget in BUDGETS))
    lengths = [np.mean([run("annealing", budget, seed).train for seed in range(seeds)]) for budget in BUDGETS]
    row("annealing", *(f"{length:.2f}" for length in lengths))


def optima(seeds=5):
    """Per cent above the optimum or the best known after a million steps: the median, and the worst."""
    known = {}
    for table, column in ("tsplib/optima.csv", "optimum"), ("qaplib/best_known.csv", "best_known"):
        known |= {line["name"]: int(line[column]) for line in csv.DictReader((FILES / table).read_text().splitlines())}
    heading("Instance", "lahc", "annealing")
    for file in "rat783.tsp", "dsj1000.tsp", "sko100a.dat", "wil100.dat":
        name, cells = file.partition(".")[0], []
        for algorithm in "lahc", "annealing":
            found = [
                deapx.run(problem_of(file), algorithm, evaluations=10**6, seed=seed).train for seed in range(seeds)
            ]
            gaps = 100 * (np.array(found) / known[name] - 1)
            cells.append(f"{np.median(gaps):.1f} ({gaps.max():.1f})")
        row(name, *cells)


def plain_toolboxes():
    """Written as DEAP's tutorials write them."""
    creator.create("Least", base.Fitness, weights=(-1.0,))
    creator.create("Vector", list, fitness=creator.Least)
    bits, reals = base.Toolbox(), base.Toolbox()
    bits.register("individual", tools.initRepeat, creator.Vector, lambda: random.randint(0, 1), 100)
    bits.register("evaluate", lambda vector: (sum(vector),))
    bits.register("mutate", tools.mutFlipBit, indpb=0.05)
    reals.register("individual", tools.initRepeat, creator.Vector, lambda: random.uniform(-5, 5), 10)
    reals.register("evaluate", lambda vector: (sum(x * x + 10 - 10 * np.cos(2 * np.pi * x) for x in vector),))
    reals.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=0.2)
    return {"OneMax": bits, "Rastrigin": reals}


def defaults(*names, seeds=10):
    """Median costs at the default budget. The verdict is on `auto`."""
    others = {"200 cities": problem_of("tsp:instance=1"), "nug30": problem_of("nug30.dat")}
    programs = {name: name for name in ("pagie1", "vladislavleva4", "housing")}
    heading("Problem", "Algorithm", "auto", "100 (dlas: 5)")
    for name, problem in (others | plain_toolboxes() | programs).items():
        if names and name not in names:
            continue
        for algorithm, history in [("lahc", 100), ("dlas", 5), ("schc", 100)][: 3 if name in others else 1]:
            specs = f"{algorithm}:history=auto", f"{algorithm}:history={history}"
            found = np.array([[deapx.run(problem, spec, seed=seed).train for seed in range(seeds)] for spec in specs])
            row(name, algorithm, f"{np.median(found[0]):.4g}", f"{np.median(found[1]):.4g}{verdict(*found)}")


if __name__ == "__main__":
    {"budgets": budgets, "optima": optima, "defaults": defaults}[sys.argv[1]](*sys.argv[2:])

"""Every command and entry point, on a small and a large input, by the clock on the wall.

python tests/benchmarks/interfaces.py
"""

import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, gp, tools

import deapx

from harness import heading, row

ROWS = 300, 200_000


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(line):
    arguments = [sys.executable, "-m", "deapx", *line.split()]
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))


def frame(rows):
    generator = np.random.default_rng(rows)
    table = pd.DataFrame(generator.uniform(0.5, 4, (rows, 8)), columns=list("abcdefgh")).round(5)
    return table.assign(y=np.log(table.a + table.b * table.c) - np.cos(table.d) + generator.normal(0, 0.1, rows))


def commands(folder):
    heading("Command", "Small, s", "Large, s", "Small and large are")
    row("`list`", command("list"), "", "")
    for rows in ROWS:
        frame(rows).to_csv(folder / f"{rows}.csv", index=False)
    for title, line in {
        "`run`, 25,000 evaluations": "run {0}.csv",
        "`run` with LAHC and GE": "run {0}.csv --algorithm lahc --encoding ge",
        "`fit`": "fit {0}.csv --out {0}.json",
        "`predict`": "predict {0}.json {0}.csv --out {0}.out",
    }.items():
        row(title, *(command(line.format(folder / str(rows))) for rows in ROWS), "300 and 200,000 rows of 8 inputs")
    for rules in (10, 10_000):
        lines = (f"<r{rule}> ::= a{rule} | (<r{(rule + 1) % rules}> <r{rule // 2}>)" for rule in range(rules))
        (folder / f"{rules}.bnf").write_text("\n".join(lines))
    row("`grammar`", *(command(f"grammar {folder}/{rules}.bnf") for rules in (10, 10_000)), "10 and 10,000 rules")
    study = "compare pagie1 multiplexer --controller fixed --controller rand --controller pop --seeds 30"
    two, one = (command(f"{study} --jobs {jobs} --out {folder}/jobs{jobs}") for jobs in (2, 1))
    small = command(f"compare quartic --controller fixed --controller rand --seeds 5 --out {folder}/small")
    row("`compare`, two jobs", small, two, "10 and 180 runs of 25,000 evaluations")
    row("`compare`, one job", "", one, f"two jobs take {two / one:.2f} of this")
    row("`report`", command(f"report {folder}/small"), command(f"report {folder}/jobs2"), "those studies")


def bit_strings(front, size):
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    random.seed(0)
    population = [creator.Bits(random.choices((0, 1), k=60)) for _ in range(size)]
    return seconds(lambda: front(population, toolbox, ngen=20, verbose=False))


def tall_tree(height):
    """Parse, vary, evaluate and print it."""
    table = frame(1000)
    toolbox = deapx.Regression(table[["a", "b"]], table.y).toolbox(
        f"tree:max_height={2 * height},max_size={9 * height}"
    )

    def work():
        tree = toolbox.parse("a" + "*b-a" * (height // 2))
        for alias, parents in toolbox.parents.items():
            toolbox.evaluate(getattr(toolbox, alias)(*map(toolbox.clone, [tree] * parents))[0])
        assert isinstance(tree, gp.PrimitiveTree) and toolbox.model(tree).formula

    return seconds(work)


def entry_points(folder):
    creator.create("Ones", base.Fitness, weights=(1.0,))
    creator.create("Bits", list, fitness=creator.Ones)
    deapx.SymbolicRegressor().fit(frame(50).drop(columns="y"), frame(50).y)
    tall_tree(10)
    heading("In Python", "Small, s", "Large, s", "Small and large are")
    for title, front in {
        "DEAP's `eaSimple`": partial(algorithms.eaSimple, cxpb=0.5, mutpb=0.2),
        "`deapx.eaSimple`": partial(deapx.eaSimple, cxpb=0.5, mutpb=0.2),
        "`deapx.eaAdaptive`": partial(deapx.eaAdaptive, controller="pop"),
    }.items():
        row(title, *(bit_strings(front, size) for size in (50, 2000)), "50 and 2,000 bit strings, 20 generations")
    tables = [(table.drop(columns="y"), table.y) for table in map(frame, ROWS)]
    for title, work in {
        "`deapx.run`": lambda X, y: deapx.run(deapx.Regression(X, y), seed=1).train,
        "the same with a checkpoint": lambda X, y: (
            deapx.run(deapx.Regression(X, y), seed=1, checkpoint=folder / f"{len(X)}.run").train
        ),
        "`SymbolicRegressor`": lambda X, y: deapx.SymbolicRegressor(random_state=0).fit(X, y).predict(X),
        "`SymbolicClassifier`": lambda X, y: deapx.SymbolicClassifier(random_state=0).fit(X, y > 2).predict(X),
        "`read_table`": lambda X, y: deapx.read_table(folder / f"{len(X)}.csv"),
    }.items():
        row(title, *(seconds(partial(work, *table)) for table in tables), "300 and 200,000 rows")
    row("a tall tree: parse, vary, evaluate, print", tall_tree(2000), tall_tree(20_000), "height 2,000 and 20,000")
    row("`check_controller`", seconds(partial(deapx.testing.check_controller, "davis")), "", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
        entry_points(Path(scratch))

"""Every command and entry point, on a small and a large input, by the clock on the wall.

python tests/benchmarks/interfaces.py
"""

import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from deap import algorithms, base, creator, gp, tools

import deapx

from harness import heading, python_seconds, row, seconds

ROWS, SHEET_ROWS = (500, 300_000), 50_000
SIZES = f"{ROWS[0]:,} and {ROWS[1]:,} rows of 12 inputs"


def command(line):
    return python_seconds("-m", "deapx", *line.split())


def frame(rows):
    generator = np.random.default_rng(rows)
    table = pd.DataFrame(generator.lognormal(0, 0.5, (rows, 12)), columns=list("abcdefghijkl")).round(4)
    law = table.a * np.exp(-table.b / 2) + np.sqrt(table.c + table.d) * np.tanh(table.e)
    return table.assign(y=law + generator.normal(0, 0.1, rows))


def commands(folder):
    heading("Command", "Small, s", "Large, s", "Small and large are")
    row("`list`", command("list"), "", "")
    for rows in ROWS:
        frame(rows).to_csv(folder / f"{rows}.csv", index=False)
    (folder / "laws.bnf").write_text("<e> ::= <v> * exp(c[0] * <v>) + c[1] * c\n<v> ::= a | b | c | d | e")
    for title, line in {
        "`run`, 25,000 evaluations": "run {0}.csv",
        "`run` with LAHC and GE": "run {0}.csv --algorithm lahc --encoding ge",
        "`fit`": "fit {0}.csv --out {0}.json",
        "`fit` with a grammar of 25 laws": "fit {0}.csv --grammar {0.parent}/laws.bnf",
        "`predict`": "predict {0}.json {0}.csv --out {0}.out",
    }.items():
        row(title, *(command(line.format(folder / str(rows))) for rows in ROWS), SIZES)
    for rows in (ROWS[0], SHEET_ROWS):
        frame(rows).to_excel(folder / f"{rows}.xlsx", index=False)
    sheets = (command(f"fit {folder}/{rows}.xlsx") for rows in (ROWS[0], SHEET_ROWS))
    row("`fit` on a workbook", *sheets, f"{ROWS[0]:,} and {SHEET_ROWS:,} rows")
    for rules in (10, 10_000):
        lines = (f"<r{rule}> ::= a{rule} | (<r{(rule + 1) % rules}> <r{rule // 2}>)" for rule in range(rules))
        (folder / f"{rules}.bnf").write_text("\n".join(lines))
    row("`grammar`", *(command(f"grammar {folder}/{rules}.bnf") for rules in (10, 10_000)), "10 and 10,000 rules")
    study = "compare keijzer6 parity:bits=5 --controller fixed --controller pursuit --controller davis --seeds 30"
    two, one = (command(f"{study} --jobs {jobs} --out {folder}/jobs{jobs}") for jobs in (2, 1))
    small = command(f"compare ant --controller fixed --controller rand --seeds 5 --out {folder}/small")
    row("`compare`, two jobs", small, two, "10 and 180 runs of 25,000 evaluations")
    row("`compare`, one job", "", one, f"two jobs take {two / one:.2f} of this")
    row("`report`", command(f"report {folder}/small"), command(f"report {folder}/jobs2"), "those studies")
    row("`reproduce lahc --quick`", command(f"reproduce lahc --quick --out {folder}/lahc"), "", "")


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
        for alias, parents in toolbox.traits.parents.items():
            toolbox.evaluate(getattr(toolbox, alias)(*map(toolbox.clone, [tree] * parents))[0])
        assert isinstance(tree, gp.PrimitiveTree) and toolbox.model(tree).formula

    return seconds(work)


def entry_points(folder):
    creator.create("Ones", base.Fitness, weights=(1.0,))
    creator.create("Bits", list, fitness=creator.Ones)
    deapx.SymbolicRegressor().fit(frame(50).drop(columns="y"), frame(50).y)
    tall_tree(10)
    deapx.read_table(folder / f"{ROWS[0]}.csv")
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
        "`SymbolicClassifier`": lambda X, y: deapx.SymbolicClassifier(random_state=0).fit(X, y > 1.5).predict(X),
        "`read_table`": lambda X, y: deapx.read_table(folder / f"{len(X)}.csv"),
    }.items():
        row(title, *(seconds(partial(work, *table)) for table in tables), SIZES)
    row("a tall tree: parse, vary, evaluate, print", tall_tree(2000), tall_tree(20_000), "height 2,000 and 20,000")
    row("`check_controller`", seconds(partial(deapx.testing.check_controller, "davis")), "", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
        entry_points(Path(scratch))

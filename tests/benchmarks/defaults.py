"""Are a regression's defaults safe on test rows, and does LAHC on trees beat a population?

Every run has the defaults and 25,000 evaluations. Errors are test RMSE over the constant model's. The defaults were
chosen on the bundled problems in CHOSEN_ON and on every other table, counting from the first in the order of names.

Run: python tests/benchmarks/defaults.py [--seeds 30] [--tables FOLDER] [--table-seeds 30] [--jobs N]
"""

import argparse
import functools
import itertools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import deapx

from harness import heading, row

CHOSEN_ON = ["vladislavleva4", "keijzer6", "dow", "tower", "admission"]
OTHERS = ["pagie1", "housing", "f50", "concrete", "wine"]
SETUPS = list(itertools.product(["tree", "ge"], ["lahc", "generational"]))
FIRST_SEED = 100  # lower ones were used in choosing


def ratios(problem, seed):
    """For each set-up."""
    problem = deapx.default_registry().create("problem", problem, seed=seed)
    results = (deapx.run(problem, algorithm, encoding=encoding, seed=seed, threads=1) for encoding, algorithm in SETUPS)
    return [result.test / result.baselines["constant"]["test"] for result in results]


def report(title, problems, seeds, pool):
    """Prints a row for each problem, and gives one that sums them up."""
    heading(title, *(f"{algorithm}, {encoding}" for encoding, algorithm in SETUPS), "Worst", "p, trees")
    everything, wins, losses = [], 0, 0
    for problem in problems:
        own = np.array(list(pool.map(functools.partial(ratios, problem), range(FIRST_SEED, FIRST_SEED + seeds))))
        medians, p = np.median(own, axis=0).tolist(), float(mannwhitneyu(own[:, 0], own[:, 1]).pvalue)
        wins, losses = wins + (medians[0] < medians[1]), losses + (medians[0] > medians[1] and p < 0.05)
        everything += own.ravel().tolist()
        row(Path(problem).name, *medians, float(own.max()), p)
    over = [sum(ratio > limit for ratio in everything) for limit in (1.2, 3)]
    return title, len(everything), *over, max(everything), f"{wins} of {len(problems)}", losses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--tables", type=Path, help="PMLB's .tsv.gz files")
    parser.add_argument("--table-seeds", type=int, default=30)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    tables = sorted(map(str, options.tables.glob("*.tsv.gz"))) if options.tables else []
    groups = [
        ("Bundled, not chosen on", OTHERS, options.seeds),
        ("Tables, not chosen on", tables[1::2], options.table_seeds),
        ("Bundled, chosen on", CHOSEN_ON, options.seeds),
        ("Tables, chosen on", tables[::2], options.table_seeds),
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        summaries = [report(*group, pool) for group in groups if group[1] and group[2]]
    heading("Problems", "Runs", "Over 1.2", "Over 3", "Worst", "LAHC on trees is ahead", "Is behind with p < 0.05")
    for summary in summaries:
        row(*summary)


if __name__ == "__main__":
    main()

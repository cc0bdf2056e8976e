"""The estimators beside their peers. It needs the `peers` extra, and goes on where it stopped.

python tests/benchmarks/estimators.py runs.jsonl --methods deapx operon linear
python tests/benchmarks/estimators.py runs.jsonl --methods gplearn --seeds 3
python tests/benchmarks/estimators.py runs.jsonl --methods classifier
python tests/benchmarks/estimators.py runs.jsonl                          # only the tables
"""

import argparse
import ast
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import deapx

REGRESSION = ["vladislavleva4", "keijzer6", "dow", "housing", "concrete", "pagie1", "tower", "f50", "admission", "wine"]
CLASSIFICATION = ["heart", "mcd3", "vowel", "yeast", "mcd10", "movl", "seg", "wav"]
PUBLISHED_M3GP = {
    "heart": 79.0,
    "mcd3": 95.4,
    "mcd10": 91.0,
    "movl": 57.1,
    "seg": 95.6,
    "vowel": 93.8,
    "wav": 84.3,
    "yeast": 56.2,
}


def operon(seed):
    from pyoperon.sklearn import SymbolicRegressor

    return make_pipeline(
        StandardScaler(),
        SymbolicRegressor(
            objectives=["r2", "length"],
            optimizer_iterations=5,
            max_evaluations=150_000,
            model_selection_criterion="bayesian_information_criterion",
            allowed_symbols="add,sub,mul,aq,tanh,square,exp,constant,variable",
            n_threads=1,
            random_state=seed,
        ),
    )


def gplearn(seed):
    from gplearn.genetic import SymbolicRegressor

    return SymbolicRegressor(random_state=seed)


METHODS = {
    "deapx": lambda seed: deapx.SymbolicRegressor(random_state=seed),
    "operon": operon,
    "gplearn": gplearn,
    "linear": lambda seed: LinearRegression(),
    "classifier": lambda seed: deapx.SymbolicClassifier(random_state=seed),
}


def size(formula):
    """Operators, functions, names and numbers in a printed formula. A sign is free, and so is the 2 of a square."""
    total = 0
    for node in ast.walk(ast.parse(formula.replace("^", "**"))):
        total += isinstance(node, ast.BinOp | ast.Name | ast.Constant)
        total -= isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and ast.unparse(node.right) == "2"
    return total


def measure(method, name, seed):
    problem = deapx.default_registry().create("problem", name, seed=seed)
    estimator = METHODS[method](seed)
    started = time.process_time()
    estimator.fit(problem.train.X, problem.train.y)
    row = {"method": method, "problem": name, "seed": seed, "cpu": time.process_time() - started}
    predictions = estimator.predict(problem.test.X)
    if method == "classifier":
        return row | {"accuracy": 100 * accuracy_score(problem.test.y, predictions), "size": estimator.model_.size}
    row["r2"] = r2_score(problem.test.y, predictions) if np.isfinite(predictions).all() else -1e300
    if method == "deapx":
        row["formula"] = estimator.formula_
    elif method == "operon":
        row["formula"] = estimator[-1].get_model_string(estimator[-1].model_, 9)
    return row


def tables(runs):
    if "formula" in runs:
        runs["nodes"] = runs["formula"].map(size, na_action="ignore")
        groups = runs[runs["method"] != "classifier"].groupby(["problem", "method"])
        median, worst = groups[["r2", "cpu", "nodes"]].median().unstack(), groups["r2"].min().unstack()
        table = pd.concat({"R²": median["r2"], "worst R²": worst.filter(["deapx", "operon"])}, axis=1)
        for measured in ("cpu", "nodes"):
            for method in median[measured].filter(["deapx", "operon"]):
                table[measured, method] = median[measured, method]
        print(table.reindex(REGRESSION).to_string(float_format="{:.4g}".format))
    if "accuracy" in runs:
        groups = runs[runs["method"] == "classifier"].groupby("problem")
        table = groups[["accuracy", "size", "cpu"]].median().assign(worst=groups["accuracy"].min(), runs=groups.size())
        print(table.assign(published=PUBLISHED_M3GP).reindex(CLASSIFICATION).round(1))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--methods", nargs="*", default=[], choices=METHODS)
    parser.add_argument("--problems", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    rows = list(map(json.loads, options.file.read_text().splitlines())) if options.file.exists() else []
    done = {(row["method"], row["problem"], row["seed"]) for row in rows}
    deapx.SymbolicRegressor(evaluations=30).fit([[1], [2], [4]], [1, 4, 16])  # imports and compiling are not timed
    for seed in range(1, options.seeds + 1):
        for classes, names in ((False, REGRESSION), (True, CLASSIFICATION)):
            for name in (name for name in names if name in (options.problems or [name])):
                # Methods take turns, so that a busy spell on the machine slows them alike.
                for method in (method for method in options.methods if (method == "classifier") == classes):
                    if (method, name, seed) not in done:
                        rows.append(measure(method, name, seed))
                        with options.file.open("a") as file:
                            print(json.dumps(rows[-1]), file=file)
    tables(pd.DataFrame(rows))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()

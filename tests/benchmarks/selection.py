"""What lexicase selection gains over a tournament.

python tests/benchmarks/selection.py quality
python tests/benchmarks/selection.py synthesis GRAMMAR FOLDER  (PonyGE2's grammar for Median, and its folder of cases)
"""

import argparse
import ast
import functools
import statistics
import time
from pathlib import Path
from types import SimpleNamespace

import deapx

from harness import heading, row

SELECTIONS = ["tournament", "lexicase", "lexicase:sample=0.1"]
PROBLEMS = ["parity:bits=5", "multiplexer", "vladislavleva4", "pagie1", "keijzer6", "concrete", "housing"]
HELPERS = {
    "int": float,  # so that repeated squaring overflows, and does not fill the memory
    "divInt": lambda a, b: a // b if b else a,
    "mod": lambda a, b: a % b if b else a,
    "loopBreakConst": 10,
    "stop": SimpleNamespace(value=False),
}


def quality(options):
    methods = {name: {"selection": name} for name in SELECTIONS}
    print(deapx.compare(PROBLEMS, methods, seeds=options.seeds or 30, jobs=options.jobs, out=options.out))


def read_cases(path):
    inputs, outputs = (ast.literal_eval(line.partition("=")[2].strip()) for line in path.read_text().splitlines()[:2])
    return [(list(map(float, given)), wanted) for given, [wanted] in zip(inputs, outputs, strict=True)]


def evaluate(examples, text, cases=None):
    body = text.replace("loopBreak% = 0", "pass").replace("loopBreak%", "loops").replace("\n", "\n ")
    arguments, names = ", ".join(f"in{place}" for place in range(len(examples[0][0]))), dict(HELPERS)
    try:
        exec(f"def program({arguments}):\n loops = 0\n {body}\n return res0", names)
    except (SyntaxError, RecursionError, MemoryError):  # nested too deeply
        return float("inf")
    chosen = examples if cases is None else [examples[case] for case in cases]
    return deapx.Cases(abs(names["program"](*given) - wanted) for given, wanted in chosen)


def synthesis(options):
    heading(
        "Problem", "Selection", "Runs", "Solved on training", "On test too", "Median candidates", "CPU seconds a run"
    )
    for name in "Smallest", "Median":
        train, test = (read_cases(Path(options.paths[1], name, f"{part}.txt")) for part in ("Train", "Test"))
        grammar = Path(options.paths[0]).read_text()
        grammar = grammar.replace("'in2'", "'in2'|'in3'") if name == "Smallest" else grammar
        encoding = deapx.GE(grammar, indent=True, max_length=250)  # bloated programs take many times as long
        toolbox, seeds = encoding.text_toolbox(functools.partial(evaluate, train)), range(options.seeds or 8)
        settings = {"operators": ["subtree_mate", "subtree_mutate"], "evaluations": 50_000, "target": 0}
        for selection in options.selections:
            began = time.process_time()
            results = [deapx.run(toolbox, selection=selection, seed=seed, **settings) for seed in seeds]
            solved = [result for result in results if result.best.fitness.values == (0,)]
            general = sum(evaluate(test, result.best.phenotype) == (0,) for result in solved)
            used = statistics.median(result.evaluations for result in results)
            row(name, selection, len(seeds), len(solved), general, used, (time.process_time() - began) / len(seeds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "synthesis"])
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--selections", nargs="+", default=["lexicase"])
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out")
    options = parser.parse_args()
    globals()[options.part](options)

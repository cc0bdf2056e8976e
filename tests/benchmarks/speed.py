"""deapx beside its peers, and across problems, sizes and interfaces.

python tests/benchmarks/speed.py [targets] [coverage] [threads] [memory] [startup] [--chart FILE]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import functools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import deapx
import deapx_problems

import peers
from harness import ball, heading, ours, plain, python_seconds, race, row

SMALL = f"tree:max_size={peers.MAX_SIZE}"
TABLE_1 = "easimple:cxpb=0.5,mutpb=1,population=1000,tournament=10,elite=10"


def target_races():
    """For each race: the peer's name, the peer, and deapx's contenders with their titles and targets."""
    X, y = ball(1024)
    problem = plain(X, y)
    trees = ours(problem, encoding=SMALL, generations=50)
    yield (
        "DEAP",
        peers.deap_regression(X, y, 50),
        [
            ("Trees, 1,024 rows", 50, trees),
            ("Trees under `pop`, 1,024 rows", 20, ours(problem, encoding=SMALL, controller="pop", generations=50)),
            ("DEAP script with `Evaluator`", 2, peers.deap_regression(X, y, 50, swap_in_evaluator=True)),
        ],
    )
    unscaled = ours(plain(X, y, linear_scaling=False), generations=10)
    yield "gplearn", peers.gplearn(X, y, 10), [("Trees, unscaled, 1,024 rows", None, unscaled)]
    for rows, target, generations in (64, 1, 50), (1024, 4, 50), (10_000, 10, 50), (100_000, 10, 20):
        X, y = ball(rows)
        contender = ours(plain(X, y), encoding=SMALL, generations=generations)
        yield "Operon", peers.operon(X, y, generations), [(f"Trees, {rows:,} rows", target, contender)]
    problem = deapx_problems.Vladislavleva4(grammar="lahc", linear_scaling=False)
    yield (
        "GRAPE",
        peers.grape(problem, 1000, 49),
        [
            ("GE, Vladislavleva-4", 20, ours(problem, TABLE_1, encoding="ge", evaluations=50_000)),
            ("LAHC with GE, Vladislavleva-4", 10, ours(problem, "lahc", encoding="ge", evaluations=50_000)),
        ],
    )
    X, y = ball(1000)
    contender = ours(plain(X, y), encoding=SMALL, selection="lexicase", generations=10)
    yield "DEAP", peers.deap_lexicase(X, y, 10), [("ε-lexicase, 1,000 rows", 20, contender)]
    X, y = ball(1024)
    contender = ours(plain(X, y), "nsga2", encoding=SMALL, generations=10)
    yield "DEAP", peers.deap_nsga2(X, y, 10), [("NSGA-II, 1,024 rows", 30, contender)]
    bits = peers.one_max()
    yield (
        "DEAP",
        functools.partial(peers.deap_run, bits, 20),
        [
            ("LAHC on your own lists", 2, ours(bits, "lahc", evaluations=10_000)),
            ("`pop` on your own lists", 2, ours(bits, controller="pop", evaluations=10_000)),
        ],
    )
    problem = deapx_problems.Multiplexer()
    yield "DEAP", peers.deap_multiplexer(problem, 50), [("11-multiplexer", 400, ours(problem, generations=50))]
    problem = deapx_problems.Ant()
    yield "DEAP", peers.deap_ant(problem, 50), [("Santa Fe ant", 75, ours(problem, generations=50))]
    problem = deapx_problems.Heart()
    contender = ours(problem, "generational:population=100", encoding="multitree", generations=10)
    yield "m3gp", peers.m3gp(problem, 100, 10), [("M3GP, HEART", 300, contender)]


def targets(options):
    heading("Work", "Peer", "Ratio", "Target", "µs, deapx", "µs, peer", "Size", "Peer's", "Result", "Peer's")
    bars = []
    for name, peer, entries in target_races():
        if options.only and not any(options.only in f"{title} {name}" for title, _, _ in entries):
            continue
        contenders = [contender for _, _, contender in entries]
        # Only deapx has anything to warm up: the peers are imported already, and compile nothing.
        theirs, *rates = race(peer, *contenders, warm=contenders)
        for (title, target, _), rate in zip(entries, rates, strict=True):
            ratio = theirs.microseconds / rate.microseconds
            pairs = (value for pair in zip(rate, theirs, strict=True) for value in map(float, pair))
            row(title, name, times(ratio), f"{target}×" if target else "", *pairs)
            bars.append((f"{title.replace('`', '')}: {name}", ratio, target))
    if options.chart:
        draw(bars, options.chart)


def times(ratio):
    return f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def draw(bars, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 5.6), layout="constrained")
    axes = figure.subplots()
    titles, ratios, goals = zip(*bars[::-1], strict=True)
    axes.barh(titles, [ratio - 1 for ratio in ratios], left=1, color="#4c8fc0")
    for title, ratio, goal in bars:
        axes.text(1.12 * max(ratio, goal or 0), title, times(ratio), va="center")
    axes.plot([goal or float("nan") for goal in goals], titles, "k|", markersize=14, label="target")
    axes.set(
        xscale="log",
        xlim=(min(1, 0.8 * min(ratios)), 2.5 * max(ratios)),
        xlabel="Times the peer's speed (CPU time for whole runs)",
    )
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def coverage_cases():
    smooth = ["add", "sub", "mul", "aq", "sin", "cos", "exp", "plog", "tanh"]
    problem = plain(*ball(1024))
    for rows, features, budget in (20, 1, 10_000), (1024, 500, 10_000), (10_000, 20, 10_000), (10**6, 5, 1000):
        yield (
            f"{rows:,} rows, {features} feature{'s' * (features > 1)}",
            plain(*ball(rows, features)),
            {"evaluations": budget},
        )
    yield "transcendental primitives", plain(*ball(1024), primitives=smooth), {}
    own = ["add", "sub", "mul", lambda a, b: a / b if b else 1.0]
    yield "a Python primitive, row by row", plain(*ball(1024), primitives=own), {"evaluations": 3000}
    own = ["add", "sub", "mul", deapx.vectorised(lambda a, b: a / (1 + abs(b)))]
    yield "a vectorised primitive", plain(*ball(1024), primitives=own), {"evaluations": 3000}
    yield "metric mae", plain(*ball(1024), metric="mae"), {}
    yield "small programs", problem, {"encoding": "tree:max_size=15"}
    yield "bloated programs", problem, {"evaluations": 75_000}
    yield "six operators", problem, {"operators": "mate,mutate,homologous,point,swap,shrink"}
    for encoding in ("ge", "multitree"):
        yield f"encoding {encoding}", problem, {"encoding": encoding}
    for algorithm in deapx.default_registry().names("algorithm"):
        yield f"algorithm {algorithm}", problem, {"algorithm": algorithm}
    yield "lahc, 100,000 rows", plain(*ball(100_000)), {"algorithm": "lahc", "evaluations": 3000}
    for selection in ("lexicase", "lexicase:sample=0.1"):
        yield f"selection {selection}", problem, {"selection": selection}
    for controller in deapx.default_registry().names("controller"):
        yield f"controller {controller}", problem, {"controller": controller}
    X, y = ball(1024)
    yield "two classes, one tree", deapx.Classification(X, y > 0.5), {}
    yield "five classes, M3GP", deapx.Classification(X, (5 * y).astype(int).clip(0, 4)), {}
    for name in ("parity:bits=8", "multiplexer", "ant"):
        for encoding in ("tree", "ge"):
            yield f"{name}, {encoding}", name, {"encoding": encoding}


def coverage(options):
    heading("Case", "µs a candidate", "Size", "Result")
    for title, problem, settings in coverage_cases():
        if not options.only or options.only in title:
            settings = {"evaluations": 10_000} | settings
            warm = ours(problem, **settings | {"evaluations": 20})
            row(title, *map(float, race(ours(problem, **settings), seeds=3, warm=[warm])[0]))


MEMORY = """
import pathlib, sys, numpy, deapx
def peak(): return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
deapx.run("pagie1", evaluations=1000)
before = peak()
X = numpy.random.default_rng(0).uniform(1, 5, (int(sys.argv[1]), int(sys.argv[2])))
problem = deapx.Regression(X, X[:, 0] * numpy.sin(X[:, -1]), primitives=["add", "sub", "mul", "div"])
deapx.run(problem, sys.argv[4], encoding="tree:max_size=50", evaluations=int(sys.argv[3]), seed=1).train
print(X.nbytes / 2**20 * (1 + 1 / X.shape[1]), peak() - before)
"""


def threads(_):
    heading("Rows", "µs a candidate, one thread", "Two threads", "Gain")
    for rows, generations in (100_000, 10), (300_000, 3), (10**6, 3):
        problem = plain(*ball(rows))
        runs = [ours(problem, encoding=SMALL, generations=generations, threads=threads) for threads in (1, 2)]
        one, two = race(*runs, clock=time.perf_counter, seeds=5 if rows < 10**6 else 3, warm=runs[1:])
        row(f"{rows:,} ({generations} generations)", one[0], two[0], f"{one[0] / two[0]:.2f}×")


def memory(_):
    heading("Rows × features", "Algorithm", "Evaluations", "Data, MB", "Peak beyond the interpreter's, data included")
    cases = [(10**6, 5, 1000, "generational"), (10**6, 50, 1000, "generational")]
    cases += [(100, 5, budget, algorithm) for algorithm in ("generational", "lahc") for budget in (10**5, 10**6)]
    for case in cases:
        output = subprocess.check_output([sys.executable, "-c", MEMORY, *map(str, case)], text=True)
        row(f"{case[0]:,} × {case[1]}", case[3], f"{case[2]:,}", *map(float, output.split()))


COMPILE = """
import pkgutil, time, numba
from deapx.engine import kernels
began = time.process_time()
for module in pkgutil.iter_modules(kernels.__path__):
    getattr(kernels, module.name)
print(time.process_time() - began)
"""


def startup(_):
    heading("Command", "Seconds", "Yardstick", "Seconds", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        cached = Path(folder, "cached.py")
        cached.write_text("import numba\n@numba.njit(cache=True)\ndef twice(x):\n    return 2 * x\ntwice(1)\n")
        for arguments, title, yardstick in (
            ("--help", "`import deap.gp`", ["-c", "import deap.gp"]),
            ("run pagie1 --evaluations 2000", "one cached Numba function", [str(cached)]),
            ("run pagie1 --encoding ge --evaluations 2000", "the same", [str(cached)]),
        ):
            pairs = [(python_seconds("-m", "deapx", *arguments.split()), python_seconds(*yardstick)) for _ in range(6)][
                1:
            ]
            own, other = map(statistics.median, zip(*pairs, strict=True))
            row(f"`deapx {arguments}`", own, title, other, f"{own / other:.2f}")
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        compiling = subprocess.run([sys.executable, "-c", COMPILE], env=cold, capture_output=True, check=True)
        row("compiling every kernel", float(compiling.stdout), "", "", "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, coverage, threads, memory, startup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--only", help="run just the rows whose title holds this text")
    parser.add_argument("--chart", help="draw the targets into this file")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)

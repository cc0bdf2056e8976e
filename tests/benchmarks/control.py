"""When does a controller help? The figures of docs/controllers.md.

python tests/benchmarks/control.py choose     # candidates, on one half of the settings
python tests/benchmarks/control.py report     # the chosen one against its rivals, on the other half
python tests/benchmarks/control.py useless    # with three useless operators added
"""

import functools
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

import deapx

from harness import heading, row

FILES = Path(__file__).resolve().parents[3] / "shared" / "benchmarks"
CHOSEN = "adaptive"
RIVALS = ["fixed", "rand", "pop", "ind", "davis"]
POPULATION, SHORT_BLOCKS = "generational:population=100", "lahc:history=10,block=25"


class Setting(NamedTuple):
    problem: str
    evaluations: int
    algorithm: str = "lahc"
    encoding: str | None = None

    def __str__(self):
        return ", ".join(filter(None, [self.problem, self.encoding, self.algorithm.partition(":")[0]]))


FOR_CHOOSING = [
    Setting("tsp:cities=500", 10_000),
    Setting("fl1400.tsp", 28_000),
    Setting("a280.tsp", 56_000),
    Setting("qap:facilities=81", 4000),
    Setting("tai100b.dat", 5000),
    Setting("tai80a.dat", 40_000),
    Setting("concrete", 3000, POPULATION, "multitree"),
    Setting("housing", 3000, "lahc:block=100", "multitree"),
    Setting("concrete", 300, SHORT_BLOCKS, "terms"),
    Setting("pagie1", 5000, POPULATION, "tree"),
    Setting("concrete", 5000, "lahc:block=100", "tree"),
]
FOR_REPORTING = [
    Setting("rat783.tsp", 16_000),
    Setting("dsj1000.tsp", 20_000),
    Setting("tsp:cities=200", 40_000),
    Setting("sko100a.dat", 5000),
    Setting("wil100.dat", 5000),
    Setting("nug30.dat", 15_000),
    Setting("dow", 3000, POPULATION, "multitree"),
    Setting("vladislavleva4", 3000, "lahc:block=100", "multitree"),
    Setting("housing", 300, SHORT_BLOCKS, "terms"),
    Setting("dow", 300, SHORT_BLOCKS, "terms"),
    Setting("keijzer6", 5000, POPULATION, "tree"),
    Setting("housing", 5000, POPULATION, "tree"),
    Setting("vladislavleva4", 5000, "lahc:block=100", "tree"),
    Setting("dow", 5000, "lahc:block=100", "tree"),
]


@functools.cache
def problem_of(name, seed=0):
    if name.endswith((".tsp", ".dat")):
        kind = "tsp" if name.endswith(".tsp") else "qap"
        name = f"{kind}:path='{FILES / f'{kind}lib' / name}'"
    return deapx.default_registry().create("problem", name, seed=seed)


def costs(setting, controller, seeds):
    """The best fitness of each run, since that is all that a controller sees."""
    options = {"encoding": setting.encoding, "controller": controller, "evaluations": setting.evaluations, "threads": 1}
    problems = {seed: problem_of(setting.problem, seed if setting.encoding else 0) for seed in seeds}
    results = [deapx.run(problem, setting.algorithm, seed=seed, **options) for seed, problem in problems.items()]
    return np.array([result.best.fitness.values[0] for result in results])


def choose(*candidates):
    """Each one's mean rank among all runs of a setting, from 0 (best) to 100."""
    candidates = ["fixed", *candidates]
    heading("Setting", *candidates)
    shares = []
    for setting in FOR_CHOOSING:
        found = np.array([costs(setting, each, range(100, 112)) for each in candidates])
        shares.append(100 * stats.rankdata(found).reshape(found.shape).mean(axis=1) / found.size)
        row(setting, *map(round, shares[-1]))
    row("Mean", *map(round, np.mean(shares, axis=0)))


def verdict(ours, theirs):
    """▲ if ours is better at p < 0.05 by Wilcoxon's test on the same seeds, and ▼ if it is worse."""
    p = stats.wilcoxon(ours, theirs).pvalue if np.any(ours != theirs) else 1.0
    gains = stats.rankdata(abs(ours - theirs)) @ np.sign(theirs - ours)
    return "" if p >= 0.05 else " ▲" if gains > 0 else " ▼"


def report(*places):
    """By how many per cent a rival's median of 30 seeds lies above the chosen one's."""
    heading("Setting", "Evaluations", *RIVALS)
    for setting in [FOR_REPORTING[int(place)] for place in places] or FOR_REPORTING:
        ours, *others = (costs(setting, each, range(30)) for each in [CHOSEN, *RIVALS])
        cells = [f"{100 * (np.median(theirs) / np.median(ours) - 1):.1f}{verdict(ours, theirs)}" for theirs in others]
        row(setting, f"{setting.evaluations:,}", *cells)


def with_useless_operators(problem):
    """One changes nothing, one starts afresh, and one shuffles a tenth of the items."""

    def restart(order):
        order[:] = toolbox.individual()
        return (order,)

    def scramble(order):
        items = np.asarray(order)
        places = np.random.choice(len(items), max(3, len(items) // 10), replace=False)
        items[places] = np.roll(items[places], 1)
        return (order,)

    toolbox = problem.toolbox()
    useless = {"idle": deapx.Move(lambda _: (0, None), lambda *_: None), "restart": restart, "scramble": scramble}
    for name, operator in useless.items():
        toolbox.register(name, operator)
    return toolbox, [*toolbox.traits.mutations, *useless]


def useless():
    heading("Setting", "Equal weights", "with the three", f"and {CHOSEN}", "Won back")
    for setting in FOR_REPORTING[:2] + FOR_REPORTING[3:5]:
        toolbox, operators = with_useless_operators(problem_of(setting.problem))
        search = functools.partial(deapx.run, toolbox, "lahc", operators=operators, evaluations=setting.evaluations)
        clean = np.median(costs(setting, "fixed", range(30)))
        spoilt, mended = (
            np.median([search(controller=each, seed=seed).train for seed in range(30)]) for each in ("fixed", CHOSEN)
        )
        row(setting, clean, spoilt, mended, f"{(spoilt - mended) / (spoilt - clean):.0%}")


if __name__ == "__main__":
    {"choose": choose, "report": report, "useless": useless}[sys.argv[1]](*sys.argv[2:])

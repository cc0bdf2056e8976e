"""What is recorded after each generation: the logbook's row, the front and the archive."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from deapx.core.protocols import Individual
from deapx.core.run import Birth
from deapx.runner.front import undominated
from deapx.runner.run import Run

COLUMNS = ["gen", "nevals", "evaluations", "best", "size"]
_UNSIFTED = 1000


def record_generation(run: Run, stats: Any) -> None:
    row: dict[str, Any] = {
        "gen": run.generation,
        "nevals": run.evaluations - (run.logbook[-1]["evaluations"] if run.logbook else 0),
        "evaluations": run.evaluations,
        "best": run.best.fitness.values[0],
        "size": sum(map(run.size, run.population)) / len(run.population),
    }
    uses = _per_operator(run.births)
    successes = _per_operator(filter(attrgetter("improved"), run.births))
    for name, probability in run._probabilities.used().items():
        row |= {f"p_{name}": probability, f"uses_{name}": uses[name], f"successes_{name}": successes[name]}
    # A logbook copies what it is given into every chapter, so it is given only what DEAP would give it.
    record = stats.compile(run.population) if stats else {}
    run.logbook.record(**{"gen": row["gen"], "nevals": row["nevals"]} | record)
    run.logbook[-1] = row | run._columns | run.logbook[-1]
    run._columns = {}


def update_front(run: Run, newcomers: list[Individual]) -> None:
    """Sifting waits until enough have come, and gives the same whenever it is done."""
    front = run._front or []
    passed = len(front) // _UNSIFTED
    front += newcomers
    run._front = undominated(front, run.objectives) if len(front) // _UNSIFTED > passed else front


def update_archive(run: Run, newcomers: list[Individual]) -> None:
    for individual, size in zip(newcomers, map(run.size, newcomers), strict=True):
        if size not in run.archive or run.key(individual) < run.key(run.archive[size]):
            run.archive[size] = individual


def _per_operator(births: Iterable[Birth]) -> Counter[str]:
    """A child of "mate+mutate" counts for both."""
    counts: Counter[str] = Counter()
    for combination, count in Counter(map(attrgetter("operator"), births)).items():
        for name in combination.split("+"):
            counts[name] += count
    return counts

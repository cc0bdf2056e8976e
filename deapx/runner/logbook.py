"""What is recorded after each generation: the logbook's row, the hall of fame and the archive."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from deapx.core.protocols import Individual
from deapx.core.run import Birth
from deapx.runner.run import Run

COLUMNS = ["gen", "nevals", "evaluations", "best", "size"]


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


def update_hall_of_fame(halloffame: Any, run: Run, newcomers: list[Individual]) -> None:
    """First with the population, as DEAP does, and then with the children that did not join it."""
    halloffame.update(run.population)
    members = set(map(id, run.population))
    if others := [individual for individual in newcomers if id(individual) not in members]:
        halloffame.update(others)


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

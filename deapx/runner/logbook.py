"""What is recorded after each generation."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from deapx.core.protocols import Individual, traits_of
from deapx.runner.state import Run

COLUMNS = ["gen", "nevals", "evaluations", "best", "size"]


def size_function(run: Run) -> Callable[[Individual], int]:
    """The toolbox's `size`, or else an individual's length."""
    return traits_of(run.toolbox).size or (len if hasattr(run.best, "__len__") else lambda _: 1)


def record_generation(run: Run, stats: Any) -> None:
    """Add a row to the logbook and update the hall of fame."""
    row: dict[str, Any] = {
        "gen": run.generation,
        "nevals": run.evaluations - (run.logbook[-1]["evaluations"] if run.logbook else 0),
        "evaluations": run.evaluations,
        "best": run.best.fitness.values[0],
        "size": sum(map(size_function(run), run.population)) / len(run.population),
    }
    uses = _per_operator([birth.operator for birth in run.births])
    successes = _per_operator([birth.operator for birth in run.births if birth.improved])
    for name, probability in run.odds.used().items():
        row |= {f"p_{name}": probability, f"uses_{name}": uses[name], f"successes_{name}": successes[name]}
    # A logbook copies what it is given into every chapter, so it is given only what DEAP would give it.
    record = stats.compile(run.population) if stats else {}
    run.logbook.record(**{"gen": row["gen"], "nevals": row["nevals"]} | record)
    run.logbook[-1] = row | run.columns | run.logbook[-1]
    if run.halloffame is not None:
        run.halloffame.update(run.population)
        members = set(map(id, run.population))
        if others := [individual for individual in run.newcomers if id(individual) not in members]:
            run.halloffame.update(others)


def _per_operator(names: list[str]) -> Counter[str]:
    """A child of "mate+mutate" counts for both."""
    counts: Counter[str] = Counter()
    for combination, count in Counter(names).items():
        for name in combination.split("+"):
            counts[name] += count
    return counts

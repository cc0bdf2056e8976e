"""Checks that a move's deltas are true."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from deapx.core.errors import PluginError
from deapx.core.messages import enumerated
from deapx.core.moves import Move, agree
from deapx.core.origin import seeded
from deapx.core.protocols import Individual
from deapx.encodings.base import same_genes
from deapx.runner.breeder import Breeder


def fault_of(
    move: Move, solution: Individual, clone: Callable[[Individual], Individual], value_of: Callable[[Individual], float]
) -> tuple[str | None, Individual]:
    """What is wrong with one proposal of a move, if anything, and the solution that it leads to."""
    before, changed, again = value_of(solution), clone(solution), clone(solution)
    proposal: Any = move.propose(changed)
    if not (isinstance(proposal, Sequence) and len(proposal) == 2 and isinstance(proposal[0], Real)):
        return f"must propose a pair (delta, change), not {proposal!r:.80}", solution
    if not same_genes(changed, again) and same_genes(again, solution):
        return "changes the individual while it proposes. Only `apply` may", solution
    delta, change = proposal
    if change is None:
        return None, solution
    move.apply(changed, change)
    move.apply(again, change)
    if (after := value_of(changed)) != value_of(again):
        return f"gives two results when it applies {change!r:.80} to two copies. Draw only in `propose`", solution
    if math.isfinite(before) and not agree(before + delta, after, abs(before)):
        return f"priced {change!r:.80} at {delta:.10g}, but `evaluate` changes by {after - before:.10g}", solution
    return None, changed


def try_moves(run: Breeder, solution: Individual, times: int) -> None:
    """Raises for a move that is seen to be wrong. What it draws does not count."""
    for variation in (each for each in run._variations if each.move and run.key == run.cost):
        with seeded(0, run.random):
            for _ in range(times):
                fault, solution = fault_of(variation.move, solution, run._clone, run._value_of)
                if fault:
                    raise PluginError(f"The move {variation.name} {fault}.")


def verified(run: Breeder, solution: Individual) -> Individual:
    """A copy with the fitness that `evaluate` gives it, if that is what the deltas said."""
    expected, value = solution.fitness.values[0], run._value_of(solution)
    start = abs(run.logbook[0]["best"])
    if not agree(expected, value, start):
        try_moves(run, solution, 200)
        names = enumerated([each.name for each in run._variations if each.move])
        raise PluginError(
            f"By the deltas of {names} a solution has the value {expected:.10g}, but `evaluate` gives {value:.10g}. "
            "deapx.testing.check_move looks for the change that is priced wrongly."
        )
    exact = run._clone(solution)
    exact.fitness.values = (value,)
    return exact

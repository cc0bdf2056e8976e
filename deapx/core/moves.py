"""A change to a solution that is priced before it is made."""

import math
from collections.abc import Callable
from typing import Any

from deapx.core.errors import OptionError
from deapx.core.protocols import Individual

TOLERANCE = 1e-7
"""How far a sum of deltas may drift from `evaluate`, as a share of the values involved."""


class Move:
    """A mutation in two halves, so that a hill climber makes a change only if it accepts it.

    Give both functions, or write them as methods of a subclass. Register the move as any other operator.

    Args:
        propose: `propose(individual)` gives `(delta, change)` and leaves the individual as it is. `delta` is what the
            change would add to `evaluate`'s value. `change` is whatever `apply` needs, or None if there is none.
        apply: `apply(individual, change)` makes it in place. It draws nothing, since it may be redone on a copy.
    """

    def __init__(
        self,
        propose: Callable[[Individual], tuple[float, Any]] | None = None,
        apply: Callable[[Individual, Any], object] | None = None,
    ) -> None:
        for name, function in ("propose", propose), ("apply", apply):
            if function is not None:
                setattr(self, name, function)
            elif getattr(type(self), name) is not getattr(Move, name):
                continue
            if not callable(function):
                raise OptionError(f"A Move needs a function `{name}`: write deapx.Move(propose, apply).")

    def propose(self, individual: Individual) -> tuple[float, Any]:
        raise NotImplementedError

    def apply(self, individual: Individual, change: Any) -> object:
        raise NotImplementedError

    def __call__(self, individual: Individual) -> tuple[Individual]:
        """As DEAP's mutations are called, and as a population uses it."""
        _, change = self.propose(individual)
        if change is not None:
            self.apply(individual, change)
        return (individual,)


def agree(expected: float, evaluated: float, scale: float) -> bool:
    """Whether a value that deltas led to is `evaluate`'s. `scale` is the size of the values on the way."""
    return math.isclose(expected, evaluated, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale if scale < math.inf else 0)

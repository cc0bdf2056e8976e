"""The operators' probabilities."""

import math
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, repeat, starmap
from operator import mul
from typing import Any

from deapx.core.messages import suggestion
from deapx.core.randomness import generator


class OperatorProbabilities:
    """Draws operators, and remembers with what probabilities it has drawn since the generation began."""

    def __init__(self, weights: dict[str, float]) -> None:
        self.names, self._random = tuple(weights), generator().random
        self.steered = False
        self.restore({name: weight / math.fsum(weights.values()) for name, weight in weights.items()})
        self.new_generation()

    def restore(self, probabilities: dict[str, float]) -> None:
        # Plugins see `shown`. If one edits it in place, it no longer equals `_in_force`, and `draw` notices.
        self.shown, self._in_force = probabilities, probabilities.copy()
        self._bounds = list(accumulate(probabilities.values()))

    def new_generation(self) -> None:
        self._draws = 0  # with the probabilities now in force
        self._earlier: list[tuple[int, dict[str, float]]] = []

    def assign(self, weights: Any) -> None:
        """Check and normalise. Raises a ValueError that says what is wrong."""
        if type(weights) is dict and tuple(weights) == self.names:
            values: Any = weights.values()
        elif hasattr(weights, "keys"):
            weights = dict(weights)
            for name in weights.keys() - self._in_force.keys():
                raise ValueError(f"the run has no operator {name!r}. {suggestion(str(name), self.names)}")
            values = [weights.get(name, 0.0) for name in self.names]
        else:
            values = list(weights) if hasattr(weights, "__len__") else []
            if len(values) != len(self.names):
                raise ValueError(f"give a weight for each of {list(self.names)}, as a dict or in that order.")
        try:
            total = math.fsum(values)
        except (TypeError, ValueError, OverflowError):
            total = math.nan
        if not 0 < total < math.inf or min(values) < 0:
            raise ValueError("weights must be finite numbers, none of them negative and not all 0.")
        if self._draws:
            self._earlier.append((self._draws, self._in_force))
        self._draws, self.steered = 0, True
        probabilities = {}
        for name, value in zip(self.names, values):  # noqa: B905  (`strict` would triple the cost, on every birth)
            probabilities[name] = float(value) / total
        self.restore(probabilities)

    @property
    def edited(self) -> bool:
        return self.shown != self._in_force

    def draw(self) -> int | None:
        """The position of an operator, or None if `shown` has been edited and must be assigned first."""
        if self.shown != self._in_force:
            return None
        self._draws += 1
        return bisect(self._bounds, self._random() * self._bounds[-1])

    def draws(self) -> Iterator[int]:
        """Positions without a Python call for each, for a generation in which no plugin can change the chances."""
        uniforms = starmap(self._random, repeat(()))
        return map(bisect, repeat(self._bounds), map(mul, uniforms, repeat(self._bounds[-1])))

    def count_choice(self, name: str) -> None:
        """A plugin has chosen for itself, which is a draw with probability 1."""
        self._earlier.append((1, {name: 1.0}))
        self.steered = True

    def used(self) -> dict[str, float]:
        """The mean over this generation's draws."""
        spells = [*self._earlier, (self._draws, self._in_force)] if self._draws else self._earlier
        if len(spells) < 2:
            return dict.fromkeys(self.names, 0.0) | (spells[0][1] if spells else self._in_force)
        total = sum(draws for draws, _ in spells)
        return {name: sum([draws * chances.get(name, 0) for draws, chances in spells]) / total for name in self.names}

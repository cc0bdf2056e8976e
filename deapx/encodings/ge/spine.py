"""Derivations of at least some depth. One path from the root, the spine, is chosen first to go that deep."""

import functools
import math
from dataclasses import dataclass

from deapx.core.errors import OptionError
from deapx.core.randomness import generator
from deapx.encodings.ge.analysis import references
from deapx.encodings.ge.bnf import Alternative
from deapx.encodings.ge.grammar import Grammar

_MAX_STEPS = 3_000_000


@dataclass(frozen=True)
class Choice:
    """An alternative on the spine."""

    rule: int
    alternative: int


@dataclass(frozen=True)
class Opening:
    """A rule beside the spine or at its end, which any derivation of at most `height` may fill."""

    rule: int
    height: int


class Spines:
    """The ways in which a grammar reaches `depth` or more."""

    def __init__(self, grammar: Grammar, depth: int) -> None:
        self.grammar, analysis = grammar, grammar.analysis
        levels, steps = [{0}], 0
        while len(levels) < depth - 1 and levels[-1]:
            below = [needed for rule in levels[-1] for needs in analysis.shapes[rule] for needed in needs]
            levels.append(set(below))
            steps += 10 + len(below)
            if steps > _MAX_STEPS:
                raise OptionError(f"min_depth={depth} is too deep to plan for with this grammar. Lower it.")
        self._heights: list[dict[int, float]] = [{rule: analysis.heights[rule] for rule in levels.pop()}]
        """For each level from the deepest up, and each rule there: its least height that goes deep enough."""
        for rules in reversed(levels):
            heights = self._heights[-1]
            self._heights.append(
                {rule: min(self._height(option, heights) for option in analysis.shapes[rule]) for rule in rules}
            )
        self.least_depth = self._heights[-1][0] + 1
        """Of the shallowest derivation that is deep enough. It is infinite if there is none."""

    def draw(self, max_depth: int) -> list[Choice | Opening]:
        """A random spine and what hangs from it, in pre-order."""
        before: list[Choice | Opening] = []
        after: list[Opening] = []
        rule, height = 0, max_depth - 1
        for heights in reversed(self._heights[:-1]):
            options = self.grammar.rules[rule].alternatives
            fitting = [at for at, option in enumerate(options) if self._height(option, heights) <= height]
            choice = generator().choice(fitting)
            needs, height = references(options[choice]), height - 1
            place = generator().choice([at for at, needed in enumerate(needs) if heights[needed] <= height])
            before += [Choice(rule, choice), *(Opening(needed, height) for needed in needs[:place])]
            after += [Opening(needed, height) for needed in reversed(needs[place + 1 :])]
            rule = needs[place]
        return [*before, Opening(rule, height), *reversed(after)]

    def _height(self, alternative: Alternative, below: dict[int, float]) -> float:
        """The least height of an alternative when one of its rules carries the spine on."""
        if not (needs := references(alternative)):
            return math.inf
        return 1 + max(min(below[needed] for needed in needs), *(self.grammar.analysis.heights[n] for n in needs))


spines = functools.lru_cache(maxsize=8)(Spines)

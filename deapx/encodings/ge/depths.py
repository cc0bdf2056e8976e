"""The depths of initial derivations: the user's, checked, and defaults that suit the grammar."""

import bisect
import math
from dataclasses import dataclass

from deapx.core.errors import OptionError
from deapx.encodings.ge.grammar import Grammar
from deapx.encodings.ge.spine import spines
from deapx.engine import kernels

_MIN_DEPTH, _MAX_DEPTH = 2, 5
"""The defaults for a grammar of plain expressions, in which depth 3 is enough to use any alternative."""
_PLAIN_DEPTH = 3
_EXPANSIONS, _SAMPLES, _LARGE_SAMPLES = 500, 40, 4


class Default(int):
    """A depth that the user did not choose, which gives way to the grammar and to the user's other depths."""


def chosen(depth: int | None) -> int | None:
    return None if isinstance(depth, Default) else depth


@dataclass(frozen=True)
class Depths:
    """A population is shared over the depth limits from `first` to `last`. No derivation is less deep than `floor`."""

    floor: int
    first: int
    last: int


def initial_depths(grammar: Grammar, min_depth: int | None, max_depth: int | None, limit: int, ramped: bool) -> Depths:
    """A method that is not `ramped` has no use for default depths."""
    least, most = chosen(min_depth), chosen(max_depth)
    ceiling = most or limit
    floor = max(least or (min_depth if ramped else None) or 0, grammar.min_depth)
    needed = spines(grammar, floor).least_depth if floor > grammar.min_depth else floor
    if needed > ceiling:
        if least is not None:
            raise _unreachable(grammar, least, needed, "max_depth" if most else "depth_limit", ceiling)
        floor = needed = grammar.min_depth
    if not ramped:
        return Depths(floor, ceiling, ceiling)
    last = min(max(greatest_depth(grammar, max_depth), int(needed)), limit)
    start = least or (min_depth or _MIN_DEPTH) + (0 if most else _extra_depth(grammar))
    return Depths(int(floor), min(int(max(start, needed)), last), last)


def greatest_depth(grammar: Grammar, max_depth: int | None) -> int:
    """The user's depth, or the default raised for a deep grammar.

    Full derivations grow exponentially, so it is not raised to where more than a tenth of them are large.
    """
    if most := chosen(max_depth):
        return int(most)
    plain = int(max_depth or _MAX_DEPTH)
    least = max(plain, grammar.min_depth)
    greater = range(least + 1, min(plain + _extra_depth(grammar), grammar.depth_limit) + 1)
    return least + bisect.bisect_left(greater, True, key=lambda depth: _too_large(grammar, depth))


def _extra_depth(grammar: Grammar) -> int:
    """How much deeper than plain expressions the grammar must go to use every alternative."""
    return max(grammar.analysis.covering_depth() - _PLAIN_DEPTH, 0)


def _too_large(grammar: Grammar, depth: int) -> bool:
    """The seeds are fixed, so the answer depends on the grammar alone."""
    growth, room = kernels.growth, _EXPANSIONS + 2 * grammar.analysis.sizes[0]
    samples = (
        growth.grow(grammar.table, 0, growth.FULL, depth - 1, 0, False, 2**32, 0.0, seed, room)
        for seed in range(_SAMPLES)
    )
    return sum(not fits for _, fits in samples) > _LARGE_SAMPLES


def _unreachable(grammar: Grammar, least: int, needed: float, name: str, ceiling: int) -> OptionError:
    if math.isinf(needed):
        why = f"the deepest derivation of the grammar has depth {grammar.analysis.greatest_heights[0] + 1}"
        return OptionError(f"min_depth={least} cannot work: {why}. Lower it, or leave it out.")
    why = f"the next depth that the grammar can make is {needed}"
    return OptionError(f"min_depth={least} cannot work with {name}={ceiling}: {why}. Change one of them.")

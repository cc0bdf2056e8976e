"""The shape of a program: where subtrees end and how high they are."""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BYTES, INT, helper, kernel
from deapx.engine.kernels.words import arity_of


@helper
def _extent(words: Any, start: int) -> tuple[int, int]:
    """The end and the height of the subtree at `start`."""
    if not 0 <= start < len(words):
        raise ValueError("no such node")
    # The level of each node that is still to come. A whole subtree has no more of them than there are words left.
    levels = np.empty(len(words) - start, np.int64)
    levels[0], waiting, end, height = 0, 1, start, 0
    while waiting:
        waiting -= 1
        level, arity = levels[waiting], arity_of(words[end])
        end += 1
        if waiting + arity > len(words) - end:
            raise ValueError("malformed program")
        for _ in range(arity):
            levels[waiting] = level + 1
            waiting += 1
        height = max(height, level)
    return end, height


@kernel(BYTES, INT, BYTES, INT)
def graft(code: bytes, at: int, donor: bytes, start: int) -> tuple[int, int, int]:
    """For the donor's subtree at `start` put in at `at`: where each subtree ends, and the deepest level reached."""
    words = np.frombuffer(code, np.int64)
    end, _ = _extent(words, at)
    donor_end, level = _extent(np.frombuffer(donor, np.int64), start)
    # Walking back, a node is an ancestor if it has more operands than there are whole subtrees between it and `at`.
    between = 0
    for position in range(at - 1, -1, -1):
        between += 1 - arity_of(words[position])
        level += between <= 0
        between = max(between, 0)
    return end, donor_end, level


@kernel(BYTES)
def is_whole(code: bytes) -> bool:
    """Whether the words make exactly one tree."""
    waiting = 1
    for word in np.frombuffer(code, np.int64):
        if not waiting:
            return False
        waiting += arity_of(word) - 1
    return not waiting

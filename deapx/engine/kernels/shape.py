"""The shape of a program: where subtrees end and how high they are."""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BYTES, INT, INTS, inlined, kernel
from deapx.engine.kernels.words import arity_of


@inlined
def _end(words: Any, start: int) -> int:
    waiting, end = 1, start
    while waiting:
        if not 0 <= end < len(words):
            raise ValueError("malformed program")
        waiting += arity_of(words[end]) - 1
        end += 1
    return end


@kernel(BYTES, INT, BYTES, INT, INT)
def graft(code: bytes, at: int, donor: bytes, start: int, max_height: int) -> tuple[int, int, bool]:
    """For the donor's subtree at `start` put in at `at`: where each subtree ends, and whether it is low enough."""
    words, grafted = np.frombuffer(code, np.int64), np.frombuffer(donor, np.int64)
    end, donor_end = _end(words, at), _end(grafted, start)
    # Walking back, a node is an ancestor if it has more operands than there are whole subtrees between it and `at`.
    level = between = 0
    for position in range(at - 1, -1, -1):
        between += 1 - arity_of(words[position])
        level += between <= 0
        between = max(between, 0)
    if level + donor_end - start - 1 <= max_height:  # even a chain would fit
        return end, donor_end, True
    levels, waiting = np.empty(donor_end - start, np.int64), 1  # of the nodes that are still to come
    levels[0] = level
    for position in range(start, donor_end):
        waiting -= 1
        level = levels[waiting]
        if level > max_height:
            return end, donor_end, False
        for _ in range(arity_of(grafted[position])):
            levels[waiting] = level + 1
            waiting += 1
    return end, donor_end, True


@kernel(BYTES)
def is_whole(code: bytes) -> bool:
    """Whether the words make exactly one tree."""
    waiting = 1
    for word in np.frombuffer(code, np.int64):
        if not waiting:
            return False
        waiting += arity_of(word) - 1
    return not waiting


@kernel(BYTES, INTS)
def find_ends(code: bytes, ends: Any) -> None:
    """Where each node's subtree ends."""
    words = np.frombuffer(code, np.int64)
    for node in range(min(len(words), len(ends)) - 1, -1, -1):
        ends[node] = node + 1
        for _ in range(arity_of(words[node])):
            if ends[node] >= min(len(words), len(ends)):
                raise ValueError("malformed program")
            ends[node] = ends[ends[node]]

"""The artificial ant.

A program is first threaded into a state machine: each action learns which action follows it with food ahead, and which
without. So the walk needs no stack, and spends nothing on sequences or on the tests in between.
"""

from typing import Any

import numpy as np
from numba import types

from deapx.engine.code import Op
from deapx.engine.kernels.compiler import BYTES, INT, INTS, kernel
from deapx.engine.kernels.words import arity_of, opcode_of
from deapx.engine.layout import IF_FOOD, MOVE, RIGHT, SEQUENCE

_FOREIGN = int(Op.FOREIGN)
# A node's row: where it ends, its role, the first action that it leads to, and the one after it. Those two come in
# pairs, without food ahead and with it.
END, ROLE, FIRST, NEXT = 0, 1, 2, 4


@kernel(BYTES, INTS, types.uint32[::1], types.uint8[::1], INT)
def pellets_eaten(code: bytes, roles: Any, ahead: Any, food: Any, steps: int) -> int:
    """`roles` says what each foreign opcode does; a program with any other node gives -1.

    The ant's state is 4 × cell + heading, with headings clockwise, and `ahead[state]` is that after a move.
    """
    words = np.frombuffer(code, np.int64)
    nodes = np.empty((len(words) + 1, 6), np.int64)
    nodes[len(words), END] = len(words)
    for node in range(len(words) - 1, -1, -1):
        index = opcode_of(words[node]) - _FOREIGN
        if not 0 <= index < len(roles) or roles[index] < 0:
            return -1
        end = node + 1
        for _ in range(arity_of(words[node])):
            if end == len(words):
                return -1
            end = nodes[end, END]
        nodes[node, END], nodes[node, ROLE] = end, roles[index]
        for fed in range(2):
            branch = nodes[node + 1, END] if roles[index] == IF_FOOD and not fed else node + 1
            nodes[node, FIRST + fed] = nodes[branch, FIRST + fed] if roles[index] >= IF_FOOD else node
    if nodes[0, END] != len(words) or not len(words):
        return -1
    nodes[0, NEXT], nodes[0, NEXT + 1] = nodes[0, FIRST], nodes[0, FIRST + 1]
    for node in range(len(words)):
        child = node + 1
        while child < nodes[node, END]:
            sibling = nodes[child, END]
            goes_on = (nodes[node, ROLE] == SEQUENCE) & (sibling < nodes[node, END])
            source, column = (sibling, FIRST) if goes_on else (node, NEXT)
            nodes[child, NEXT], nodes[child, NEXT + 1] = nodes[source, column], nodes[source, column + 1]
            child = sibling
    left = np.empty(len(food), np.uint8)
    for cell in range(np.uint64(len(food))):
        left[cell] = food[cell]
    # Unsigned indices spare Numba the test for negative ones.
    at, state, eaten = np.uint64(0), 0, 0
    for _ in range(steps):
        moved: Any = np.int64(ahead[np.uint64(state)])
        if left[np.uint64(moved >> 2)]:
            at = np.uint64(nodes[at, NEXT + 1])
            if nodes[at, ROLE] == MOVE:
                left[np.uint64(moved >> 2)], eaten = 0, eaten + 1
        else:
            at = np.uint64(nodes[at, NEXT])
        turned = state & ~3 | (state + (1 if nodes[at, ROLE] == RIGHT else 3)) & 3
        state = moved if nodes[at, ROLE] == MOVE else turned
    return eaten

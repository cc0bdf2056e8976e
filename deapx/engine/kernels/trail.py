"""The artificial ant.

A program is first threaded into a state machine: every node learns which action or test runs after it, so the walk
needs no stack and spends nothing on sequences.
"""

from typing import Any

import numpy as np

from deapx.engine.code import Op
from deapx.engine.kernels.compiler import BYTES, INT, INT_TABLE, INTS, kernel
from deapx.engine.kernels.words import arity_of, opcode_of
from deapx.engine.layout import IF_FOOD, LEFT, MOVE, RIGHT, SEQUENCE

_FOREIGN = int(Op.FOREIGN)
END, ENTRY, ROLE, NEXT, OTHERWISE = range(5)


@kernel(BYTES, INTS, INT_TABLE, INTS, INT)
def pellets_eaten(code: bytes, roles: Any, ahead: Any, food: Any, steps: int) -> int:
    """`roles` says what each foreign opcode does; a program with any other node gives -1.

    The ant's state is 4 × cell + heading, and `ahead[state, role]` the state after an action.
    """
    words = np.frombuffer(code, np.int64)
    nodes = np.empty((len(words) + 1, 5), np.int64)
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
        nodes[node, ENTRY] = nodes[node + 1, ENTRY] if roles[index] == SEQUENCE else node
    if nodes[0, END] != len(words) or not len(words):
        return -1
    nodes[0, NEXT] = nodes[0, ENTRY]
    for node in range(len(words)):
        after, child = nodes[node, NEXT], node + 1
        while child < nodes[node, END]:
            sibling = nodes[child, END]
            goes_on = nodes[node, ROLE] == SEQUENCE and sibling < nodes[node, END]
            nodes[child, NEXT] = nodes[sibling, ENTRY] if goes_on else after
            child = sibling
        if nodes[node, ROLE] == IF_FOOD:
            nodes[node, NEXT], nodes[node, OTHERWISE] = nodes[node + 1, ENTRY], nodes[nodes[node + 1, END], ENTRY]
    left = np.empty(len(food), np.uint8)
    for cell in range(len(food)):
        left[cell] = food[cell]
    # Unsigned indices spare Numba the test for negative ones.
    at, state, eaten = np.uint64(nodes[0, ENTRY]), np.uint64(0), 0
    while steps:
        role = nodes[at, ROLE]
        if role == IF_FOOD:
            at = np.uint64(nodes[at, NEXT] if left[np.uint64(ahead[state, MOVE] >> 2)] else nodes[at, OTHERWISE])
        else:
            state, at = np.uint64(ahead[state, np.uint64(role)]), np.uint64(nodes[at, NEXT])
            if role != LEFT and role != RIGHT:
                eaten += left[state >> np.uint64(2)]
                left[state >> np.uint64(2)] = 0
            steps -= 1
    return eaten

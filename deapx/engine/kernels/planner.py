"""Turns a batch of programs into one list of steps, in which a subtree that they share is computed once.

Values live in one buffer. Those that depend on no column come first and take one vector each. The others take a slot
of BLOCK rows, which is handed on after its last use; the slot freed last is the first to be used again, as it is the
likeliest to be in the cache.
"""

from typing import Any

import numpy as np

from deapx.engine.code import MAX_INDEX, Op
from deapx.engine.kernels.compiler import helper
from deapx.engine.kernels.words import arity_of, opcode_of
from deapx.engine.layout import BLOCK, LANES

# A step is a row: what to do, where to, and with which three operands. COLUMN's operand is a column number and
# CONSTANT's a position in the code. FINISH hands an operand over as the output of the program numbered TARGET.
ACTION, TARGET, A, B, C = range(5)
FINISH = -1
# A node is a row too, with its operands in the same columns, as numbers of nodes. Node 0 stands for "none".
WORD, VARIES, LAST_USE, PROGRAM, ADDRESS = 0, 1, 5, 6, 7
_CONSTANT, _COLUMN, _PARAMETER, _FOREIGN = int(Op.CONSTANT), int(Op.COLUMN), int(Op.PARAMETER), int(Op.FOREIGN)


@helper
def distinct_nodes(words: Any, columns: int, roots: Any) -> tuple[Any, int]:
    """The distinct subtrees, operands first, and their number, or 0 if one is not for the kernels.

    Fills `roots` with each program's node.
    """
    nodes = np.empty((len(words) + 1, 8), np.int64)
    stack = np.empty(len(words) + 3, np.int64)
    shift = 60
    while 1 << (64 - shift) < 2 * len(words):
        shift -= 1
    table = np.empty(1 << (64 - shift), np.int32)
    for place in range(len(table)):
        table[place] = 0
    nodes[0, VARIES] = nodes[0, ADDRESS] = stack[0] = stack[1] = stack[2] = 0
    count, top = 1, 3
    for position in range(len(words) - 1, -1, -1):
        word = words[position]
        arity = arity_of(word)
        if arity > 3:
            return nodes, 0
        if arity > top - 3:
            raise ValueError("malformed program")
        a, b, c = stack[top - 1] * (arity > 0), stack[top - 2] * (arity > 1), stack[top - 3] * (arity > 2)
        key = word + (word >> 29) + a * 0x1F123BB5159A55E5 + b * 0x2545F4914F6CDD1D + c * 0x3C6EF372FE94F82B
        place = key * 0x5851F42D4C957F2D >> shift & (len(table) - 1)
        node = np.int64(table[place])
        while node and (nodes[node, WORD] ^ word) | (nodes[node, A] ^ a) | (nodes[node, B] ^ b) | (nodes[node, C] ^ c):
            place = (place + 1) & (len(table) - 1)
            node = np.int64(table[place])
        if not node:
            opcode = opcode_of(word)
            if opcode >= _FOREIGN or opcode == _PARAMETER:
                return nodes, 0
            if opcode == _COLUMN and word & MAX_INDEX >= columns:
                raise ValueError("the program reads a column that the table does not have")
            table[place] = node = np.int64(count)
            count += 1
            nodes[node, WORD], nodes[node, A], nodes[node, B], nodes[node, C] = word, a, b, c
            nodes[node, VARIES] = (opcode == _COLUMN) | nodes[a, VARIES] | nodes[b, VARIES] | nodes[c, VARIES]
            nodes[a, LAST_USE] = nodes[b, LAST_USE] = nodes[c, LAST_USE] = nodes[node, LAST_USE] = node
            nodes[node, PROGRAM], nodes[node, ADDRESS] = -1, position
        top -= arity
        stack[top] = node
        top += 1
    if top - 3 != len(roots):
        raise ValueError("malformed program")
    for program in range(len(roots)):
        roots[program] = stack[top - 1 - program]
        nodes[roots[program], PROGRAM] = program
    return nodes, count


@helper
def plan(words: Any, columns: int, twins: Any) -> tuple[Any, int, int, int]:
    """The steps, how many of them run only once, how many there are in all, and the buffer's length.

    Equal programs are finished once: `twins` gets, for each program, the number under which it is.
    """
    nodes, count = distinct_nodes(words, columns, twins)
    uniform = 0
    for node in range(1, count):
        uniform += 1 - nodes[node, VARIES]
    steps = np.empty((count + len(twins), 5), np.int64)
    free = np.empty(count, np.int64)
    once, length, freed, end = 0, uniform, 0, uniform * LANES
    for node in range(1, count):
        opcode = opcode_of(nodes[node, WORD])
        step = length if nodes[node, VARIES] else once
        for operand in range(A, C + 1):
            source = nodes[node, operand]
            steps[step, operand] = nodes[source, ADDRESS]
            if nodes[source, VARIES] and nodes[source, LAST_USE] == node:
                nodes[source, LAST_USE] = 0
                free[freed] = nodes[source, ADDRESS]
                freed += 1
        if opcode == _COLUMN:
            steps[step, A] = nodes[node, WORD] & MAX_INDEX
        elif opcode == _CONSTANT:
            steps[step, A] = nodes[node, ADDRESS]
        if not nodes[node, VARIES]:
            address = once * LANES
            once += 1
        else:
            if not freed:
                free[0], freed, end = end, 1, end + BLOCK
            address = free[freed - 1]
            freed -= nodes[node, LAST_USE] != node  # an output that nothing else reads leaves its slot free
            length += 1
        steps[step, ACTION], steps[step, TARGET], nodes[node, ADDRESS] = opcode, address, address
        if nodes[node, PROGRAM] >= 0:
            steps[length, ACTION], steps[length, TARGET] = FINISH, nodes[node, PROGRAM]
            steps[length, A] = steps[length, B] = steps[length, C] = address
            length += 1
    for program in range(len(twins) if count else 0):
        twins[program] = nodes[twins[program], PROGRAM]
    return steps, once, length, end

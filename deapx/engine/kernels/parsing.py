"""Expression text to a program, by operator precedence. `deapx.engine.expression` is the front.

Names are looked up in an open-addressed hash table of rows (word, start, length), the last two pointing into the
names' joined spellings. Nodes are collected in postfix order as rows (word, size of subtree), then put in prefix order.
"""

from typing import Any

import numpy as np

from deapx.engine.code import MAX_INDEX, WORD, Op, symbol_bits
from deapx.engine.kernels.compiler import BYTES, INT, INT_TABLE, inlined, kernel
from deapx.engine.kernels.words import arity_of, as_bytes

DONE, LONG_NUMBERS, NO_ROOM, TOO_DEEP, NO_OPERAND, NO_OPERATOR, UNKNOWN_NAME = range(7)
WRONG_COUNT, NOT_CALLED, BAD_INDEX, NO_COLUMN, UNCLOSED, UNOPENED = range(7, 13)


COLUMN, PARAMETER = symbol_bits(Op.COLUMN), symbol_bits(Op.PARAMETER)
NEG, NOT, AND = symbol_bits(Op.NEG, 1), symbol_bits(Op.NOT, 1), symbol_bits(Op.AND, 2)
# Stands for a number that only Python reads exactly: its index is its place in the text, and SIGN may be set.
LONG_NUMBER = symbol_bits(Op.CONSTANT)
SIGN, INFINITY = -(2**63), 0x7FF << 52
GROUP, CALL, COMPARISON, UNARY, POWER = -1, 0, 1, 7, 8
OPEN, CLOSE, COMMA, DOT, PLUS, MINUS, TILDE, STAR, EQUALS, COLON, OPEN_SQUARE, CLOSE_SQUARE = b"(),.+-~*=:[]"
ZERO, NINE, LETTER_C, LETTER_E, LETTER_N, LETTER_P, LETTER_X, LOWER_CASE, BACKTICK = b"09cenpx `"
# Powers of ten and whole numbers up to these are exact, so one product or quotient rounds correctly.
TENS, EXACT = np.array([float(10**power) for power in range(23)]), 2**53

IN_NAME = np.array([byte > 127 or chr(byte).isalnum() or chr(byte) in "_`" for byte in range(256)])
# (word, precedence) by an operator's first byte, plus 256 if it has two.
BINARY = np.zeros((512, 2), np.int64)
for _precedence, _level in enumerate(
    [
        {"<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE, "==": Op.EQ, "!=": Op.NE},
        {"|": Op.OR},
        {"^": Op.XOR},
        {"&": Op.AND},
        {"+": Op.ADD, "-": Op.SUB},
        {"*": Op.MUL, "/": Op.TRUEDIV},
        {},
        {"**": Op.POW},
    ],
    COMPARISON,
):
    for _sign, _opcode in _level.items():
        BINARY[ord(_sign[0]) + 256 * (len(_sign) - 1)] = symbol_bits(_opcode, 2), _precedence


@inlined
def _hash(text: bytes, start: int, end: int) -> int:
    value = 0
    for at in range(start, end):
        value = (value * 1021 + text[at]) & 0xFFFFFFF
    return value * 40503 >> 8


def name_table(words: dict[bytes, int]) -> tuple[Any, bytes]:
    """The hash table and the joined spellings."""
    table, start = np.zeros((4 << len(words).bit_length(), 3), np.int64), 0
    for name, word in words.items():
        row = _hash.py_func(name, 0, len(name)) % len(table)  # type: ignore[attr-defined]
        while table[row, 2]:
            row = (row + 1) % len(table)
        table[row] = word, start, len(name)
        start += len(name)
    return table, b"".join(words)


@inlined
def _look_up(text: bytes, start: int, end: int, table: Any, spellings: bytes) -> int:
    """The name's row, or -1."""
    mask = len(table) - 1
    row = _hash(text, start, end) & mask
    while table[row, 2]:
        if table[row, 2] == end - start:
            at = start
            while at < end and text[at] == spellings[table[row, 1] + at - start]:
                at += 1
            if at == end:
                return row
        row = (row + 1) & mask
    return -1


@inlined
def _peek(text: bytes, at: int) -> int:
    """The byte at a place, and 0 past the end. Text is read through this alone, which keeps every read in bounds."""
    return np.int64(text[np.uint64(at)]) if at < len(text) else 0  # type: ignore[return-value]


@inlined
def _skip(text: bytes, at: int) -> int:
    while _peek(text, at) == 32 or 9 <= _peek(text, at) <= 13:
        at += 1
    return at


@inlined
def _digits(text: bytes, at: int, value: int) -> tuple[int, int]:
    """Append digits to `value`, which stops growing at EXACT. Also gives the place after them."""
    while ZERO <= _peek(text, at) <= NINE:
        value = min(value * 10 + _peek(text, at) - ZERO, EXACT)
        at += 1
    return value, at


@inlined
def _number(text: bytes, start: int) -> tuple[Any, int]:
    """The word of the number that starts here, and the place after it."""
    whole, at = _digits(text, start, 0)
    power = 0
    if _peek(text, at) == DOT:
        whole, end = _digits(text, at + 1, whole)
        power, at = at + 1 - end, end
    if _peek(text, at) | LOWER_CASE == LETTER_E:
        sign = _peek(text, at + 1)
        first = at + 1 + (sign == PLUS) + (sign == MINUS)
        exponent, end = _digits(text, first, 0)
        if end > first:
            power, at = power + (-exponent if sign == MINUS else exponent), end
    if whole == EXACT or abs(power) >= len(TENS):
        return LONG_NUMBER | start, at
    return np.float64(whole * TENS[power] if power >= 0 else whole / TENS[-power]).view(np.int64), at


@inlined
def _subscript(text: bytes, at: int, of_columns: bool) -> tuple[int, int]:
    """The index in `[3]` or `[:, 3]`, or -1, and the place after it."""
    at = _skip(text, at + 1)
    if of_columns and _peek(text, at) == COLON:
        at = _skip(text, at + 1)
        if _peek(text, at) != COMMA:
            return -1, at
        at = _skip(text, at + 1)
    index, end = _digits(text, at, 0)
    close = _skip(text, end)
    return (index if end > at and _peek(text, close) == CLOSE_SQUARE else -1), close + 1


@inlined
def _name(text: bytes, start: int, table: Any, spellings: bytes, columns: int) -> tuple[int, int, int]:
    """A fault or DONE, the word of the name that starts here, and the place after it and any subscript."""
    if _peek(text, start) == LETTER_N and _peek(text, start + 1) == LETTER_P and _peek(text, start + 2) == DOT:
        start += 3
    end, quoted = start, False
    while IN_NAME[_peek(text, end)] or (quoted and end < len(text)):
        quoted ^= _peek(text, end) == BACKTICK
        end += 1
    letter, after = _peek(text, start), _skip(text, end)
    if end == start + 1 and _peek(text, after) == OPEN_SQUARE and (letter == LETTER_X) | (letter == LETTER_C):
        index, end = _subscript(text, after, letter == LETTER_X)
        if index < 0 or index > MAX_INDEX:
            return BAD_INDEX, 0, end
        if letter == LETTER_C:
            return DONE, PARAMETER | index, end
    else:
        row = _look_up(text, start, end, table, spellings)
        if row >= 0:
            return DONE, table[row, 0], end
        index, after = _digits(text, start + 1, 0)
        if letter != LETTER_X or after != end or end == start + 1:
            return UNKNOWN_NAME, 0, end
    return (DONE if index < columns else NO_COLUMN), COLUMN | index, end


@inlined
def _emit(nodes: Any, count: int, word: int) -> int:
    """Put a node over the latest subtrees and give the new count. Past the room it only counts."""
    if count >= len(nodes):
        return count + 1
    if word == NEG + 1:  # a minus sign, as opposed to a call of neg
        word, operand = NEG, nodes[count - 1, 0]
        if (operand & ~SIGN) <= INFINITY or (operand & ~SIGN & ~MAX_INDEX) == LONG_NUMBER:
            nodes[count - 1, 0] ^= SIGN
            return count
    first = count
    for _ in range(arity_of(word)):
        first -= nodes[first - 1, 1]
    nodes[count, 0], nodes[count, 1] = word, count + 1 - first
    return count + 1


@inlined
def _push(stack: Any, top: int, word: int, precedence: int, place: int) -> int:
    stack[top + 1, 0], stack[top + 1, 1], stack[top + 1, 2], stack[top + 1, 3] = word, precedence, place, 1
    return top + 1


@inlined
def _postfix(text: bytes, table: Any, spellings: bytes, columns: int, nodes: Any, stack: Any) -> tuple[int, int, int]:
    """A fault, its place and a detail; or DONE, 0 and the count of nodes.

    `stack` has rows (word, precedence, place, arguments so far) for open brackets and waiting operators.
    """
    at, count, wants_operand = 0, 0, True
    top = _push(stack, -1, 0, GROUP, 0)
    while True:
        start = at = _skip(text, at)
        byte, following = _peek(text, at), _peek(text, at + 1)
        if count > len(nodes):
            return NO_ROOM, at, 0
        if top + 2 >= len(stack):
            return TOO_DEEP, at, 0
        if wants_operand:
            if ZERO <= byte <= NINE or (byte == DOT and ZERO <= following <= NINE):
                word, at = _number(text, at)
            elif IN_NAME[byte]:
                fault, word, end = _name(text, at, table, spellings, columns)
                if fault:
                    return fault, start, end
                at = _skip(text, end)
                if _peek(text, at) == OPEN:
                    at = _skip(text, at + 1)
                    if (_peek(text, at) == CLOSE) != (arity_of(word) == 0):
                        return WRONG_COUNT, start, arity_of(word)
                    if arity_of(word):
                        top = _push(stack, top, word, CALL, start)
                        continue
                    at += 1
                elif arity_of(word):
                    return NOT_CALLED, start, arity_of(word)
            else:
                if byte == OPEN:
                    top = _push(stack, top, 0, GROUP, at)
                elif (byte == MINUS) | (byte == TILDE):
                    top = _push(stack, top, NEG + 1 if byte == MINUS else NOT, UNARY, at)
                elif byte != PLUS:
                    return NO_OPERAND, at, 0
                at += 1
                continue
            count, wants_operand = _emit(nodes, count, word), False
            continue

        double = following == (STAR if byte == STAR else EQUALS) and BINARY[byte + 256, 1] > 0
        word, precedence = BINARY[byte + 256 * double, 0], BINARY[byte + 256 * double, 1]
        at += 1 + double
        # Powers group to the right, and a comparison waits to see whether it is part of a chain.
        while stack[top, 1] >= precedence + (precedence <= COMPARISON) + (precedence == POWER):
            count = _emit(nodes, count, stack[top, 0])
            top -= 1
        if count > len(nodes):
            return NO_ROOM, start, 0
        if precedence:
            if precedence == COMPARISON and stack[top, 1] == COMPARISON:  # a < b < c is (a < b) & (b < c)
                size = nodes[count - 1, 1]
                count = _emit(nodes, count, stack[top, 0])
                if count + size > len(nodes):
                    return NO_ROOM, start, 0
                for copy in range(count, count + size):
                    nodes[copy, 0], nodes[copy, 1] = nodes[copy - size - 1, 0], nodes[copy - size - 1, 1]
                count += size
                stack[top, 0] = AND
            top, wants_operand = _push(stack, top, word, precedence, start), True
        elif start >= len(text):
            return (UNCLOSED, stack[top, 2], 0) if top else (DONE, 0, count)
        elif (byte == COMMA) | (byte == CLOSE) and stack[top, 1] == CALL:
            if (stack[top, 3] == arity_of(stack[top, 0])) != (byte == CLOSE):
                return WRONG_COUNT, stack[top, 2], arity_of(stack[top, 0])
            stack[top, 3] += 1
            wants_operand = byte == COMMA
            if byte == CLOSE:
                count = _emit(nodes, count, stack[top, 0])
                top -= 1
        elif byte == CLOSE and top:
            top -= 1
        else:
            return (UNOPENED if byte == CLOSE else NO_OPERATOR), start, 0


@kernel(BYTES, INT_TABLE, BYTES, INT, INT, INT)
def parse(
    text: bytes, table: Any, spellings: bytes, columns: int, room: int, nesting: int
) -> tuple[Any, int, int, int]:
    """The program, of at most `room` nodes; then DONE, LONG_NUMBERS or a fault; then the fault's place and detail."""
    nodes = np.empty((room, 2), np.int64)
    stack = np.empty((min(len(text), nesting) + 3, 4), np.int64)
    status, place, detail = _postfix(text, table, spellings, columns, nodes, stack)
    count = detail if status == DONE else 0
    program = np.empty(count, np.int64)
    # Going backwards meets a parent before its children, and the last child first. Each subtree ends where the one
    # to its right starts, so a node needs only its depth: the number of ancestors, whose first nodes form a stack.
    depth = 0
    for node in range(count - 1, -1, -1):
        word, first = nodes[node, 0], node + 1 - nodes[node, 1]
        while depth and nodes[count - depth, 1] > node:
            depth -= 1
        program[first + depth] = word
        depth += 1
        nodes[count - depth, 1] = first  # the stack grows down through rows already read
        if word & ~SIGN & ~MAX_INDEX == LONG_NUMBER:
            status = LONG_NUMBERS
    return as_bytes(program, count * WORD), status, place, detail

"""The engine's program format.

A program is `bytes`: one 64-bit word a node, in prefix order, so that a subtree is a slice and programs can be joined
end to end. A constant is its own float64. Any other node is a NaN that carries, from the top, a 16-bit tag, its arity
(8 bits), its opcode (16 bits) and an index (24 bits). The format lives in memory only and is never stored.
"""

import math
import struct
from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple, TypeVar

WORD = 8
TAG = 0x7FF9
TAG_SHIFT, ARITY_SHIFT, OPCODE_SHIFT = 48, 40, 24
MAX_ARITY, MAX_OPCODE, MAX_INDEX = 2**8 - 1, 2**16 - 1, 2**24 - 1
MAX_NODES = 1_000_000


class Op(IntEnum):
    """What a node does. A language numbers the primitives that the kernels do not know from `FOREIGN` upwards."""

    CONSTANT = 0
    COLUMN = auto()
    PARAMETER = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    PDIV = auto()
    TRUEDIV = auto()
    AQ = auto()
    POW = auto()
    MIN = auto()
    MAX = auto()
    NEG = auto()
    ABS = auto()
    SQUARE = auto()
    SQRT = auto()
    PSQRT = auto()
    EXP = auto()
    LOG = auto()
    PLOG = auto()
    RLOG = auto()
    SIN = auto()
    COS = auto()
    TANH = auto()
    TAN = auto()
    ASIN = auto()
    ACOS = auto()
    ATAN = auto()
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    EQ = auto()
    NE = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    NAND = auto()
    NOR = auto()
    NOT = auto()
    WHERE = auto()
    FOREIGN = auto()


class Node(NamedTuple):
    """A word, unpacked. `value` is a constant's value, or the index of a column or of a fitted parameter."""

    opcode: int
    arity: int
    value: float


_pack_float = struct.Struct("=d").pack
_pack_int = struct.Struct("=q").pack


def symbol_bits(opcode: int, arity: int = 0, index: int = 0) -> int:
    return TAG << TAG_SHIFT | arity << ARITY_SHIFT | opcode << OPCODE_SHIFT | index


def symbol(opcode: int, arity: int = 0, index: int = 0) -> bytes:
    """The word of a function, a column or a parameter."""
    return _pack_int(symbol_bits(opcode, arity, index))


def constant(value: float) -> bytes:
    """The word of a number. Every NaN becomes the plain one, which cannot be mistaken for a symbol."""
    return _pack_float(value if value == value else math.nan)


def nodes(program: bytes) -> list[Node]:
    """A program's nodes, in prefix order."""
    view = memoryview(program)
    return [
        Node(word >> OPCODE_SHIFT & MAX_OPCODE, word >> ARITY_SHIFT & MAX_ARITY, word & MAX_INDEX)
        if word >> TAG_SHIFT == TAG
        else Node(Op.CONSTANT, 0, value)
        for word, value in zip(view.cast("q"), view.cast("d"), strict=True)
    ]


_PARAMETER_MARK = symbol(Op.PARAMETER)[3:]  # a word without its index


def has_parameters(program: bytes) -> bool:
    """Whether the program has constants that are still to be fitted."""
    return _PARAMETER_MARK in program and any(node.opcode == Op.PARAMETER for node in nodes(program))


T = TypeVar("T")


def fold(program: bytes, leaf: Callable[[Node], T], apply: Callable[..., T]) -> T:
    """Build something from the leaves up. `apply` takes an opcode and its operands."""
    stack: list[T] = []
    for node in reversed(nodes(program)):
        stack.append(apply(node.opcode, *[stack.pop() for _ in range(node.arity)]) if node.arity else leaf(node))
    return stack[0]

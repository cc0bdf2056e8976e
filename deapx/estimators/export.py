"""A program as text, as NumPy code, as SymPy and as LaTeX, and its value. Each walks the nodes in the same order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deapx.engine.code import Op, fold
from deapx.engine.formula import (
    ARITHMETIC,
    ATOM,
    POWER,
    PRODUCT,
    SIGN,
    SUM,
    Form,
    write_formula,
)
from deapx.engine.primitives import BY_OPCODE

_INFIX: dict[int, Form] = {
    **ARITHMETIC,
    Op.MUL: Form("{}*{}", PRODUCT, (PRODUCT, POWER)),
    Op.TRUEDIV: Form("{}/{}", PRODUCT, (PRODUCT, POWER)),
    Op.NEG: Form("-{}", SIGN, (POWER,)),
    Op.SQUARE: Form("{}**2", POWER, (ATOM,)),
    Op.POW: Form("{}**{}", POWER, (ATOM, ATOM)),
}
_SMOOTH = (Op.ABS, Op.SQRT, Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH, Op.MIN, Op.MAX, Op.WHERE)
_TESTS = (Op.LT, Op.LE, Op.GT, Op.GE, Op.EQ, Op.NE, Op.AND, Op.OR, Op.XOR, Op.NOT)
FUNCTIONS: dict[int, str] = {opcode: BY_OPCODE[opcode].function.__name__ for opcode in (*_SMOOTH, *_TESTS)}
FUNCTIONS[Op.ABS] = "abs"
_NUMPY = _INFIX | {  # NumPy's tests give Booleans, which do not add up as numbers do
    test: Form(f"1.0*np.{FUNCTIONS[test]}({', '.join(['{}'] * arity)})", PRODUCT, (SUM,) * arity)
    for test in _TESTS
    for arity in [BY_OPCODE[test].arity]
}
OPCODES = frozenset({*_INFIX, *FUNCTIONS})
"""All that a model may hold. None hides a special case."""


def evaluate(program: bytes, columns: Mapping[int, Any]) -> Any:
    """The value, by the same NumPy calls that the exported code makes."""

    def apply(opcode: int, *operands: Any) -> Any:
        result = operands[0] ** operands[1] if opcode == Op.POW else BY_OPCODE[opcode].function(*operands)
        return 1.0 * result if opcode in _TESTS else result

    with np.errstate(all="ignore"):
        return fold(program, np.float64, columns.__getitem__, apply)


def infix(program: bytes, names: Sequence[str] | Mapping[int, str], numpy: bool = False) -> str:
    """Python's notation, with every digit and in the program's order of operations."""

    def name(opcode: int, column: float) -> str:
        return names[int(column)] if opcode == Op.COLUMN else "np." * numpy + FUNCTIONS[opcode]

    return write_formula(program, name, _NUMPY if numpy else _INFIX, lambda value: repr(value).removesuffix(".0"))


def to_sympy(program: bytes, columns: Sequence[Any]) -> Any:
    """A SymPy expression, in which column i is `columns[i]`."""
    import sympy

    def number(value: float) -> Any:
        return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e6 else sympy.Float(repr(value))

    def power(base: Any, exponent: Any) -> Any:
        halves = exponent.is_Float and (2 * float(exponent)).is_integer() and abs(exponent) < 10
        return base ** (sympy.Rational(int(2 * exponent), 2) if halves else exponent)

    relations = dict(zip(_TESTS, (sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge, sympy.Eq, sympy.Ne), strict=False))
    logic = {Op.AND: sympy.And, Op.OR: sympy.Or, Op.XOR: sympy.Xor, Op.NOT: sympy.Not}
    special = {Op.POW: power, Op.SQUARE: lambda a: a**2, Op.ABS: sympy.Abs, Op.MIN: sympy.Min, Op.MAX: sympy.Max}

    def apply(opcode: Op, *operands: Any) -> Any:
        if opcode in relations:
            return sympy.Piecewise((1, relations[opcode](*operands)), (0, True))
        if opcode in logic:
            return sympy.Piecewise((1, logic[opcode](*(sympy.Ne(each, 0) for each in operands))), (0, True))
        if opcode == Op.WHERE:
            return sympy.Piecewise((operands[1], sympy.Ne(operands[0], 0)), (operands[2], True))
        if opcode in special:
            return special[opcode](*operands)
        return (BY_OPCODE[opcode].equivalents[0] if opcode in _INFIX else getattr(sympy, FUNCTIONS[opcode]))(*operands)

    return fold(program, number, columns.__getitem__, apply)


def wrapped(equation: str, indent: int = 4, width: int = 100) -> str:
    """Broken before a + or a − that is outside all brackets and backticks."""
    pieces, depth, quoted = [""], 0, False
    for at, character in enumerate(equation):
        quoted ^= character == "`"
        depth += 0 if quoted else (character == "(") - (character == ")")
        if not (quoted or depth) and equation[at : at + 3] in (" + ", " - "):
            pieces.append("")
        pieces[-1] += character
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) > width:
            lines.append(" " * (indent - 1))
        lines[-1] += piece
    return "\n".join(lines)

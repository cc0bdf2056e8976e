"""A program as a SymPy expression. Importing this takes a while."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy.utilities.lambdify import implemented_function

from deapx.engine import primitives
from deapx.engine.code import Node, Op, fold
from deapx.engine.formula import function_name
from deapx.engine.stack import Foreign


class pdiv(sympy.Function):  # type: ignore[misc]
    """a / b, and 1 where b is 0. As a Piecewise, each level of nesting would double SymPy's work."""

    _imp_ = staticmethod(primitives.pdiv)

    @classmethod
    def eval(cls, a: Any, b: Any) -> Any:
        return (sympy.S.One if b.is_zero else a / b) if b.is_number else None


class rlog(sympy.Function):  # type: ignore[misc]
    """ln|a|, and 0 where a is 0."""

    _imp_ = staticmethod(primitives.rlog)

    @classmethod
    def eval(cls, a: Any) -> Any:
        return (sympy.S.Zero if a.is_zero else sympy.log(abs(a))) if a.is_number else None


def _power(base: Any, exponent: Any) -> Any:
    halves = exponent.is_Float and abs(exponent) < 10 and (2 * float(exponent)).is_integer()
    return base ** (sympy.Rational(int(2 * exponent), 2) if halves else exponent)


_FUNCTIONS: dict[int, Callable[..., Any]] = {
    **{opcode: primitives.BY_OPCODE[opcode].equivalents[0] for opcode in (Op.ADD, Op.SUB, Op.MUL, Op.TRUEDIV, Op.NEG)},
    **{opcode: getattr(sympy, opcode.name.lower()) for opcode in (Op.SQRT, Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH)},
    **{opcode: getattr(sympy, opcode.name.lower()) for opcode in (Op.TAN, Op.ASIN, Op.ACOS, Op.ATAN)},
    **{opcode: getattr(sympy, opcode.name.title()) for opcode in (Op.MIN, Op.MAX, Op.ABS)},
    Op.PDIV: pdiv,
    Op.RLOG: rlog,
    Op.POW: _power,
    Op.SQUARE: lambda a: a**2,
    Op.AQ: lambda a, b: a / sympy.sqrt(1 + b**2),
    Op.PSQRT: lambda a: sympy.sqrt(abs(a)),
    Op.PLOG: lambda a: sympy.log(1 + abs(a)),
    Op.WHERE: lambda test, a, b: sympy.Piecewise((a, sympy.Ne(test, 0)), (b, True)),
}


def to_sympy(program: bytes, columns: Sequence[Any], foreign: Sequence[Foreign] = ()) -> Any:
    """Column i is `columns[i]`. A user's own primitive is a function that `lambdify` knows how to call."""

    def leaf(node: Node) -> Any:
        opcode, _, value = node
        if opcode == Op.CONSTANT:
            return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e6 else sympy.Float(repr(value))
        return columns[int(value)] if opcode == Op.COLUMN else sympy.Symbol(function_name(opcode, value, foreign))

    def apply(opcode: int, *operands: Any) -> Any:
        if opcode >= Op.FOREIGN:
            return implemented_function(*foreign[opcode - Op.FOREIGN][:2])(*operands)
        if opcode in _FUNCTIONS:
            return _FUNCTIONS[opcode](*operands)
        test = getattr(sympy, Op(opcode).name.title())  # Lt to Ne on numbers, And to Not on truths
        truth = test(*(operands if opcode <= Op.NE else (sympy.Ne(each, 0) for each in operands)))
        return sympy.Piecewise((1, truth), (0, True))

    return fold(program, leaf, apply)

"""The primitives that the kernels know, each defined by a NumPy function that works on arrays and on numbers."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from deapx.engine.code import Op


def pdiv(a: Any, b: Any) -> Any:
    """a / b, and 1 where b is 0."""
    with np.errstate(all="ignore"):
        return np.where(b == 0, 1.0, np.divide(a, b))[()]


def aq(a: Any, b: Any) -> Any:
    """The analytic quotient a / √(1 + b²), which has no pole."""
    return a / np.sqrt(1.0 + b * b)


def psqrt(a: Any) -> Any:
    """√|a|."""
    return np.sqrt(np.abs(a))


def plog(a: Any) -> Any:
    """ln(1 + |a|)."""
    return np.log(1.0 + np.abs(a))


def rlog(a: Any) -> Any:
    """Koza's logarithm: ln|a|, and 0 where a is 0."""
    return np.log(np.where(a == 0, 1.0, np.abs(a)))


def nand(a: Any, b: Any) -> Any:
    """Not both. Anything but 0 is true."""
    return np.logical_not(np.logical_and(a, b))


def nor(a: Any, b: Any) -> Any:
    """Neither. Anything but 0 is true."""
    return np.logical_not(np.logical_or(a, b))


def where(condition: Any, a: Any, b: Any) -> Any:
    """a where the condition is not 0, else b."""
    return np.where(condition, a, b)[()]


class Builtin(NamedTuple):
    """A known primitive. Formulas use the first of its `names`, and `equivalents` run as it does."""

    opcode: Op
    arity: int
    names: tuple[str, ...]
    function: Callable[..., Any]
    equivalents: tuple[Callable[..., Any], ...] = ()


BUILTINS = (
    Builtin(Op.ADD, 2, ("add",), np.add, (operator.add,)),
    Builtin(Op.SUB, 2, ("sub", "subtract"), np.subtract, (operator.sub,)),
    Builtin(Op.MUL, 2, ("mul", "multiply"), np.multiply, (operator.mul,)),
    Builtin(Op.PDIV, 2, ("pdiv", "div"), pdiv),
    Builtin(Op.TRUEDIV, 2, ("truediv", "divide"), np.divide, (operator.truediv,)),
    Builtin(Op.AQ, 2, ("aq",), aq),
    Builtin(Op.POW, 2, ("pow", "power"), np.power, (math.pow,)),
    Builtin(Op.MIN, 2, ("minimum",), np.minimum),
    Builtin(Op.MAX, 2, ("maximum",), np.maximum),
    Builtin(Op.NEG, 1, ("neg", "negative"), np.negative, (operator.neg,)),
    Builtin(Op.ABS, 1, ("abs",), np.abs, (abs, operator.abs, math.fabs, np.fabs)),
    Builtin(Op.SQUARE, 1, ("square",), np.square),
    Builtin(Op.SQRT, 1, ("sqrt",), np.sqrt, (math.sqrt,)),
    Builtin(Op.PSQRT, 1, ("psqrt",), psqrt),
    Builtin(Op.EXP, 1, ("exp",), np.exp, (math.exp,)),
    Builtin(Op.LOG, 1, ("log",), np.log, (math.log,)),
    Builtin(Op.PLOG, 1, ("plog",), plog),
    Builtin(Op.RLOG, 1, ("rlog",), rlog),
    Builtin(Op.SIN, 1, ("sin",), np.sin, (math.sin,)),
    Builtin(Op.COS, 1, ("cos",), np.cos, (math.cos,)),
    Builtin(Op.TANH, 1, ("tanh",), np.tanh, (math.tanh,)),
    Builtin(Op.LT, 2, ("less",), np.less, (operator.lt,)),
    Builtin(Op.LE, 2, ("less_equal", "less_than_or_equal"), np.less_equal, (operator.le,)),
    Builtin(Op.GT, 2, ("greater",), np.greater, (operator.gt,)),
    Builtin(Op.GE, 2, ("greater_equal", "greater_than_or_equal"), np.greater_equal, (operator.ge,)),
    Builtin(Op.EQ, 2, ("equal",), np.equal, (operator.eq,)),
    Builtin(Op.NE, 2, ("not_equal",), np.not_equal, (operator.ne,)),
    Builtin(Op.AND, 2, ("and_", "and", "logical_and"), np.logical_and),
    Builtin(Op.OR, 2, ("or_", "or", "logical_or"), np.logical_or),
    Builtin(Op.XOR, 2, ("xor_", "xor", "logical_xor"), np.logical_xor),
    Builtin(Op.NAND, 2, ("nand_", "nand"), nand),
    Builtin(Op.NOR, 2, ("nor_", "nor"), nor),
    Builtin(Op.NOT, 1, ("not_", "not", "logical_not"), np.logical_not, (operator.not_,)),
    Builtin(Op.WHERE, 3, ("where", "if_", "if"), where, (np.where,)),
)
BY_NAME = {name: builtin for builtin in BUILTINS for name in builtin.names}
BY_OPCODE: dict[int, Builtin] = {builtin.opcode: builtin for builtin in BUILTINS}
_BY_IDENTITY = {id(function): builtin for builtin in BUILTINS for function in (builtin.function, *builtin.equivalents)}


def recognise(function: object, arity: int) -> Builtin | None:
    """The builtin that `function` is. Names prove nothing: a user's own `add` may do anything."""
    builtin = _BY_IDENTITY.get(id(function))
    return builtin if builtin is not None and builtin.arity == arity else None


def arity_if_known(function: object) -> int | None:
    builtin = _BY_IDENTITY.get(id(function))
    return builtin.arity if builtin else None


class vectorised:
    """Declare that a primitive takes whole NumPy columns. Without this it is called row by row, on Python floats."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.__name__ = getattr(function, "__name__", "primitive")

    def __call__(self, *arguments: Any) -> Any:
        return self.__wrapped__(*arguments)

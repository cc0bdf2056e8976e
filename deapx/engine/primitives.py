"""The primitives that the kernels know, each defined by a NumPy function that works on arrays and on numbers."""

import math
import operator
import sys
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
    return 1.0 - np.logical_and(a, b)


def nor(a: Any, b: Any) -> Any:
    """Neither. Anything but 0 is true."""
    return 1.0 - np.logical_or(a, b)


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


class Indicator:
    """A test that gives 1.0 or 0.0, as the kernels do. NumPy's own truth values are no numbers: two add up to True."""

    def __init__(self, opcode: Op, test: np.ufunc) -> None:
        self.opcode, self.test, self.__name__ = opcode, test, test.__name__

    def __call__(self, *arguments: Any) -> Any:
        return 1.0 * self.test(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_of, (int(self.opcode),)  # builtins are known by identity


def _function_of(opcode: int) -> Callable[..., Any]:
    return BY_OPCODE[opcode].function


def _test(opcode: Op, names: tuple[str, ...], test: np.ufunc, *equivalents: Callable[..., Any]) -> Builtin:
    return Builtin(opcode, test.nin, names, Indicator(opcode, test), (*equivalents, test))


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
    Builtin(Op.TAN, 1, ("tan",), np.tan, (math.tan,)),
    Builtin(Op.ASIN, 1, ("arcsin", "asin"), np.arcsin, (math.asin,)),
    Builtin(Op.ACOS, 1, ("arccos", "acos"), np.arccos, (math.acos,)),
    Builtin(Op.ATAN, 1, ("arctan", "atan"), np.arctan, (math.atan,)),
    _test(Op.LT, ("less",), np.less, operator.lt),
    _test(Op.LE, ("less_equal", "less_than_or_equal"), np.less_equal, operator.le),
    _test(Op.GT, ("greater",), np.greater, operator.gt),
    _test(Op.GE, ("greater_equal", "greater_than_or_equal"), np.greater_equal, operator.ge),
    _test(Op.EQ, ("equal",), np.equal, operator.eq),
    _test(Op.NE, ("not_equal",), np.not_equal, operator.ne),
    _test(Op.AND, ("and_", "and", "logical_and"), np.logical_and),
    _test(Op.OR, ("or_", "or", "logical_or"), np.logical_or),
    _test(Op.XOR, ("xor_", "xor", "logical_xor"), np.logical_xor),
    Builtin(Op.NAND, 2, ("nand_", "nand"), nand),
    Builtin(Op.NOR, 2, ("nor_", "nor"), nor),
    _test(Op.NOT, ("not_", "not", "logical_not"), np.logical_not, operator.not_),
    Builtin(Op.WHERE, 3, ("where", "if_", "if"), where, (np.where,)),
)
BY_NAME = {name: builtin for builtin in BUILTINS for name in builtin.names}
BY_OPCODE: dict[int, Builtin] = {builtin.opcode: builtin for builtin in BUILTINS}
_BY_IDENTITY = {id(function): builtin for builtin in BUILTINS for function in (builtin.function, *builtin.equivalents)}


def recognise(function: object, arity: int) -> Builtin | None:
    """The builtin that `function` is. Names prove nothing: a user's own `add` may do anything."""
    builtin = _BY_IDENTITY.get(id(function))
    return builtin if builtin is not None and builtin.arity == arity else None


def is_test(opcode: int) -> bool:
    """Whether it compares or is logical, and so cannot tell True from 1.0."""
    return Op.LT <= opcode <= Op.NOT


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

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The pickler treats the function as it would any other: by reference, or by value where cloudpickle does."""
        function = self.__wrapped__
        name, holder = _name_and_holder(function)
        if holder is self:  # as a decorator, it took the function's name
            if protocol < 4:  # too old for dotted names
                self.__module__ = function.__module__
                return name
            function.__qualname__ = f"{name}.__wrapped__"
        return _unpickle_vectorised, (function,)


def _unpickle_vectorised(function: Callable[..., Any]) -> vectorised:
    _, holder = _name_and_holder(function)
    return holder if isinstance(holder, vectorised) and holder.__wrapped__ is function else vectorised(function)


def _name_and_holder(function: object) -> tuple[str, object]:
    """The name that a function was defined under, and what that now stands for in its module."""
    name = getattr(function, "__qualname__", "").removesuffix(".__wrapped__")
    holder: object = sys.modules.get(getattr(function, "__module__", ""))
    for part in name.split("."):
        holder = getattr(holder, part, None)
    return name, holder

"""The derivatives of a program by its `c[i]`, by the chain rule.

A nudge of a constant would not do for standard errors: no one step suits both a coefficient that is nearly 0 and the
place of a narrow peak at 1.7e9 seconds.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deapx.engine.code import Node, Op, fold, symbol
from deapx.engine.primitives import BY_OPCODE, is_test
from deapx.engine.stack import Foreign, StackMachine
from deapx.engine.table import Floats
from deapx.symbolic.projection import Parameters

Dual = tuple[Floats, dict[int, Any]]  # a value, and its derivative by each constant that it depends on

# From a function's result and arguments to its slope in each argument. The others have no scale of their own.
_SLOPES: dict[int, Callable[..., tuple[Any, ...]]] = {
    Op.ADD: lambda _, a, b: (1.0, 1.0),
    Op.SUB: lambda _, a, b: (1.0, -1.0),
    Op.MUL: lambda _, a, b: (b, a),
    Op.TRUEDIV: lambda result, a, b: (1 / b, -result / b),
    Op.PDIV: lambda result, a, b: (1 / b, -result / b),
    Op.POW: lambda result, a, b: (b * a ** (b - 1), result * np.log(a)),
    Op.NEG: lambda _, a: (-1.0,),
    Op.ABS: lambda _, a: (np.sign(a),),
    Op.SQUARE: lambda _, a: (2 * a,),
    Op.SQRT: lambda result, a: (0.5 / result,),
    Op.EXP: lambda result, a: (result,),
    Op.LOG: lambda _, a: (1 / a,),
    Op.SIN: lambda _, a: (np.cos(a),),
    Op.COS: lambda _, a: (-np.sin(a),),
    Op.WHERE: lambda _, test, a, b: (0.0, 1.0 * (test != 0), 1.0 * (test == 0)),
}
_STEP = 1e-6


@np.errstate(all="ignore")
def jacobian(parameters: Parameters, values: Floats, X: Floats, foreign: Sequence[Foreign]) -> Floats:
    """A row for each row of X, and a column for each constant. Where a derivative is undefined, it is 0."""

    def leaf(node: Node) -> Dual:
        if node.opcode == Op.PARAMETER:
            place = parameters.indices.index(int(node.value))
            return np.full(len(X), values[place]), {place: 1.0}
        return X[:, int(node.value)] if node.opcode == Op.COLUMN else np.full(len(X), node.value), {}

    def call(opcode: int, arguments: Sequence[Floats]) -> Floats:
        if opcode in BY_OPCODE:
            return np.asarray(BY_OPCODE[opcode].function(*arguments))
        program = symbol(opcode, len(arguments)) + b"".join(symbol(Op.COLUMN, 0, at) for at in range(len(arguments)))
        return StackMachine(np.array(arguments), foreign).output(program)

    def slope(opcode: int, arguments: Sequence[Floats], at: int) -> Floats:
        step = _STEP * (np.abs(arguments[at]) + np.median(np.abs(arguments[at])) + 1e-30)
        above, below = ([*arguments[:at], arguments[at] + sign * step, *arguments[at + 1 :]] for sign in (1, -1))
        return np.asarray((call(opcode, above) - call(opcode, below)) / (2 * step))

    def apply(opcode: int, *operands: Dual) -> Dual:
        arguments = [value for value, _ in operands]
        result, derivatives = call(opcode, arguments), dict[int, Any]()
        known = _SLOPES[opcode](result, *arguments) if opcode in _SLOPES else None
        for at, (_, inner) in enumerate(operands):
            if inner and not is_test(opcode):
                outer = known[at] if known else slope(opcode, arguments, at)
                for place, derivative in inner.items():
                    chained = outer * derivative
                    derivatives[place] = derivatives.get(place, 0.0) + np.where(np.isfinite(chained), chained, 0.0)
        return result, derivatives

    columns = np.zeros((len(X), len(values)))
    for place, derivative in fold(parameters.program, leaf, apply)[1].items():
        columns[:, place] = derivative
    return columns

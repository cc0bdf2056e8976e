"""Interval arithmetic, which proves that a formula has no pole between the rows, where no sample could."""

import math
from collections.abc import Callable, Sequence

from deapx.engine.code import Op
from deapx.estimators.algebra import Column, Expression, Product, Sum

Interval = tuple[float, float]
Box = Sequence[Interval]

_RISING: dict[int, Callable[[float], float]] = {Op.EXP: math.exp, Op.LOG: math.log, Op.TANH: math.tanh}


def bounds(expression: Expression, box: Box) -> Interval | None:
    """Limits to the values in a box of inputs, or None if the expression may be undefined somewhere in it."""
    try:
        low, high = _bounds(expression, box)
    except (ArithmeticError, ValueError):
        return None
    return (low, high) if math.isfinite(high - low) else None


def _bounds(expression: Expression, box: Box) -> Interval:
    if isinstance(expression, Column):
        return box[expression.number]
    if isinstance(expression, float):
        return expression, expression
    if isinstance(expression, Sum):
        low = high = expression.offset
        for term, weight in expression.terms:
            a, b = _bounds(term, box)
            low, high = low + weight * (a if weight > 0 else b), high + weight * (b if weight > 0 else a)
        return low, high
    if isinstance(expression, Product):
        product = (1.0, 1.0)
        for base, exponent in expression.factors:
            product = _times(product, _power(_bounds(base, box), exponent))
        return product
    return _call(expression.opcode, [_bounds(argument, box) for argument in expression.arguments])


def _times(left: Interval, right: Interval) -> Interval:
    corners = left[0] * right[0], left[0] * right[1], left[1] * right[0], left[1] * right[1]
    return min(corners), max(corners)


def _power(base: Interval, exponent: float) -> Interval:
    values = [math.pow(base[0], exponent), math.pow(base[1], exponent)]
    if base[0] < 0 < base[1]:
        values.append(math.pow(0.0, exponent))
    return min(values), max(values)


def _call(opcode: int, arguments: list[Interval]) -> Interval:
    (low, high), last = arguments[0], arguments[-1]
    if opcode in _RISING:
        return _RISING[opcode](low), _RISING[opcode](high)
    if opcode in (Op.SIN, Op.COS):
        return -1.0, 1.0
    match opcode:
        case Op.ABS:
            return max(low, -high, 0.0), max(-low, high)
        case Op.POW:
            return _call(Op.EXP, [_times(last, (math.log(low), math.log(high)))])
        case Op.MIN | Op.MAX | Op.WHERE:
            return min(arguments[-2][0], last[0]), max(arguments[-2][1], last[1])
    return 0.0, 1.0  # comparisons and logic

"""Interval arithmetic, which proves that a formula has no pole between the rows, where no sample could."""

import math
from collections.abc import Callable, Sequence

from deapx.engine.code import Node, Op, fold

Interval = tuple[float, float]
Box = Sequence[Interval]

_ZERO, _ONE = (0.0, 0.0), (1.0, 1.0)


def bounds(program: bytes, box: Box) -> Interval | None:
    """Limits to a program's values, up to rounding, where column i lies in `box[i]`.

    None if it may be undefined or unbounded there, as is anything with a user's own primitive or an open `c[i]`.
    """

    def leaf(node: Node) -> Interval:
        if node.opcode == Op.COLUMN:
            return box[int(node.value)]
        return _finite((node.value, node.value) if node.opcode == Op.CONSTANT else (-math.inf, math.inf))

    try:
        return fold(program, leaf, lambda opcode, *operands: _finite(_RULES[opcode](*operands)))
    except (ArithmeticError, ValueError, KeyError):
        return None


def _finite(interval: Interval) -> Interval:
    if not math.isfinite(interval[1] - interval[0]):
        raise OverflowError
    return interval


def _times(left: Interval, right: Interval) -> Interval:
    corners = left[0] * right[0], left[0] * right[1], left[1] * right[0], left[1] * right[1]
    return min(corners), max(corners)


def _power(base: Interval, exponent: float) -> Interval:
    values = [math.pow(base[0], exponent), math.pow(base[1], exponent)]
    if base[0] < 0 < base[1]:
        values.append(math.pow(0.0, exponent))
    return min(values), max(values)


def _absolute(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(-a[0], a[1])


def _rising(function: Callable[[float], float]) -> Callable[[Interval], Interval]:
    return lambda a: (function(a[0]), function(a[1]))


def _passes(a: Interval, point: float, period: float) -> bool:
    """Whether the interval may hold the point, or one that is whole periods from it."""
    slack = 1e-15 * (1 + max(-a[0], a[1]))  # π is rounded, and many periods add that up
    return math.floor((a[1] + slack - point) / period) >= math.ceil((a[0] - slack - point) / period)


def _wave(function: Callable[[float], float], a: Interval, crest: float) -> Interval:
    low, high = sorted(map(function, a))
    return -1.0 if _passes(a, crest + math.pi, math.tau) else low, 1.0 if _passes(a, crest, math.tau) else high


def _tangent(a: Interval) -> Interval:
    if _passes(a, math.pi / 2, math.pi):
        raise OverflowError
    return math.tan(a[0]), math.tan(a[1])


_exp, _log = _rising(math.exp), _rising(math.log)
_RULES: dict[int, Callable[..., Interval]] = {
    Op.ADD: lambda a, b: (a[0] + b[0], a[1] + b[1]),
    Op.SUB: lambda a, b: (a[0] - b[1], a[1] - b[0]),
    Op.MUL: _times,
    Op.TRUEDIV: lambda a, b: _times(a, _power(b, -1)),
    Op.PDIV: lambda a, b: _ONE if b == _ZERO else _times(a, _power(b, -1)),
    Op.AQ: lambda a, b: _times(a, _power(_rising(lambda size: math.hypot(1, size))(_absolute(b)), -1)),
    Op.POW: lambda a, b: _power(a, b[0]) if b[0] == b[1] else _exp(_times(b, _log(a))),
    Op.MIN: lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    Op.MAX: lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    Op.NEG: lambda a: (-a[1], -a[0]),
    Op.ABS: _absolute,
    Op.SQUARE: lambda a: _power(a, 2),
    Op.SQRT: _rising(math.sqrt),
    Op.PSQRT: lambda a: _power(_absolute(a), 0.5),
    Op.EXP: _exp,
    Op.LOG: _log,
    Op.PLOG: lambda a: _rising(math.log1p)(_absolute(a)),
    Op.RLOG: lambda a: _ZERO if a == _ZERO else _log(_absolute(a)),
    Op.SIN: lambda a: _wave(math.sin, a, crest=math.pi / 2),
    Op.COS: lambda a: _wave(math.cos, a, crest=0.0),
    Op.TAN: _tangent,
    Op.ASIN: _rising(math.asin),
    Op.ACOS: lambda a: (math.acos(a[1]), math.acos(a[0])),
    Op.ATAN: _rising(math.atan),
    Op.TANH: _rising(math.tanh),
    Op.WHERE: lambda _, a, b: (min(a[0], b[0]), max(a[1], b[1])),
    **dict.fromkeys(range(Op.LT, Op.WHERE), lambda *_: (0.0, 1.0)),  # comparisons and logic
}

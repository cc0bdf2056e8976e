"""exp, log, sin, cos and tanh on vectors, without branches, within 4 ULP of NumPy.

Each reduces its argument to a short interval and sums a Taylor series there.
"""

import math

from deapx.engine.kernels.compiler import inlined
from deapx.engine.kernels.lanes import Lanes, absolute, fma, from_bits, select, spread, to_bits

# Adding this rounds a number to an integer and leaves that integer in the low bits of the sum.
_ROUND = 1.5 * 2.0**52
# A constant as a sum of floats, each the rounding error of those before it.
_LN2 = (math.log(2), 2.3190468138462996e-17)
_PI = (math.pi, 1.2246467991473532e-16, -2.9947698097183397e-33)
_ONE_BITS, _ROOT_HALF_BITS = 0x3FF0000000000000, 0x3FE6A09E667F3BCD

_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 1, -1))
_SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, 0, -1))
_LOG_SERIES = tuple(2 / (2 * n + 1) for n in range(10, 0, -1))

SINE_REACH = 1e13  # beyond this, three floats no longer pin π down and the caller must ask libm


@inlined
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Horner's rule in x², on the odd and the even terms side by side, which halves the chain of latencies."""
    square, odd, even = x * x, spread(coefficients[0]), spread(coefficients[1])
    for index in range(2, len(coefficients), 2):
        odd, even = fma(odd, square, coefficients[index]), fma(even, square, coefficients[index + 1])
    return fma(odd, x, even)


@inlined
def _power_of_two(rounded: Lanes) -> Lanes:
    return from_bits((to_bits(rounded) << 52) + _ONE_BITS)


@inlined
def _split_exp(x: Lanes) -> tuple[Lanes, Lanes]:
    """k + _ROUND and p, such that exp(x) = 2^k (1 + p)."""
    rounded = fma(x, 1 / _LN2[0], _ROUND)
    k = rounded - _ROUND
    r = fma(k, -_LN2[1], fma(k, -_LN2[0], x))
    return rounded, fma(r * r, _polynomial(r, _EXP_SERIES), r)


@inlined
def exp(x: Lanes) -> Lanes:
    rounded, p = _split_exp(select(x > 710.0, 710.0, select(x < -746.0, -746.0, x)))
    # 2^k goes on in two halves, so that results overflow and fade into the subnormals where they should.
    half = fma(rounded - _ROUND, 0.5, _ROUND)
    return (p + 1.0) * _power_of_two(half) * _power_of_two(rounded - (half - _ROUND))


@inlined
def tanh(x: Lanes) -> Lanes:
    size = absolute(x)
    rounded, p = _split_exp(select(size > 20.0, 40.0, size + size))
    scale = _power_of_two(rounded)
    grown = fma(scale, p, scale - 1.0)  # exp(2|x|) − 1, without cancellation near 0
    return from_bits(to_bits(grown / (grown + 2.0)) ^ to_bits(size) ^ to_bits(x))


@inlined
def log_of_normal(x: Lanes, halvings: Lanes) -> Lanes:
    """ln(x / 2^halvings) for a positive normal x. Infinity and NaN pass through."""
    biased = (to_bits(x) + (_ONE_BITS - _ROOT_HALF_BITS)) >> 52
    f = from_bits(to_bits(x) - (biased << 52) + _ONE_BITS) - 1.0  # x = 2^k (1 + f), with 1 + f in [√½, √2)
    k = from_bits(biased + to_bits(spread(_ROUND))) - (halvings + (_ROUND + 1023.0))
    s = f / (f + 2.0)
    square = s * s
    rest = fma(s, fma(square, _polynomial(square, _LOG_SERIES), 0.0 - f), k * _LN2[1])
    return select(x < math.inf, fma(k, _LN2[0], f + rest), x)


@inlined
def log(x: Lanes) -> Lanes:
    tiny = x < 2.0**-1000
    result = log_of_normal(select(tiny, x * 2.0**100, x), select(tiny, 100.0, 0.0))
    return select(x > 0.0, result, select(x == 0.0, -math.inf, math.nan))


@inlined
def sine(x: Lanes, phase: float) -> Lanes:
    """sin(x + phase × π), for a phase of 0 or ½ and |x| up to SINE_REACH."""
    rounded = fma(x, 1 / _PI[0], phase) + _ROUND
    k = rounded - _ROUND - phase
    r = fma(k, -_PI[2], fma(k, -_PI[1], fma(k, -_PI[0], x)))
    square = r * r
    result = fma(r * square, _polynomial(square, _SIN_SERIES), r)
    return from_bits(to_bits(result) ^ (to_bits(rounded) << 63))

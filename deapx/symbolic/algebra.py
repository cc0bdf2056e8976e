"""A normal form for formulas, in which like terms, powers and constants are gathered.

SymPy would take milliseconds where the search has microseconds. A rule may widen a formula's domain, as x/x = 1 does,
but never changes its value where it had one. Protected functions and users' own stay calls.
"""

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from deapx.engine import code
from deapx.engine.code import Node, Op, constant, symbol
from deapx.engine.primitives import BY_OPCODE


class Atom(NamedTuple):
    """A program that is not looked into: a column or another terminal, or a part that lies too deep."""

    program: bytes


class Sum(NamedTuple):
    """offset + Σ coefficient × term. No term is a number or a sum."""

    offset: float
    terms: tuple[tuple["Expression", float], ...]


class Product(NamedTuple):
    """Π base ^ exponent. A product's coefficient lives in a sum of one term."""

    factors: tuple[tuple["Expression", float], ...]


class Call(NamedTuple):
    opcode: int
    arguments: tuple["Expression", ...]


Expression: TypeAlias = float | Atom | Sum | Product | Call
Pairs = Iterable[tuple[Expression, float]]

nodes = functools.lru_cache(maxsize=1024)(code.nodes)
WORDS = {opcode: symbol(opcode, builtin.arity) for opcode, builtin in BY_OPCODE.items()}
ADD, SUB, MUL, DIV, POW = (WORDS[opcode] for opcode in (Op.ADD, Op.SUB, Op.MUL, Op.TRUEDIV, Op.POW))
_EXPONENTS: dict[int, float] = {Op.SQUARE: 2.0, Op.SQRT: 0.5}
_PARITY: dict[int, float] = {Op.COS: 1.0, **dict.fromkeys((Op.SIN, Op.TANH, Op.TAN, Op.ASIN, Op.ATAN), -1.0)}
_DEEPEST = 50  # levels that are taken in at once, since the rules recurse
_LARGEST_PHASE = 1000
_LARGEST_SHIFT = 20  # exp(x − 2000) must not become exp(−2000) × exp(x)


def simplified(program: bytes) -> bytes:
    """The shortest of the normal form, the same with a common scale taken out, and the program as it is."""
    form = decode(program)
    offset, terms = summands(form)
    scale = max(sizes := [abs(weight) for _, weight in terms], key=sizes.count, default=1.0)
    scaled = Sum(offset, ((_divided(Sum(0.0, terms), scale), scale),))
    return min(encode(form), *[encode(scaled)] * (len(terms) > 2), program, key=len)


def column(number: int) -> Atom:
    return Atom(symbol(Op.COLUMN, 0, number))


def summands(expression: Expression) -> Sum:
    """Any expression, seen as a sum."""
    if isinstance(expression, float):
        return Sum(expression, ())
    return expression if isinstance(expression, Sum) else Sum(0.0, ((expression, 1.0),))


def factors(expression: Expression) -> tuple[tuple[Expression, float], ...]:
    """Any expression, seen as a product."""
    return expression.factors if isinstance(expression, Product) else ((expression, 1.0),)


def add(parts: Pairs, offset: float = 0.0) -> Expression:
    """offset + Σ coefficient × part."""
    gathered: dict[Expression, float] = {}
    for part, coefficient in parts:
        inner = summands(part)
        offset += coefficient * inner.offset
        for term, weight in inner.terms:
            gathered[term] = gathered.get(term, 0.0) + coefficient * weight
    terms = _ordered(gathered)
    if not terms:
        return offset
    return terms[0][0] if offset == 0 and len(terms) == 1 and terms[0][1] == 1 else Sum(offset, terms)


def multiply(parts: Pairs) -> Expression:
    """Π part ^ exponent."""
    scale, pending = 1.0, list(parts)
    gathered: dict[Expression, float] = {}
    exponentials: list[tuple[Expression, float]] = []
    while pending:
        base, exponent = pending.pop()
        whole = exponent.is_integer()
        if isinstance(base, float):
            scale *= _apply(Op.POW, base, exponent)
        elif isinstance(base, Sum) and (lead := _leading(base, signed=whole)) != 1:
            pending += [(lead, exponent), (_divided(base, lead), exponent)]
        elif isinstance(base, Product) and (whole or (len(base.factors) == 1 and base.factors[0][1] % 2)):
            pending += [(inner, power * exponent) for inner, power in base.factors]
        elif isinstance(base, Call) and base.opcode == Op.ABS and exponent % 2 == 0:
            pending.append((base.arguments[0], exponent))
        elif isinstance(base, Call) and base.opcode == Op.EXP:
            exponentials.append((base.arguments[0], exponent))
        else:
            gathered[base] = gathered.get(base, 0.0) + exponent
    if exponentials:
        if isinstance(argument := add(exponentials), float):
            scale *= _apply(Op.EXP, argument)
        else:
            gathered[Call(Op.EXP, (argument,))] = 1.0
    powers = _ordered(gathered)
    if not powers:
        return scale
    product = powers[0][0] if len(powers) == 1 and powers[0][1] == 1 else Product(powers)
    return product if scale == 1 else add([(product, scale)])


def call(opcode: int, *arguments: Expression) -> Expression:
    """A primitive, applied."""
    first, last = arguments[0], arguments[-1]
    if opcode < Op.FOREIGN and all(isinstance(argument, float) for argument in arguments):
        return _apply(opcode, *arguments)
    if opcode in (Op.ADD, Op.SUB):
        return add([(first, 1.0), (last, 1.0 if opcode == Op.ADD else -1.0)])
    if opcode == Op.PDIV and (isinstance(last, float) or first == last):
        return _SPELT_OUT[opcode](first, last)
    if opcode in (Op.MUL, Op.TRUEDIV):
        return multiply([(first, 1.0), (last, 1.0 if opcode == Op.MUL else -1.0)])
    if opcode == Op.NEG:
        return add([(first, -1.0)])
    if opcode in _EXPONENTS:
        return multiply([(first, _EXPONENTS[opcode])])
    if opcode == Op.POW and isinstance(last, float):
        return multiply([(first, last)])
    if opcode == Op.EXP:
        return _exponential(summands(first))
    if opcode == Op.LOG and isinstance(first, Call) and first.opcode == Op.EXP:
        return first.arguments[0]
    if isinstance(first, Sum):
        if opcode == Op.LOG and (lead := _leading(first, signed=False)) != 1:
            return add([(call(opcode, _divided(first, lead)), 1.0)], math.log(lead))
        if opcode == Op.ABS and (lead := _leading(first, signed=True)) != 1:
            return add([(call(opcode, _divided(first, lead)), abs(lead))])
        if opcode in (Op.SIN, Op.COS) and _LARGEST_PHASE < abs(first.offset) < math.inf:
            return call(opcode, add(first.terms, math.remainder(first.offset, math.tau)))
        if (
            opcode in (Op.SIN, Op.COS)
            and 1 < abs(first.offset) <= _LARGEST_PHASE
            and abs(math.remainder(first.offset, math.pi / 2)) < 1e-12
        ):
            quarters = round(first.offset / (math.pi / 2)) + (opcode == Op.COS)
            return add(
                [(call(Op.COS if quarters % 2 else Op.SIN, add(first.terms)), -1.0 if quarters % 4 > 1 else 1.0)]
            )
        if opcode in _PARITY and first.terms[0][1] < 0:
            return add([(call(opcode, _divided(first, -1.0)), _PARITY[opcode])])
    return Call(int(opcode), arguments)


_SPELT_OUT: dict[int, Callable[..., Expression]] = {
    Op.PDIV: lambda a, b: 1.0 if b == 0.0 else call(Op.TRUEDIV, a, b),
    Op.AQ: lambda a, b: multiply([(a, 1.0), (add([(call(Op.SQUARE, b), 1.0)], 1.0), -0.5)]),
    Op.PSQRT: lambda a: call(Op.SQRT, call(Op.ABS, a)),
    Op.PLOG: lambda a: call(Op.LOG, add([(call(Op.ABS, a), 1.0)], 1.0)),
    Op.RLOG: lambda a: call(Op.LOG, call(Op.ABS, a)),
    Op.NAND: lambda a, b: call(Op.NOT, call(Op.AND, a, b)),
    Op.NOR: lambda a, b: call(Op.NOT, call(Op.OR, a, b)),
}


def unprotected(opcode: int, *arguments: Expression) -> Expression:
    """`call` with protected functions spelt out. `pdiv` and `rlog` lose their special value at zero."""
    return _SPELT_OUT[opcode](*arguments) if opcode in _SPELT_OUT else call(opcode, *arguments)


def _exponential(argument: Sum) -> Expression:
    outside = argument.offset if abs(argument.offset) < _LARGEST_SHIFT else 0.0
    powers: list[tuple[Expression, float]] = [(math.exp(outside), 1.0)]
    inside = []
    for term, coefficient in argument.terms:
        if isinstance(term, Call) and term.opcode == Op.LOG:
            powers.append((term.arguments[0], coefficient))
        else:
            inside.append((term, coefficient))
    return multiply([*powers, (Call(Op.EXP, (add(inside, argument.offset - outside),)), 1.0)])


def _leading(total: Sum, signed: bool) -> float:
    """What to take out of a bracket so that one of its terms needs no coefficient."""
    weights = [weight for _, weight in total.terms]
    lead = 1.0 if 1.0 in weights else -1.0 if -1.0 in weights else weights[0]
    return 1.0 if not math.isfinite(lead) else lead if signed else abs(lead)


def _divided(total: Sum, divisor: float) -> Expression:
    return add([(term, weight / divisor) for term, weight in total.terms], total.offset / divisor)


def _apply(opcode: int, *numbers: object) -> float:
    with np.errstate(all="ignore"):
        return float(BY_OPCODE[opcode].function(*map(np.float64, numbers)))  # type: ignore[arg-type]


def _ordered(gathered: dict[Expression, float]) -> tuple[tuple[Expression, float], ...]:
    pairs = [pair for pair in gathered.items() if pair[1] != 0]
    return tuple(sorted(pairs, key=_rank) if len(pairs) > 1 else pairs)


def _rank(pair: tuple[Expression, float]) -> tuple[int, bytes]:
    program = encode(pair[0])
    return len(program), program


@functools.lru_cache(maxsize=4096)
def decode(program: bytes, apply: Callable[..., Expression] = call) -> Expression:
    """The normal form of a program."""

    def leaf(node: Node) -> tuple[Expression, int]:
        return node.value if node.opcode == Op.CONSTANT else Atom(symbol(node.opcode, 0, int(node.value))), 0

    def branch(opcode: int, *operands: tuple[Expression, int]) -> tuple[Expression, int]:
        arguments, depths = zip(*operands, strict=True)
        form, depth = apply(opcode, *arguments), 1 + max(depths)
        return (form, depth) if depth < _DEEPEST or isinstance(form, float) else (Atom(encode(form)), 0)

    return code.fold(program, leaf, branch)[0]


@functools.lru_cache(maxsize=4096)
def encode(expression: Expression) -> bytes:
    """A short program for a normal form, associated to the left as people write it."""
    if isinstance(expression, float):
        return constant(expression)
    if isinstance(expression, Atom):
        return expression.program
    if isinstance(expression, Call):
        return symbol(expression.opcode, len(expression.arguments)) + b"".join(map(encode, expression.arguments))
    return _encode_sum(expression) if isinstance(expression, Sum) else _encode_product(expression, 1.0)


def _encode_sum(total: Sum) -> bytes:
    parts = list(total.terms)
    if len(parts) > 1 and len({abs(weight) for _, weight in parts}) == 1 and (common := abs(parts[0][1])) != 1:
        parts = [(add([(term, weight / common) for term, weight in parts]), common)]
    if total.offset:
        parts.append((Product(()), total.offset))
    first = next((place for place, (_, weight) in enumerate(parts) if weight > 0), 0)
    program = _encode_product(*parts.pop(first))
    for term, weight in parts:
        program = (SUB if weight < 0 else ADD) + program + _encode_product(term, abs(weight))
    return program


def _encode_product(product: Expression, coefficient: float) -> bytes:
    above = [_encode_power(base, exponent) for base, exponent in factors(product) if exponent > 0]
    below = [_encode_power(base, -exponent) for base, exponent in factors(product) if not exponent > 0]
    if coefficient == -1 and above:
        above[0] = WORDS[Op.NEG] + above[0]
    elif coefficient != 1 or not above:
        above.insert(0, constant(coefficient))
    program = MUL * (len(above) - 1) + b"".join(above)
    return DIV + program + MUL * (len(below) - 1) + b"".join(below) if below else program


def _encode_power(base: Expression, exponent: float) -> bytes:
    if exponent in (2, 0.5):
        return WORDS[Op.SQUARE if exponent == 2 else Op.SQRT] + encode(base)
    return encode(base) if exponent == 1 else POW + encode(base) + constant(exponent)


def walk(expression: Expression) -> list[Expression]:
    """An expression and all that it is made of."""
    found = [expression]
    for part in found:
        if isinstance(part, Call):
            found += part.arguments
        elif isinstance(part, Sum | Product):
            found += [inner for inner, _ in part[-1]]
    return found


def split(programs: Iterable[bytes]) -> tuple[bytes, ...]:
    """The distinct terms of some programs, without the coefficients and offsets that a linear fit supplies."""
    return tuple(sorted({term for program in programs for term in _terms(program)}))


@functools.lru_cache(maxsize=4096)
def _terms(program: bytes) -> tuple[bytes, ...]:
    return tuple(encode(term) for term, _ in summands(decode(program, unprotected)).terms)

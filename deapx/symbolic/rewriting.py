"""Shorter spellings that the normal form does not reach."""

import itertools
import math
from collections.abc import Iterator

from deapx.engine.code import Op
from deapx.symbolic import algebra
from deapx.symbolic.algebra import Call, Expression, Product, Sum, encode


def contracted(expression: Expression) -> Expression:
    """The same function, with squares completed and logarithms joined wherever that is no longer."""
    if isinstance(expression, Product):
        return algebra.multiply((contracted(base), exponent) for base, exponent in expression.factors)
    if isinstance(expression, Call):
        return algebra.call(expression.opcode, *map(contracted, expression.arguments))
    if not isinstance(expression, Sum):
        return expression
    shorter = (other for other in _rewritings(expression) if len(encode(other)) <= len(encode(expression)))
    return expression if (found := next(shorter, None)) is None else contracted(found)


def _rewritings(total: Sum) -> Iterator[Expression]:
    for (first, a), (second, b) in itertools.permutations(total.terms, 2):
        rest = [pair for pair in total.terms if pair[0] not in (first, second)]
        (base, exponent), *more = algebra.factors(first)
        if exponent == 2 and not more and (base, 1.0) in algebra.factors(second):
            # a u² + b u w = a (u + k w)² − a k² w², and the last part should cancel a term or join the offset.
            partner, k = algebra.multiply([(second, 1.0), (base, -1.0)]), b / (2 * a)
            square, spare = (
                algebra.call(Op.SQUARE, part) for part in (algebra.add([(base, 1.0), (partner, k)]), partner)
            )
            cancelled = [pair for pair in rest if pair[0] == spare and math.isclose(pair[1], a * k * k, rel_tol=1e-6)]
            rest = [pair for pair in rest if pair not in cancelled] if cancelled else [*rest, (spare, -a * k * k)]
            if cancelled or isinstance(partner, float):
                yield algebra.add([*rest, (square, a)], total.offset)
        logs = [part.arguments[0] for part in (first, second) if isinstance(part, Call) and part.opcode == Op.LOG]
        if len(logs) == 2 and a > 0 and math.isclose(a, abs(b), rel_tol=1e-6):
            joined = algebra.call(Op.LOG, algebra.multiply([(logs[0], 1.0), (logs[1], math.copysign(1, b))]))
            yield algebra.add([*rest, (joined, a)], total.offset)

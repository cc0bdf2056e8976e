"""The normal form, the intervals and the exports, on random programs, against plain NumPy."""

import numpy as np
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

from deapx.engine.code import Op, constant, nodes, symbol
from deapx.engine.expression import Parser
from deapx.engine.primitives import BY_NAME, BY_OPCODE
from deapx.estimators import export
from deapx.estimators.algebra import decode, encode, split
from deapx.estimators.intervals import bounds
from deapx.estimators.rewriting import contracted

X = np.random.default_rng(0).uniform([0.5, -2, 1], [3, 2, 9], (40, 3))
BOX = [(0.5, 3.0), (-2.0, 2.0), (1.0, 9.0)]
NAMES = ["a", "b", "c"]
SMOOTH = "add sub mul truediv aq pow neg abs square sqrt psqrt exp log plog sin cos tanh minimum maximum"
WORDS = {name: symbol(builtin.opcode, builtin.arity) for name, builtin in BY_NAME.items()}
parse = Parser(WORDS | {name: symbol(Op.COLUMN, 0, at) for at, name in enumerate(NAMES)}, 3).parse


def programs(builtins):
    leaves = st.sampled_from([parse(name) for name in NAMES] * 2 + [constant(c) for c in (-2.0, -0.7, 0.5, 1.0, 3.0)])

    def calls(operands):
        return st.sampled_from(builtins).flatmap(
            lambda each: st.tuples(*[operands] * each.arity).map(lambda parts: WORDS[each.names[0]] + b"".join(parts))
        )

    return st.recursive(leaves, calls, max_leaves=8)


def oracle(program):
    """The outputs, and on which rows no step leaves the range in which rounding is harmless."""
    stack, tame = [], np.ones(len(X), bool)
    with np.errstate(all="ignore"):
        for opcode, arity, value in reversed(nodes(program)):
            if arity:
                stack.append(1.0 * BY_OPCODE[opcode].function(*[stack.pop() for _ in range(arity)]))
            else:
                stack.append(X[:, int(value)] if opcode == Op.COLUMN else np.full(len(X), value))
            tame &= (np.abs(stack[-1]) < 1e4) & (np.abs(stack[-1]) > 1e-4)
    return stack[0], tame


smooth = programs([BY_NAME[name] for name in SMOOTH.split()])
exportable = programs([BY_OPCODE[opcode] for opcode in sorted(export.OPCODES)])


@given(smooth)
def test_the_normal_form_keeps_the_value(program):
    expected, tame = oracle(program)
    for form in (decode(program), contracted(decode(program))):
        assert oracle(encode(form))[0][tame] == pytest.approx(expected[tame], rel=1e-6)
        assert {node.opcode for node in nodes(encode(form)) if node.arity} <= export.OPCODES


@given(smooth)
def test_intervals_hold_every_value(program):
    limits = bounds(decode(program), BOX)
    assume(limits is not None)
    outputs, margin = oracle(encode(decode(program)))[0], 1e-9 * (1 + max(map(abs, limits)))
    assert (limits[0] - margin <= outputs).all() and (outputs <= limits[1] + margin).all()


@pytest.mark.parametrize("text", ["1/b", "log(b)", "sqrt(a - 1)", "c/(a - 2)", "pdiv(a, b)", "rlog(b)", "exp(c**4)"])
def test_poles_and_gaps_are_seen(text):
    assert bounds(decode(parse(text)), BOX) is None


@given(exportable)
def test_text_and_code_compute_what_the_model_does(program):
    expected, columns = oracle(program)[0], dict(enumerate(X.T.copy()))
    assume(np.isfinite(expected).all() and oracle(program)[1].any())
    value = export.evaluate(program, columns)
    assert value == pytest.approx(expected if np.ndim(value) else expected[0], rel=1e-12)
    with np.errstate(all="ignore"):
        coded = eval(
            export.infix(program, NAMES, numpy=True), {"np": np}, dict(zip(NAMES, columns.values(), strict=True))
        )
    assert coded == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "where(a < 2, b, -c) + minimum(a, b) - maximum(b, 0.25)",
        "and_(a > 1, b >= 0) + 2 * or_(a <= 1, b == 0) + 4 * xor_(a != 1, b > 0) + 8 * not_(b > 1)",
        "aq(a, b) + plog(b) * psqrt(b) - a**1.5 / tanh(c) + cos(b)**2 * exp(-a)",
    ],
)
def test_sympy_computes_the_same(text):
    symbols = sympy.symbols(NAMES)
    expression = export.to_sympy(encode(decode(parse(text))), symbols)
    values = [float(expression.subs(dict(zip(symbols, row, strict=True)))) for row in X[:8]]
    assert values == pytest.approx(oracle(parse(text))[0][:8])


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("a + a - 0 * b + 1 - 1", "2*a"),
        ("a * b * a / b", "a**2"),
        ("exp(2 * log(a))", "a**2"),
        ("exp(a) * exp(b)", "exp(a + b)"),
        ("sqrt(b * b)", "sqrt(b**2)"),
        ("pdiv(a, b - b)", "1"),
        ("1 / (a*a - 6*a + 14)", "1/((a - 3)**2 + 5)"),
        ("sqrt(a*a - 2*a*b + b*b + c)", "sqrt(c + (a - b)**2)"),
        ("log(a) - log(c)", "log(a/c)"),
    ],
)
def test_formulas_get_shorter(text, short):
    assert export.infix(encode(contracted(decode(parse(text)))), NAMES) == short


def test_splitting_leaves_bare_distinct_terms():
    terms = split([parse("3 * a - 2 * a * b + 7"), parse("b * a")])
    assert sorted(export.infix(term, NAMES) for term in terms) == ["a", "a*b"]

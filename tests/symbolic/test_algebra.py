"""The normal form, the intervals and the exports, on random programs, against plain NumPy."""

import numpy as np
import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import deapx
from deapx.engine import primitives
from deapx.engine.code import Op, constant, nodes, symbol
from deapx.engine.expression import Parser
from deapx.engine.primitives import BY_NAME, BY_OPCODE
from deapx.models.formulas import Formulas
from deapx.symbolic import export
from deapx.symbolic.algebra import decode, encode, simplified, split, unprotected
from deapx.symbolic.intervals import bounds
from deapx.symbolic.rewriting import contracted
from deapx.symbolic.sympy_export import to_sympy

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
anything = programs(primitives.BUILTINS)
protected = programs([BY_NAME[name] for name in ("add", "sub", "mul", "div", "rlog", "aq", "plog", "psqrt")])


@given(smooth)
def test_the_normal_form_keeps_the_value(program):
    expected, tame = oracle(program)
    for form in (decode(program), decode(program, unprotected), contracted(decode(program))):
        assert oracle(encode(form))[0][tame] == pytest.approx(expected[tame], rel=1e-6)


@given(protected)
def test_protected_functions_keep_their_value_at_zero(program):
    whole = np.random.default_rng(0).integers(-1, 2, (40, 3)).astype(float)
    formulas = Formulas([program])
    before, after = formulas.values(whole), formulas.simplified([whole]).values(whole)
    assert after == pytest.approx(before, rel=1e-9, abs=1e-9)
    assert len(simplified(program)) <= len(program)


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("pdiv(a + a, b) + pdiv(c, 4)", "0.25*c + pdiv(2*a, b)"),
        ("pdiv(a*b, b)", "pdiv(a*b, b)"),
        ("pdiv(a - b, a - b) + pdiv(c, b - b) + rlog(a - a)", "2"),
        ("aq(a, b) + aq(a, b) - nand(a, b)", "2*aq(a, b) - nand_(a, b)"),
        ("7 + 0.3*(a + b + c + 2*a*b)", "0.3*(a + b + c + 2*a*b) + 7"),
        ("c[0]*a + a*c[0]", "2*a*c[0]"),
    ],
)
def test_simplifying_leaves_calls_whole(text, short):
    assert sorted(export.infix(simplified(parse(text)), NAMES)) == sorted(short)


def test_a_users_function_is_a_call_that_nothing_is_known_of():
    def twist(a):
        return a + 1

    language = deapx.Regression(X, X[:, 0], primitives=["add", twist], names=NAMES).language(None)
    program = simplified(language.parser().parse("twist(a + a) + twist(2*a) + twist(1)"))
    assert export.infix(program, NAMES, language.foreign) == "twist(1) + 2*twist(2*a)"
    assert bounds(program, BOX) is None
    symbols = sympy.symbols(NAMES)
    assert sympy.lambdify(symbols, to_sympy(program, symbols, language.foreign))(3, 0, 0) == 16


def test_a_very_deep_program():
    program = (WORDS["sin"] + WORDS["add"] + parse("b - b + a")) * 3000 + parse("c")
    short = simplified(program)
    assert len(short) < len(program) / 2 and bounds(short, BOX)[1] == 1
    assert oracle(short)[0] == pytest.approx(oracle(program)[0])
    assert export.infix(short, NAMES).count("sin") == 3000


@given(anything)
def test_intervals_hold_every_value(program):
    limits = bounds(program, BOX)
    assume(limits is not None)
    outputs, margin = oracle(program)[0], 1e-9 * (1 + max(map(abs, limits)))
    assert (limits[0] - margin <= outputs).all() and (outputs <= limits[1] + margin).all()


@pytest.mark.parametrize("text", ["1/b", "log(b)", "sqrt(a - 1)", "c/(a - 2)", "pdiv(a, b)", "rlog(b)", "exp(c**4)"])
def test_poles_and_gaps_are_seen(text):
    assert bounds(parse(text), BOX) is None


@given(anything)
def test_text_and_code_compute_what_the_model_does(program):
    expected, columns = oracle(program)[0], dict(enumerate(X.T.copy()))
    assume(np.isfinite(expected).all() and oracle(program)[1].any())
    value = Formulas([program]).values(X, numpy=True)[0]
    assert value == pytest.approx(expected, rel=1e-12)
    with np.errstate(all="ignore"):
        coded = eval(
            export.infix(program, NAMES, numpy=True), vars(primitives), dict(zip(NAMES, columns.values(), strict=True))
        )
    assert np.broadcast_to(coded, len(X)) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "where(a < 2, b, -c) + minimum(a, b) - maximum(b, 0.25)",
        "and_(a > 1, b >= 0) + 2 * or_(a <= 1, b == 0) + 4 * xor_(a != 1, b > 0) + 8 * not_(b > 1)",
        "pdiv(a, b > 0) + rlog(b * (a > 1)) + nand(a > 1, b) + 2 * nor(a > 2, b > 0)",
        "sin(a + 1.5707963267948966) + cos(b - 4.71238898038469) * cos(c + 3.141592653589793)",
        "tan(a) * arctan(-b) + arcsin(sin(c) / 2) - arccos(cos(a) / 3)",
        "aq(a, b) + plog(b) * psqrt(b) - a**1.5 / tanh(c) + cos(b)**2 * exp(-a)",
    ],
)
def test_sympy_computes_the_same(text):
    symbols = sympy.symbols(NAMES)
    expression = to_sympy(parse(text), symbols)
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

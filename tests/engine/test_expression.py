import ast
import math
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import ProgramError
from deapx.engine import code
from deapx.engine.code import Op, constant, symbol
from deapx.engine.expression import MAX_LENGTH, MAX_NESTING, Parser, ProgramTooLarge
from deapx.engine.primitives import BY_NAME

VOCABULARY = {name: symbol(builtin.opcode, builtin.arity) for name, builtin in BY_NAME.items()} | {
    "größe": symbol(Op.COLUMN, 0, 1),
    "x4": symbol(Op.COLUMN, 0, 0),
    "pi": constant(math.pi),
    "move": symbol(Op.FOREIGN),
}
PARSER = Parser(VOCABULARY, 5)
parse = PARSER.parse
OPCODES = {
    ast.Add: Op.ADD, ast.Sub: Op.SUB, ast.Mult: Op.MUL, ast.Div: Op.TRUEDIV, ast.Pow: Op.POW, ast.BitAnd: Op.AND,
    ast.BitOr: Op.OR, ast.BitXor: Op.XOR, ast.Lt: Op.LT, ast.LtE: Op.LE, ast.Gt: Op.GT, ast.GtE: Op.GE,
    ast.Eq: Op.EQ, ast.NotEq: Op.NE,
}  # fmt: skip


def column(index):
    return symbol(Op.COLUMN, 0, index)


def pythons_reading(node):
    """The program for Python's own syntax tree."""
    match node:
        case ast.Constant(value):
            return constant(float(value))
        case ast.Name(name) | ast.Attribute(attr=name):
            return VOCABULARY.get(name) or column(int(name[1:]))
        case ast.Subscript(ast.Name(name), ast.Constant(index) | ast.Tuple([_, ast.Constant(index)])):
            return symbol(Op.COLUMN if name == "x" else Op.PARAMETER, 0, index)
        case ast.Call(function, arguments):
            return b"".join(map(pythons_reading, [function, *arguments]))
        case ast.BinOp(left, operator, right):
            return symbol(OPCODES[type(operator)], 2) + pythons_reading(left) + pythons_reading(right)
        case ast.UnaryOp(ast.UAdd(), operand):
            return pythons_reading(operand)
        case ast.UnaryOp(ast.Invert(), operand):
            return symbol(Op.NOT, 1) + pythons_reading(operand)
        case ast.UnaryOp(ast.USub(), operand):
            first = code.nodes(inner := pythons_reading(operand))[0]
            return constant(-first.value) if first.opcode == Op.CONSTANT else symbol(Op.NEG, 1) + inner
        case ast.Compare(left, [operator, *more], [right, *rest]):
            pair = symbol(OPCODES[type(operator)], 2) + pythons_reading(left) + pythons_reading(right)
            return symbol(Op.AND, 2) + pair + pythons_reading(ast.Compare(right, more, rest)) if more else pair
    raise AssertionError(ast.dump(node))


def random_expression(rng, depth):
    def inner():
        return random_expression(rng, depth - 1)

    space, kind = rng.choice(["", " "]), rng.random()
    if depth == 0 or kind < 0.15:
        leaves = ["x0", "x[3]", "x[:, 2]", "x [ : ,1 ]", "c[7]", "größe", "np.pi", "move()", "move", "True", "2", ".5"]
        return rng.choice([*leaves, "3.", "1e-3", repr(rng.random()), f"{rng.random():.2f}", "1e400"])
    if kind < 0.65:
        return space.join(
            [inner(), rng.choice(["+", "-", "*", "/", "**", "&", "|", "^", "<", "<=", ">", ">=", "==", "!="]), inner()]
        )
    if kind < 0.8:
        return rng.choice("-+~") + space + inner()
    if kind < 0.9:
        return f"({space}{inner()})"
    name = rng.choice(["sin", "neg", "pdiv", "where", "and_"])
    return f"{rng.choice(['', 'np.'])}{name}{space}({', '.join(inner() for _ in range(BY_NAME[name].arity))})"


def is_one_tree(program):
    open_places = 1
    for node in code.nodes(program):
        if open_places == 0:
            return False
        open_places += node.arity - 1
    return open_places == 0


def test_agrees_with_pythons_reading_of_random_expressions():
    rng = random.Random(0)
    for _ in range(3000):
        text = random_expression(rng, rng.randrange(7))
        assert parse(text) == pythons_reading(ast.parse(text, mode="eval").body), text


@given(st.from_regex(r"([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE][-+]?[0-9]{1,3})?", fullmatch=True))
def test_literals_equal_pythons(text):
    assert parse(text) == constant(float(text))
    assert parse(f"-{text}") == constant(-float(text))


def test_short_decimals_and_edge_cases_are_exact():
    edges = ["9007199254740991", "9007199254740992", "9007199254740993", "1e22", "1e23", "4.9e-324", "1e-400"]
    edges += ["0e999999999999999999999", "1" * 5000, "0." + "0" * 30 + "1e31", "inf", "nan"]
    for text in [*edges, *(f"{n // 100:02}.{n % 100:02}" for n in range(10_000))]:
        assert parse(text) == constant(float(text)), text


def test_names():
    assert parse("x4") == column(0)  # the vocabulary wins
    assert parse("x[4]") == column(4)
    assert parse("größe".encode()) == column(1)
    assert parse("False") == constant(0)
    assert Parser({"x": column(1), "c": column(0)}, 2).parse("x[0]") == column(0)
    assert Parser({"`a ``b`` (kg)`": column(1)}, 2).parse("1+`a ``b`` (kg)`") == parse("1+x1")
    many = Parser({f"column_{index}": column(index) for index in range(3000)}, 3000)
    assert all(many.parse(f"column_{index}") == column(index) for index in range(3000))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("1 + sinn(x0)", r"Unknown name 'sinn' at character 5 of '1 \+ ▶sinn\(x0\)'. Did you mean 'sin'"),
        ("größe + größer", "'größer' at character 9"),
        ("__import__('os')", "Unknown name '__import__'"),
        ("`open + 1", r"Unknown name '`open \+ 1'"),
        ("add(x0)", "'add' takes 2 arguments"),
        ("sin(x0, x1)", "'sin' takes 1 argument,"),
        ("sin()", "'sin' takes 1"),
        ("move(1)", "'move' takes no arguments"),
        ("sin + 1", "without its brackets"),
        ("x0 +", "Expected a number.*at the end"),
        ("x0 // 2", "Expected a number"),
        ("x0 x1", "Expected an operator at character 4"),
        ("x0 = 1", "Expected an operator"),
        ("(1, 2)", "Expected an operator"),
        ("1\0", "Expected an operator"),
        ("2 * (x0 + 1", "never closed at character 5"),
        ("x0)", "never opened"),
        ("x5", "No such column"),
        ("x[:, 5]", "No such column"),
        ("x" + "9" * 30, "No such column"),
        ("x[-1]", "whole number"),
        ("c[99999999]", "whole number"),
        ("\ud800", "Unknown name"),
        (None, "must be text"),
    ],
)
def test_errors_say_what_and_where(text, message):
    with pytest.raises(ProgramError, match=message):
        parse(text)


def test_large_programs_need_no_recursion():
    assert parse("sin(" * MAX_NESTING + "x0" + ")" * MAX_NESTING) == symbol(Op.SIN, 1) * MAX_NESTING + column(0)
    terms = code.MAX_NODES // 2
    assert parse("+".join(["x0"] * terms)) == symbol(Op.ADD, 2) * (terms - 1) + column(0) * terms


@pytest.mark.parametrize(
    "text",
    [" " * MAX_LENGTH + "1", "(" * (MAX_NESTING + 1), "1+" * code.MAX_NODES + "1", "0<(" * 60 + "1" + ")<2" * 60],
    ids=["length", "nesting", "nodes", "doubling chains"],
)
def test_limits(text):
    with pytest.raises(ProgramTooLarge, match="limit"):
        parse(text)


def test_fuzz_gives_a_whole_program_or_our_error():
    rng, parsed = random.Random(1), 0
    for _ in range(6000):
        text = bytearray(random_expression(rng, 3).encode())
        for _ in range(rng.randrange(1, 3)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randrange(3)] = rng.choices(b"()[],:.-*<=xe19 \0\xff", k=rng.randrange(3))
        try:
            program = parse(bytes(text))
        except ProgramError:
            continue
        assert is_one_tree(program), text
        parsed += 1
    assert 500 < parsed < 5500


def test_survives_pickling():
    assert pickle.loads(pickle.dumps(PARSER)).parse("größe * 2") == parse("größe * 2")

"""Programs as text. The text keeps the order of every operation, so it computes what the program does, bit for bit."""

import keyword
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from deapx.core.messages import printable
from deapx.engine.code import Op, nodes
from deapx.engine.primitives import BY_OPCODE
from deapx.engine.stack import Foreign

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)


class Form(NamedTuple):
    """A template, the precedence of its result, and the least that each operand needs to go without brackets."""

    template: str
    precedence: int
    needs: tuple[int, ...]


ARITHMETIC: Mapping[int, Form] = {
    Op.ADD: Form("{} + {}", SUM, (SUM, PRODUCT)),
    Op.SUB: Form("{} - {}", SUM, (SUM, PRODUCT)),
    Op.MUL: Form("{} * {}", PRODUCT, (PRODUCT, SIGN)),
    Op.TRUEDIV: Form("{} / {}", PRODUCT, (PRODUCT, SIGN)),
}


def write_formula(
    program: bytes,
    name: Callable[[int, float], str],
    forms: Mapping[int, Form] = ARITHMETIC,
    number: Callable[[float], str] = repr,
) -> str:
    """`name` gives the name for an opcode and an index. A function that has no form is written as a call."""
    pieces: list[str] = []
    # Text to write, or for an operand the least precedence that it may have without brackets. The last comes next.
    agenda: list[str | int] = [SUM]
    for opcode, arity, value in nodes(program):
        while isinstance(least := agenda.pop(), str):
            pieces.append(least)
        if form := forms.get(opcode):
            texts, precedence, needs = form.template.split("{}"), form.precedence, form.needs
        elif arity:
            texts, precedence, needs = [f"{name(opcode, value)}(", *[", "] * (arity - 1), ")"], ATOM, (SUM,) * arity
        else:
            texts = [number(value) if opcode == Op.CONSTANT else name(opcode, value)]
            precedence, needs = SIGN if texts[0].startswith("-") else ATOM, ()
        bracketed = precedence < least
        pieces.append("(" * bracketed + texts[0])
        agenda.append(")" * bracketed)
        for need, text in zip(reversed(needs), reversed(texts[1:]), strict=True):
            agenda += (text, need)
    return "".join([*pieces, *map(str, reversed(agenda))])


def function_name(opcode: int, index: float, foreign: Sequence[Foreign]) -> str:
    """Of any symbol but a column. A user's own function and a built-in one never go by the same."""
    if opcode == Op.PARAMETER:
        return f"c[{index}]"
    if opcode >= Op.FOREIGN:
        return foreign[opcode - Op.FOREIGN].name
    names, taken = BY_OPCODE[opcode].names, {primitive.name for primitive in foreign}
    return next((name for name in names if name not in taken), f"np.{names[0]}")


def backticked(name: str) -> str:
    """How a formula writes a name that could be mistaken for anything else."""
    return "`" + printable(name).replace("`", "``") + "`"


def is_identifier(name: str) -> bool:
    """Whether Python reads the name as itself."""
    return name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)

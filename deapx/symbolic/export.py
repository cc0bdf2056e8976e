"""A program as text, in Python's notation or as NumPy code."""

from collections.abc import Mapping, Sequence

import numpy as np

from deapx.engine.code import Op
from deapx.engine.formula import ARITHMETIC, ATOM, POWER, PRODUCT, SIGN, SUM, Form, function_name, write_formula
from deapx.engine.primitives import BY_OPCODE, Builtin
from deapx.engine.stack import Foreign

INFIX: dict[int, Form] = {
    **ARITHMETIC,
    Op.MUL: Form("{}*{}", PRODUCT, (PRODUCT, POWER)),
    Op.TRUEDIV: Form("{}/{}", PRODUCT, (PRODUCT, POWER)),
    Op.NEG: Form("-{}", SIGN, (POWER,)),
    Op.SQUARE: Form("{}**2", POWER, (ATOM,)),
    Op.POW: Form("{}**{}", POWER, (ATOM, ATOM)),
}


def _numpy_call(builtin: Builtin) -> Form:
    """A function that NumPy lacks goes by its bare name. Tests give Booleans, which do not add up as numbers do."""
    name, is_test = builtin.function.__name__, Op.LT <= builtin.opcode < Op.WHERE
    template = f"{'1.0*' * is_test}{'np.' * hasattr(np, name)}{name}({', '.join(['{}'] * builtin.arity)})"
    return Form(template, PRODUCT if is_test else ATOM, (SUM,) * builtin.arity)


_NUMPY = {opcode: _numpy_call(builtin) for opcode, builtin in BY_OPCODE.items()} | INFIX


def infix(
    program: bytes, names: Sequence[str] | Mapping[int, str], foreign: Sequence[Foreign] = (), numpy: bool = False
) -> str:
    """With every digit and in the program's order of operations. `names` are those of the columns."""

    def name(opcode: int, index: float) -> str:
        return names[int(index)] if opcode == Op.COLUMN else function_name(opcode, index, foreign)

    return write_formula(program, name, _NUMPY if numpy else INFIX, lambda value: repr(value).removesuffix(".0"))

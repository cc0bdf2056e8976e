"""Programs as text."""

from collections.abc import Callable

from deapx.engine.code import Op, nodes

_INFIX: dict[int, tuple[str, int]] = {
    Op.ADD: (" + ", 1),
    Op.SUB: (" - ", 1),
    Op.MUL: (" * ", 2),
    Op.TRUEDIV: (" / ", 2),
}


def write_formula(program: bytes, name: Callable[[int, float], str]) -> str:
    """Infix text that keeps the order of every operation, so that it computes what the program does, bit for bit."""
    pieces: list[str] = []
    # Text to write, or for an operand the least precedence that it may have without brackets. The last comes next.
    agenda: list[str | int] = [0]
    for opcode, arity, value in nodes(program):
        while isinstance(least := agenda.pop(), str):
            pieces.append(least)
        if opcode in _INFIX:
            sign, precedence = _INFIX[opcode]
            if precedence < least:
                pieces.append("(")
                agenda.append(")")
            agenda += [precedence + 1, sign, precedence]
        elif arity:
            pieces.append(f"{name(opcode, value)}(")
            agenda += (")", *(0, ", ") * (arity - 1), 0)
        else:
            pieces.append(repr(value) if opcode == Op.CONSTANT else name(opcode, value))
    return "".join([*pieces, *map(str, reversed(agenda))])

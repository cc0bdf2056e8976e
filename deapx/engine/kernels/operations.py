"""What each opcode does to a block of rows.

An operand is an address in the buffer and a mask on the row offset. A mask of 0 keeps reading one vector, which is
how a constant serves a whole block without being copied. The target may be an operand's own slot.
"""

import math
from typing import Any

from deapx.engine.code import Op
from deapx.engine.kernels.compiler import inlined
from deapx.engine.kernels.elementary import SINE_REACH, exp, log, log_of_normal, sine, tanh
from deapx.engine.kernels.lanes import Lanes, absolute, load, negative, root, select, some, spread, store
from deapx.engine.layout import LANES

Operand = tuple[int, int]


@inlined
def arithmetic(opcode: int, memory: Any, target: int, a: Operand, b: Operand, rows: int) -> None:
    """+ − × and protected ÷. The caller passes `opcode` as a constant, so that each gets a loop with no branch."""
    for row in range(0, rows, LANES):
        x, y = load(memory, a[0] + (row & a[1])), load(memory, b[0] + (row & b[1]))
        if opcode == Op.ADD:
            result = x + y
        elif opcode == Op.SUB:
            result = x - y
        elif opcode == Op.MUL:
            result = x * y
        else:
            result = select(y == 0.0, 1.0, x / y)
        store(memory, target + row, result)


@inlined
def _logic(opcode: int, x: Lanes, y: Lanes) -> Lanes:
    if opcode == Op.LT:
        return x < y
    if opcode == Op.LE:
        return x <= y
    if opcode == Op.GT:
        return x > y
    if opcode == Op.GE:
        return x >= y
    if opcode == Op.EQ:
        return x == y
    if opcode == Op.NE:
        return x != y
    if opcode == Op.AND:
        return (x != 0.0) & (y != 0.0)
    if opcode == Op.OR:
        return (x != 0.0) | (y != 0.0)
    if opcode == Op.XOR:
        return (x != 0.0) ^ (y != 0.0)
    if opcode == Op.NAND:
        return (x == 0.0) | (y == 0.0)
    if opcode == Op.NOR:
        return (x == 0.0) & (y == 0.0)
    return x == 0.0


@inlined
def _simple(opcode: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    if opcode == Op.PSQRT:
        return root(absolute(x))
    if opcode == Op.AQ:
        return x / root(1.0 + y * y)
    if opcode == Op.TRUEDIV:
        return x / y
    if opcode == Op.SQUARE:
        return x * x
    if opcode == Op.NEG:
        return negative(x)
    if opcode == Op.ABS:
        return absolute(x)
    if opcode == Op.SQRT:
        return root(x)
    if opcode == Op.MIN:
        return select((x < y) | (x != x), x, y)
    if opcode == Op.MAX:
        return select((x > y) | (x != x), x, y)
    if opcode == Op.WHERE:
        return select(x != 0.0, y, z)
    return select(_logic(opcode, x, y), 1.0, 0.0)


@inlined
def _sines(phase: float, memory: Any, target: int, a: Operand, rows: int) -> None:
    for row in range(0, rows, LANES):
        x = load(memory, a[0] + (row & a[1]))
        huge = (absolute(x) > SINE_REACH) & (absolute(x) < math.inf)
        store(memory, target + row, select(huge, x, sine(x, phase)))
        if some(huge):
            for place in range(target + row, target + row + LANES):
                if abs(memory[place]) > SINE_REACH:
                    memory[place] = math.cos(memory[place]) if phase else math.sin(memory[place])


@inlined
def _circular(opcode: int, x: float) -> float:
    """These are rare enough to be left to libm."""
    if opcode == Op.TAN:
        return math.tan(x)
    if opcode == Op.ASIN:
        return math.asin(x)
    return math.acos(x) if opcode == Op.ACOS else math.atan(x)


@inlined
def other(opcode: int, memory: Any, target: int, a: Operand, b: Operand, c: Operand, rows: int) -> None:
    """Every opcode but those of `arithmetic`."""
    if opcode == Op.SIN or opcode == Op.COS:
        _sines(0.5 * (opcode == Op.COS), memory, target, a, rows)
    elif opcode == Op.EXP:
        for row in range(0, rows, LANES):
            store(memory, target + row, exp(load(memory, a[0] + (row & a[1]))))
    elif opcode == Op.TANH:
        for row in range(0, rows, LANES):
            store(memory, target + row, tanh(load(memory, a[0] + (row & a[1]))))
    elif opcode == Op.PLOG:
        for row in range(0, rows, LANES):
            store(memory, target + row, log_of_normal(1.0 + absolute(load(memory, a[0] + (row & a[1]))), spread(0.0)))
    elif opcode == Op.LOG or opcode == Op.RLOG:
        for row in range(0, rows, LANES):
            x = load(memory, a[0] + (row & a[1]))
            store(memory, target + row, log(x if opcode == Op.LOG else select(x == 0.0, 1.0, absolute(x))))
    elif Op.TAN <= opcode <= Op.ATAN:
        for row in range(rows):
            memory[target + row] = _circular(opcode, memory[a[0] + (row & a[1])])
    elif opcode == Op.POW:
        for row in range(rows):
            memory[target + row] = math.pow(memory[a[0] + (row & a[1])], memory[b[0] + (row & b[1])])
    else:
        for row in range(0, rows, LANES):
            x, y = load(memory, a[0] + (row & a[1])), load(memory, b[0] + (row & b[1]))
            store(memory, target + row, _simple(opcode, x, y, load(memory, c[0] + (row & c[1]))))

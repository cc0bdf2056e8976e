"""Boolean programs on 64 cases at a time. A table has a row of words for each input, then the target and a mask."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from deapx.engine.code import MAX_INDEX, Op
from deapx.engine.kernels.compiler import BYTES, INT_TABLE, INTS, kernel
from deapx.engine.kernels.words import arity_of, opcode_of

_SPAN = 32  # words done at a time, which bounds the stack however many cases there are


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _truth_tables() -> Any:
    """For each opcode, its outputs for the operands (a, b) = (0, 0), (0, 1), (1, 0), (1, 1), as full words."""
    tables = np.ones((Op.FOREIGN + 1, 4), np.int64)  # 1 marks an opcode that is not a gate
    gates = {Op.AND: "0001", Op.OR: "0111", Op.XOR: "0110", Op.NAND: "1110", Op.NOR: "1000", Op.NOT: "1100"}
    for opcode, outputs in gates.items():
        tables[opcode] = [-int(output) for output in outputs]
    return tables


_GATES = _truth_tables()
_FOREIGN = int(Op.FOREIGN)


@kernel(BYTES, INT_TABLE, INTS, INTS)
def count_hits(code: bytes, table: Any, lengths: Any, hits: Any) -> None:
    """The cases that each program gets right, or -1 for a program that is not made of gates alone."""
    words, inputs, width = np.frombuffer(code, np.int64), len(table) - 2, table.shape[1]
    longest = end = 0
    for length in lengths:
        longest = max(longest, length)
    stack = np.empty((longest, _SPAN), np.int64)
    for program in range(len(lengths)):
        begin, end = end, min(end + lengths[program], len(words))
        hits[program] = 0
        for start in range(0, width, _SPAN):
            span, top = np.uint64(min(_SPAN, width - start)), 0
            for position in range(end - 1, begin - 1, -1):
                opcode, arity = min(opcode_of(words[position]), _FOREIGN), arity_of(words[position])
                index = words[position] & MAX_INDEX
                if arity > top:
                    top = 0
                    break
                top += 1 - arity
                # Operands lie from the first, on top, down to the last, in whose place the result goes.
                out, first, middle = np.uint64(top - 1), np.uint64(top + arity - 2), np.uint64(top)
                if opcode == Op.COLUMN and index < inputs:
                    for at in range(span):
                        stack[out, at] = table[np.uint64(index), np.uint64(start) + at]
                elif opcode == Op.WHERE and arity == 3:
                    for at in range(span):
                        stack[out, at] ^= stack[first, at] & (stack[middle, at] ^ stack[out, at])
                elif _GATES[opcode, 0] != 1 and arity:
                    neither, right, left, both = _GATES[opcode]
                    for at in range(span):
                        a, b = stack[first, at], stack[out, at]
                        stack[out, at] = a & (b & both | ~b & left) | ~a & (b & right | ~b & neither)
                else:
                    top = 0
                    break
            if top != 1:
                hits[program] = -1
                break
            for at in range(np.int64(span)):
                hits[program] += _count_ones(~(stack[0, at] ^ table[inputs, start + at]) & table[-1, start + at])

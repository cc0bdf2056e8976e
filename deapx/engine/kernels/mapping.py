"""Grammatical evolution: mapping codons to text.

Genes are `bytes`, one unsigned 64-bit codon after another. A grammar is one table of integers, in which a rule is
known by its address and the start rule's is 0. A rule is the row (count of alternatives, height, size, recursive),
followed by a row (address of its items, height, size, recursive) for each alternative. An item is a byte of text,
REFERENCE plus a rule's address, or END. Size counts the expansions of the smallest derivation.

A kernel works in the `room` that it is given. If that is too little it says so, and its caller asks again with more.
"""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BOOL, BYTES, INT, INTS, inlined, kernel
from deapx.engine.kernels.words import as_bytes

CODON, ROW, HEIGHT, SIZE, RECURSIVE = 8, 4, 1, 2, 3
END, REFERENCE = -1, 256
INVALID, NO_ROOM = -1, -2


@inlined
def _remainder(codons: Any, digits: bytes, index: int, count: int) -> Any:
    """A codon modulo `count`. Codons past 64 bits come as base-256 `digits`, and `codons` then holds their ends."""
    if len(digits) == 0:
        return np.int64(codons[index] % np.uint64(count))
    remainder = 0
    for at in range(np.int64(codons[index - 1]) if index else 0, np.int64(codons[index])):
        remainder = (remainder * 256 + digits[at]) % count
    return remainder


@kernel(INTS, BYTES, BYTES, INT, BOOL, INT, INT, BOOL)
def derive(
    table: Any, genes: bytes, digits: bytes, wraps: int, eager: bool, depth_limit: int, room: int, trace: bool
) -> tuple[Any, int, int, Any]:
    """The text, the codons used (or INVALID, or NO_ROOM) and the depth. `room` bounds both bytes and expansions.

    With `trace`, also an int32 row (rule, level, first codon, end codon) for each expansion, in pre-order.
    """
    codons = np.frombuffer(genes, np.uint64)
    text = np.empty(room, np.uint8)
    # Two entries a level (the item to go back to, and the expansion's number), and then the trace.
    rows = 2 * min(depth_limit, room + 1)
    work = np.empty(rows + ROW * room * trace, np.int32)
    length = used = index = level = deepest = expansions = 0
    item, at = REFERENCE, 0
    while True:
        if item >= REFERENCE:
            rule, level = item - REFERENCE, level + 1
            deepest = max(deepest, level)
            if level >= depth_limit or expansions == room:
                used = INVALID if level >= depth_limit else NO_ROOM
                break
            work[2 * level - 2], work[2 * level - 1] = at, rows + ROW * expansions
            if trace:
                row = rows + ROW * expansions
                work[row], work[row + 1], work[row + 2] = rule, level, used
            expansions += 1
            choice = 0
            if eager or table[rule] > 1:
                if index == len(codons):
                    if wraps == 0 or index == 0:
                        used = INVALID
                        break
                    index, wraps = 0, wraps - 1
                choice = _remainder(codons, digits, index, table[rule])
                index, used = index + 1, used + 1
            at = table[rule + ROW + ROW * choice]
        elif item == END:
            level -= 1
            at = work[2 * level]
            if trace:
                work[work[2 * level + 1] + 3] = used
            if level == 0:
                break
        elif length == room:
            used = NO_ROOM
            break
        else:
            text[np.uint64(length)] = item
            length += 1
        item, at = table[np.uint64(at)], at + 1
    traced = ROW * expansions * (trace & (used >= 0))
    for entry in range(traced):
        work[entry] = work[rows + entry]
    return as_bytes(text, length * (used >= 0)), used, deepest + 1, as_bytes(work, 4 * traced)

"""Mutating codons. `mapping` gives the layout of genes."""

import math
from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BOOL, BYTES, INT, inlined, kernel
from deapx.engine.kernels.draws import below, uniform
from deapx.engine.kernels.mapping import CODON
from deapx.engine.kernels.words import as_bytes


@inlined
def _redraw(state: Any, codon: Any, codon_size: int) -> Any:
    """Any other value."""
    if codon >= np.uint64(codon_size):
        return np.uint64(below(state, codon_size))
    value = np.uint64(below(state, codon_size - 1))
    return value + np.uint64(value >= codon)


@kernel(BYTES, INT, INT, BOOL, INT, INT)
def mutate(genes: bytes, used: int, least: int, tail: bool, codon_size: int, seed: int) -> tuple[Any, int]:
    """The genes with codons changed at rate 1 / `used`, and how many used ones changed: `least` or more."""
    state = np.empty(1, np.uint64)
    state[0] = seed
    old = np.frombuffer(genes, np.uint64)
    new = np.empty(len(old), np.uint64)
    for at in range(len(old)):
        new[np.uint64(at)] = old[np.uint64(at)]
    used = min(max(used, 1), len(old))
    scale = 1.0 / math.log1p(-1.0 / max(used, 1))
    at, changed = -1, 0
    while True:  # the gaps between mutations are geometric
        at += 1 + np.int64(math.log(1.0 - uniform(state)) * scale)  # type: ignore[assignment]
        if at >= (len(old) if tail else used):
            break
        new[at] = _redraw(state, old[at], codon_size)
        changed += at < used
    while changed < min(least, used):
        at = below(state, used)
        changed += new[at] == old[at]
        new[at] = _redraw(state, old[at], codon_size)
    return as_bytes(new, CODON * len(new)), changed

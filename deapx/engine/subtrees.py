"""Where the subtrees of a program lie."""

import functools

import numpy as np
from numpy.typing import NDArray

from deapx.engine import kernels
from deapx.engine.code import WORD


def subtree_ends(program: bytes) -> NDArray[np.int64]:
    """For each node, the position after its subtree."""
    ends = np.empty(len(program) // WORD, np.int64)
    kernels.shape.find_ends(program, ends)
    return ends


@functools.lru_cache(maxsize=4096)
def spans(program: bytes) -> list[tuple[int, int]]:
    """Where each subtree starts and ends, in bytes and in prefix order."""
    return [(start * WORD, end * WORD) for start, end in enumerate(subtree_ends(program).tolist())]

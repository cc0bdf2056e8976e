"""Reading the words of `deapx.engine.code` inside a kernel."""

from deapx.engine.code import ARITY_SHIFT, MAX_ARITY, MAX_OPCODE, OPCODE_SHIFT, TAG, TAG_SHIFT
from deapx.engine.kernels.compiler import inlined


@inlined
def arity_of(word: int) -> int:
    return word >> ARITY_SHIFT & MAX_ARITY if word >> TAG_SHIFT == TAG else 0


@inlined
def opcode_of(word: int) -> int:
    return word >> OPCODE_SHIFT & MAX_OPCODE if word >> TAG_SHIFT == TAG else 0

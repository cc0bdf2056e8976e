"""Reading the words of `deapx.engine.code` inside a kernel, and handing bytes back."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from deapx.engine.code import ARITY_SHIFT, MAX_ARITY, MAX_OPCODE, OPCODE_SHIFT, TAG, TAG_SHIFT
from deapx.engine.kernels.compiler import BYTES, inlined


@inlined
def arity_of(word: int) -> int:
    return word >> ARITY_SHIFT & MAX_ARITY if word >> TAG_SHIFT == TAG else 0


@inlined
def opcode_of(word: int) -> int:
    return word >> OPCODE_SHIFT & MAX_OPCODE if word >> TAG_SHIFT == TAG else 0


@intrinsic  # type: ignore[untyped-decorator]
def as_bytes(_: Any, array: Any, length: Any) -> Any:
    """An array's first `length` bytes. Python receives them as `bytes`, for a tenth of the cost of an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_helper(builder, array, arguments[0])
        result = context.make_helper(builder, BYTES)
        result.meminfo, result.nitems = source.meminfo, arguments[1]
        result.data = builder.bitcast(source.data, result.data.type)
        context.nrt.incref(builder, array, arguments[0])
        return result._getvalue()

    return BYTES(array, types.intp), generate

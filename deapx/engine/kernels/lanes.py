"""A Numba type for 16 values in SIMD registers.

Kernels spell their vectors out and do not rely on LLVM to find them. That saves the alias checks and remainder loops
round every short sweep, and it fixes the order of every sum whatever the CPU's vector width. A number that meets a
vector is broadcast. Every operation rounds as its scalar twin does.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from deapx.engine.layout import LANES

Lanes = Any
_ELEMENTS = {"real": ir.DoubleType(), "whole": ir.IntType(64), "flag": ir.IntType(1)}
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: str) -> None:
        self.element = element
        super().__init__(f"lanes[{element}]")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_ELEMENTS[vector.element], LANES))


REAL, WHOLE, FLAG = Vector("real"), Vector("whole"), Vector("flag")
_REALS, _WHOLES = ir.VectorType(_ELEMENTS["real"], LANES), ir.VectorType(_ELEMENTS["whole"], LANES)


def _lowering(emit: Callable[..., Any], operands: Vector) -> Callable[..., Any]:
    """Numba's code generator for `emit(builder, *vectors)`."""

    def broadcast(context: Any, builder: Any, value: Any, kind: Any) -> Any:
        if isinstance(kind, Vector):
            return value
        value = context.cast(builder, value, kind, types.float64 if operands == REAL else types.int64)
        empty = ir.VectorType(value.type, LANES)(ir.Undefined)
        return builder.shuffle_vector(builder.insert_element(empty, value, ir.IntType(32)(0)), empty, _INDICES(None))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(broadcast(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return generate


def _operator(function: Any, operands: Vector, result: Vector, emit: Callable[..., Any]) -> None:
    @infer_global(function)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, _: Any) -> Any:
            return result(*map(types.unliteral, arguments)) if operands in arguments else None

    for kinds in ((operands, operands), (operands, types.Number), (types.Number, operands)):
        lower_builtin(function, *kinds)(_lowering(emit, operands))


def _comparison(relation: str) -> Callable[..., Any]:
    if relation == "!=":
        return lambda builder, a, b: builder.fcmp_unordered(relation, a, b)
    return lambda builder, a, b: builder.fcmp_ordered(relation, a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _operator(getattr(operator, _name), REAL, REAL, getattr(ir.IRBuilder, _instruction))
for _name, _relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _operator(getattr(operator, _name), REAL, FLAG, _comparison(_relation))
for _name, _instruction in {"add": "add", "sub": "sub", "lshift": "shl", "rshift": "lshr", "xor": "xor"}.items():
    _operator(getattr(operator, _name), WHOLE, WHOLE, getattr(ir.IRBuilder, _instruction))
for _name in ("and_", "or_", "xor"):
    _operator(getattr(operator, _name), FLAG, FLAG, getattr(ir.IRBuilder, _name))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_REALS, [_REALS] * len(values))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64"), values)

    return emit


def _unary(result: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, value: (result(value), _lowering(emit, REAL)))


def _ternary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b, c: (REAL(a, b, c), _lowering(emit, REAL)))


def _halving_sum(builder: Any, vector: Any) -> Any:
    while (half := vector.type.count // 2) >= 1:
        picks = (ir.VectorType(ir.IntType(32), half)(list(range(start, start + half))) for start in (0, half))
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _any_flag(builder: Any, flags: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(LANES)(0))


spread = _unary(REAL, lambda _, value: value)
negative = _unary(REAL, ir.IRBuilder.fneg)
absolute = _unary(REAL, _llvm("fabs"))
root = _unary(REAL, _llvm("sqrt"))
to_bits = _unary(WHOLE, lambda builder, value: builder.bitcast(value, _WHOLES))
from_bits = _unary(REAL, lambda builder, value: builder.bitcast(value, _REALS))
total = _unary(types.float64, _halving_sum)
some = _unary(types.boolean, _any_flag)
fma = _ternary(_llvm("fma"))
select = _ternary(ir.IRBuilder.select)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """Where the vector at a flat index of a C-contiguous array lies. NUMBA_BOUNDSCHECK covers both of its ends."""
    parts = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, end, parts.nitems)
    return builder.bitcast(builder.gep(parts.data, [index], inbounds=True), _REALS.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=8)

    return REAL(array, types.int64), generate


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=8)
        return context.get_dummy_value()

    return types.none(array, types.int64, REAL), generate


load, store = intrinsic(_load), intrinsic(_store)

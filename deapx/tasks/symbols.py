"""Primitive sets from a list of names and functions."""

import keyword
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import gp

from deapx.core.errors import OptionError, check_number
from deapx.core.messages import suggestion
from deapx.core.randomness import generator
from deapx.core.signatures import required_arguments
from deapx.engine.formula import is_identifier
from deapx.engine.primitives import BY_NAME, arity_if_known

Primitive = str | Callable[..., Any] | tuple[Callable[..., Any], int]
"""A built-in name, a function, or a function with its arity."""

_CONSTANT = "constant"


@dataclass(frozen=True)
class Uniform:
    """Draws from the run's generator, also after pickling. A `partial` of `random.uniform` would take a copy along."""

    low: float
    high: float

    def __call__(self) -> float:
        return self.low + (self.high - self.low) * generator().random()


def check_constants(constants: Any) -> tuple[float, float] | None:
    if constants is None:
        return None
    if not isinstance(constants, tuple | list) or len(constants) != 2:
        raise OptionError(f"constants must be a range (low, high), or None for no constants, not {constants!r}.")
    low = check_number("The low end of constants", constants[0])
    return low, check_number("The high end of constants", constants[1], low)


def primitive_set(primitives: Sequence[Primitive], names: Sequence[str], constants: tuple[float, float] | None) -> Any:
    """A `gp.PrimitiveSet` with one argument for each name."""
    if isinstance(primitives, str) or not len(primitives):
        raise OptionError(f'primitives must be a list such as ["add", "mul", math.sin], not {primitives!r}.')
    functions: dict[str, tuple[Callable[..., Any], int]] = {}
    for primitive in primitives:
        name, function, arity = _resolve(primitive)
        while name in functions and functions[name][0] is not function:
            name += "_"
        functions[name] = function, arity
    pset = gp.PrimitiveSet("main", len(names))
    taken = {*functions, *BY_NAME, _CONSTANT, "np", "inf", "nan", *pset.arguments}
    own = {name for name in names if is_identifier(name) and name not in taken}
    for column, name in enumerate(names):
        if name not in own or name in taken:
            name = f"x{column}"
            while name in own or name in taken:
                name += "_"
        taken.add(name)
        pset.renameArguments(**{f"ARG{column}": name})
    for name, (function, arity) in functions.items():
        pset.addPrimitive(function, arity, name)
    if constants is not None:
        pset.addEphemeralConstant(_CONSTANT, Uniform(*constants))
    return pset


def _resolve(primitive: Any) -> tuple[str, Callable[..., Any], int]:
    if isinstance(primitive, str):
        if primitive not in BY_NAME:
            raise OptionError(f"Unknown primitive {primitive!r}. {suggestion(primitive, BY_NAME)}")
        builtin = BY_NAME[primitive]
        return primitive + "_" * keyword.iskeyword(primitive), builtin.function, builtin.arity
    function, arity = primitive if isinstance(primitive, tuple) else (primitive, None)
    if not callable(function):
        raise OptionError(f"A primitive is a name, a function or a pair (function, arity), not {primitive!r}.")
    name = getattr(function, "__name__", "")
    return name if is_identifier(name) else "f", function, arity or arity_if_known(function) or _arity(function)


def _arity(function: Callable[..., Any]) -> int:
    if isinstance(function, np.ufunc):
        return function.nin
    if arity := len(required_arguments(function)):
        return arity
    raise OptionError(f"Cannot tell how many arguments {function!r} takes. Give it as a pair: (function, 2).")

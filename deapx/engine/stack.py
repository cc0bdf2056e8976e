"""Runs a program with plain NumPy calls. This is the path for primitives that the kernels do not know."""

import math
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapx.engine.code import WORD, Op, nodes
from deapx.engine.primitives import BY_OPCODE, vectorised
from deapx.errors import ProgramError

_REMEMBERED_VALUES = 2_000_000


class Foreign(NamedTuple):
    """A user's own function, with the types that it declared for its arguments, or (with none) a terminal's value."""

    name: str
    value: Any
    argument_types: tuple[type, ...] = ()


class StackMachine:
    """A value is a column, a list of what a function returned row by row, or a 1-tuple that holds for all rows."""

    def __init__(self, columns: NDArray[np.float64], foreign: Sequence[Foreign]) -> None:
        self.columns, self.foreign, self.rows = columns, foreign, columns.shape[1]
        # Calling Python for each row is slow enough to make keeping the results of subtrees pay.
        self._remembered: dict[bytes, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns, self.foreign)

    def output(self, program: bytes) -> NDArray[np.float64]:
        """The program's output for each row."""
        stack: list[tuple[Any, int]] = []  # values, each with the position at which its subtree ends
        with np.errstate(all="ignore"):
            for position, (opcode, arity, detail) in reversed(list(enumerate(nodes(program)))):
                operands = [stack.pop() for _ in range(arity)]
                end = operands[-1][1] if arity else position + 1
                arguments = [value for value, _ in operands]
                value: Any
                if opcode == Op.CONSTANT:
                    value = (detail,)
                elif opcode == Op.COLUMN:
                    value = self.columns[int(detail)]
                elif opcode == Op.PARAMETER:
                    raise ProgramError("Fitted constants such as c[0] work only in regression with one program.")
                elif opcode < Op.FOREIGN:
                    value = BY_OPCODE[opcode].function(*map(_numbers, arguments))
                else:
                    subtree = program[position * WORD : end * WORD]
                    value = self._call(self.foreign[opcode - Op.FOREIGN], arguments, subtree)
                stack.append((value, end))
        return np.broadcast_to(_numbers(stack[0][0]), self.rows)

    def _call(self, primitive: Foreign, arguments: list[Any], subtree: bytes) -> Any:
        function, typed = primitive.value, list(zip(arguments, primitive.argument_types, strict=True))
        if not typed:
            return (function,)
        if isinstance(function, np.ufunc | vectorised):
            # Copies, since a function may write into its arguments.
            result = np.asarray(function(*(np.array(self._column(value, kind)) for value, kind in typed)))
            if result.shape not in ((), (self.rows,)):
                raise ProgramError(f"{primitive.name} returned shape {result.shape} for columns of {self.rows} rows.")
            return np.broadcast_to(result, self.rows)
        if (known := self._remembered.get(subtree)) is None:
            if len(self._remembered) * self.rows > _REMEMBERED_VALUES:
                self._remembered.clear()
            known = self._remembered[subtree] = _row_by_row(function, [self._cells(*pair) for pair in typed])
        return known

    def _column(self, value: Any, kind: type) -> NDArray[Any]:
        column = _numbers(value)
        return np.broadcast_to(column.astype(kind) if kind in (bool, int) else column, self.rows)

    def _cells(self, value: Any, kind: type) -> list[Any]:
        if isinstance(value, list):
            return value
        if isinstance(value, tuple) and not isinstance(value[0], float):
            return list(repeat(value[0], self.rows))
        return list(self._column(value, kind).tolist())


def _row_by_row(function: Callable[..., Any], arguments: list[list[Any]]) -> list[Any]:
    """A row on which Python's arithmetic raises gets NaN, where NumPy's would have given a non-finite number."""
    results: list[Any] = []
    calls = map(function, *arguments)
    while len(results) < len(arguments[0]):
        try:
            results.extend(calls)
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not str(error).startswith(("math domain", "cannot convert float")):
                raise
            results.append(math.nan)
    return results


def _numbers(value: Any) -> NDArray[np.float64]:
    array = np.asarray(value)
    if array.dtype.kind == "c":  # (-1.0) ** 0.5
        array = np.where(array.imag == 0, array.real, math.nan)
    return array.astype(np.float64, copy=False)

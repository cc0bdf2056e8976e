"""Runs a program with plain NumPy calls. This is the path for primitives that the kernels do not know."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import ProgramError
from deapx.engine.code import WORD, Node, Op, nodes
from deapx.engine.primitives import BY_OPCODE, vectorised
from deapx.engine.subtrees import subtree_ends

_FLOAT = np.dtype(np.float64)
_REMEMBERED_VALUES, _LARGEST_REMEMBERED = 2**22, 500


class Foreign(NamedTuple):
    """A user's own function, with the types that it declared for its arguments, or (with none) a terminal's value."""

    name: str
    value: Any
    argument_types: tuple[type, ...] = ()


class StackMachine:
    """A value is a column, a list of the objects that a function returned, or a 1-tuple that holds for all rows.

    Python's calls are slow enough to make it pay to remember the values of recent subtrees.
    """

    def __init__(self, columns: NDArray[np.float64], foreign: Sequence[Foreign]) -> None:
        self.columns, self.foreign, self.rows = columns, foreign, columns.shape[1]
        self._recent: dict[bytes, Any] = {}
        self._older: dict[bytes, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns, self.foreign)

    def output(self, program: bytes) -> NDArray[np.float64]:
        """The program's output for each row, or one value for all of them. It must not be changed."""
        ends = subtree_ends(program)
        waiting: list[tuple[Node, bytes, list[Any]]] = []  # functions, with their subtree and their arguments so far
        position = 0
        with np.errstate(all="ignore"):
            while True:
                end = int(ends[position])
                subtree = program[position * WORD : end * WORD] if end - position <= _LARGEST_REMEMBERED else b""
                if (value := self._recent.get(subtree, self._older.get(subtree))) is None:
                    [node] = nodes(program[position * WORD : (position + 1) * WORD])
                    waiting.append((node, subtree, []))
                    position += 1
                else:
                    position = end
                while value is not None or len(waiting[-1][2]) == waiting[-1][0].arity:
                    if value is None:
                        node, subtree, arguments = waiting.pop()
                        value = self._apply(node, arguments)
                    self._remember(subtree, value)
                    if not waiting:
                        return _numbers(value)
                    waiting[-1][2].append(value)
                    value = None

    def _remember(self, subtree: bytes, value: Any) -> None:
        if len(self._recent) * max(self.rows, 500) > _REMEMBERED_VALUES:
            self._recent, self._older = {}, self._recent
        if subtree:
            self._recent[subtree] = value

    def _apply(self, node: Node, arguments: list[Any]) -> Any:
        if node.opcode == Op.CONSTANT:
            return (node.value,)
        if node.opcode == Op.COLUMN:
            return self.columns[int(node.value)]
        if node.opcode == Op.PARAMETER:
            raise ProgramError("Fitted constants such as c[0] work only in regression with one program.")
        if node.opcode < Op.FOREIGN:
            return BY_OPCODE[node.opcode].function(*map(_numbers, arguments))
        name, function, kinds = self.foreign[node.opcode - Op.FOREIGN]
        if not arguments:
            return (function,)
        if not isinstance(function, np.ufunc | vectorised):
            return _row_by_row(function, list(map(self._cells, arguments, kinds)))
        result = np.array(function(*map(self._column, arguments, kinds)), ndmin=1)
        if result.shape not in ((1,), (self.rows,)):
            raise ProgramError(f"{name} returned shape {result.shape} for columns of {self.rows} rows.")
        return result

    def _column(self, value: Any, kind: type) -> NDArray[Any]:
        """A copy, since a function may write into its arguments."""
        return np.full(self.rows, _numbers(value)).astype(kind if kind in (bool, int) else float, copy=False)

    def _cells(self, value: Any, kind: type) -> list[Any]:
        if isinstance(value, list):
            return value
        if isinstance(value, tuple) and not isinstance(value[0], float):
            return [value[0]] * self.rows
        cells: list[Any] = self._column(value, kind).tolist()
        return cells


def _row_by_row(function: Callable[..., Any], arguments: list[list[Any]]) -> Any:
    """A row on which Python's arithmetic raises gets NaN, where NumPy's would have given a non-finite number."""
    results: list[Any] = []
    calls = map(function, *arguments)
    while True:
        try:
            results.extend(calls)
            break
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not str(error).startswith(("math domain", "cannot convert float")):
                raise
            results.append(math.nan)
    return np.array(results, np.float64) if set(map(type, results)) in ({float}, {float, int}) else results


def _numbers(value: Any) -> NDArray[np.float64]:
    array = np.asarray(value)
    if array.dtype is _FLOAT:
        return array
    if array.dtype.kind == "c":  # (-1.0) ** 0.5
        array = np.where(array.imag == 0, array.real, math.nan)
    return array.astype(np.float64, copy=False)

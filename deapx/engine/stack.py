"""Runs a program with plain NumPy calls. This is the path for primitives that the kernels do not know."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import ProgramError
from deapx.engine.code import WORD, Node, Op, nodes
from deapx.engine.primitives import BY_OPCODE, is_test, vectorised
from deapx.engine.subtrees import subtree_ends

_FLOAT = np.dtype(np.float64)
_REMEMBERED_VALUES, _LARGEST_REMEMBERED = 2**22, 500
_TRUTH, _WHOLE = {bool, np.bool_}, {int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
_DOMAIN_ERRORS = ("math domain", "expected a ", "cannot convert float")


class Foreign(NamedTuple):
    """A user's own function, with the types that it declared for its arguments, or (with None) a terminal's value.

    `builtins` has the function that the same primitive set gave for each opcode, such as `np.add` or `operator.add`.
    """

    name: str
    value: Any
    argument_types: tuple[type, ...] | None = None
    builtins: Mapping[int, Callable[..., Any]] = {}


class StackMachine:
    """A value is a column, a list of the objects that a function returned, or a 1-tuple that holds for all rows.

    Python's calls are slow enough to make it pay to remember the values of recent subtrees. Functions are given floats,
    so a program in which that could change a result is run on Python's objects, as `gp.compile` would run it.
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
                        if arguments and self._types_matter(node, arguments):
                            return self._output_on_objects(program)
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
        name, function, kinds, _ = self.foreign[node.opcode - Op.FOREIGN]
        if kinds is None:
            return (function,)
        if isinstance(function, np.ufunc | vectorised):
            return self._on_columns(name, function, list(map(self._column, arguments, kinds)))
        results = _row_by_row(function, list(map(self._cells, arguments, kinds)), self.rows)
        types = set(map(type, results))
        if types == {float, int} and not any(isinstance(each.value, np.ufunc) for each in self.foreign):
            types = {float}  # such as the 1 of a protected division, which only a ufunc could treat differently
        return np.array(results, np.float64) if types == {float} else results

    def _on_columns(self, name: str, function: Callable[..., Any], columns: list[NDArray[Any]]) -> NDArray[Any]:
        result = np.array(function(*columns), ndmin=1)
        if result.shape not in ((1,), (self.rows,)):
            raise ProgramError(f"{name} returned shape {result.shape} for columns of {self.rows} rows.")
        return result

    def _types_matter(self, node: Node, arguments: list[Any]) -> bool:
        """`np.add(True, True)` is True, `np.sin(True)` has three digits, and `np.reciprocal(2)` is 0."""
        if node.opcode < Op.FOREIGN:
            operands = arguments[node.opcode == Op.WHERE :]
            return not is_test(node.opcode) and all(_holds(each, _TRUTH | _WHOLE) for each in operands)
        _, function, kinds, _ = self.foreign[node.opcode - Op.FOREIGN]
        undeclared = [each for each, kind in zip(arguments, kinds or (), strict=True) if kind not in (bool, int)]
        if isinstance(function, np.ufunc):
            return len(undeclared) == len(arguments) and all(_holds(each, _TRUTH | _WHOLE) for each in arguments)
        return any(_holds(each, _TRUTH) for each in undeclared)

    def _output_on_objects(self, program: bytes) -> NDArray[np.float64]:
        stack: list[list[Any]] = []
        for node in reversed(nodes(program)):
            arguments = [stack.pop() for _ in range(node.arity)]
            if not arguments:
                stack.append(self._cells(self._apply(node, []), object))
                continue
            try:
                stack.append(self._on_objects(node, arguments))
            except (TypeError, ValueError):  # NumPy refuses True - True and 2 ** -1, so they count as floats
                stack.append(self._on_objects(node, [list(map(_as_float, cells)) for cells in arguments]))
        return _numbers(stack[0])

    def _on_objects(self, node: Node, arguments: list[list[Any]]) -> list[Any]:
        if node.opcode < Op.FOREIGN:
            function = self.foreign[0].builtins.get(node.opcode, BY_OPCODE[node.opcode].function)
            return _row_by_row(function, arguments, self.rows)
        name, function, kinds, _ = self.foreign[node.opcode - Op.FOREIGN]
        for at, kind in enumerate(kinds or ()):
            if kind in (bool, int):
                arguments[at] = [kind(x) if isinstance(x, float) and math.isfinite(x) else x for x in arguments[at]]
        if isinstance(function, vectorised):
            return list(np.broadcast_to(self._on_columns(name, function, list(map(np.array, arguments))), self.rows))
        return _row_by_row(function, arguments, self.rows)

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


def _row_by_row(function: Callable[..., Any], arguments: list[list[Any]], rows: int) -> list[Any]:
    """A row on which Python's arithmetic raises gets NaN, where NumPy's would have given a non-finite number."""
    results: list[Any] = []
    calls = map(function, *arguments) if arguments else map(operator.call, [function] * rows)
    while True:
        try:
            results.extend(calls)
            return results
        except (ArithmeticError, ValueError) as error:
            if isinstance(error, ValueError) and not str(error).startswith(_DOMAIN_ERRORS):
                raise
            results.append(math.nan)


def _holds(value: Any, types: set[Any]) -> bool:
    return value.dtype.type in types if isinstance(value, np.ndarray) else not types.isdisjoint(map(type, value))


def _as_float(cell: Any) -> Any:
    return float(cell) if type(cell) in _TRUTH | _WHOLE else cell


def _numbers(value: Any) -> NDArray[np.float64]:
    array = np.asarray(value)
    if array.dtype is _FLOAT:
        return array
    if array.dtype.kind == "c":  # (-1.0) ** 0.5
        array = np.where(array.imag == 0, array.real, math.nan)
    return array.astype(np.float64, copy=False)

"""The bridge between a DEAP primitive set and the engine's programs."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral, Real
from types import BuiltinFunctionType
from typing import Any

import numpy as np
from deap import gp

from deapx.core.errors import OptionError, ProgramError
from deapx.core.messages import counted
from deapx.engine import kernels
from deapx.engine.code import MAX_ARITY, MAX_NODES, MAX_OPCODE, WORD, Op, constant, nodes, symbol
from deapx.engine.expression import Parser
from deapx.engine.formula import backticked, function_name, write_formula
from deapx.engine.primitives import BY_NAME, is_test, recognise, vectorised
from deapx.engine.stack import Foreign
from deapx.engine.table import Floats, Table

_BITWISE = {id(operator.and_): "and_", id(operator.or_): "or_", id(operator.xor): "xor_"}
_WHOLE_DIVISIONS = set(map(id, (np.reciprocal, np.floor_divide, np.remainder, np.fmod)))
_LARGEST_KEPT_WHOLE = 10_000  # each takes an opcode


class Language:
    """The words for a primitive set's nodes.

    `constants` is the range of its random constants, and `ranges` what a grammar's `GE_RANGE:name` may refer to.
    `adfs` are the sets that this one may call. An ADF's language shares its opcodes with that of the `main` set.
    """

    def __init__(
        self,
        pset: Any,
        column_names: Sequence[str] | None = None,
        constants: tuple[float, float] | None = None,
        ranges: dict[str, int] | None = None,
        *,
        adfs: Sequence[Any] = (),
        main: "Language | None" = None,
    ) -> None:
        for each in (pset, *adfs):
            if not isinstance(each, gp.PrimitiveSetTyped):
                raise OptionError(f"pset must be a gp.PrimitiveSet or gp.PrimitiveSetTyped, not {type(each).__name__}.")
        self.pset, self.constants, self.ranges = pset, constants, ranges or {}
        self.column_names = list(pset.arguments if column_names is None else column_names)
        self.columns = len(pset.arguments)
        self.foreign: list[Foreign] = main.foreign if main else []
        self._words: dict[str, bytes] = {}
        self._builtins: dict[int, Callable[..., Any]] = main._builtins if main else {}
        self._keeps_types: bool = main._keeps_types if main else _types_can_matter([pset, *adfs])
        self.calls: dict[bytes, int] = {}
        """The word of each call to an ADF, and that one's position in `adfs`."""
        for position, adf in enumerate(adfs):
            if adf.name in pset.mapping and adf.name not in self._words:
                self.calls[self._add_call(adf)] = position
        for node in pset.mapping.values():  # now, so that opcodes do not depend on the order of first use
            if not isinstance(node, type):
                self.word(node)

    @property
    def vocabulary(self) -> dict[str, bytes]:
        """The word for each name that program text may use. The set's own names win over the built-in ones."""
        names = {name: symbol(builtin.opcode, builtin.arity) for name, builtin in BY_NAME.items()}
        own = {name: node for name, node in self.pset.mapping.items() if name.isidentifier()}
        names |= {"ln": names["log"], "pi": constant(math.pi)}
        quoted = {self._name(Op.COLUMN, index): symbol(Op.COLUMN, 0, index) for index in range(self.columns)}
        return names | quoted | {name: self.word(node) for name, node in own.items() if not isinstance(node, type)}

    def parser(self) -> Parser:
        """For program text over this set."""
        numeric = any(Op.ADD <= nodes(word)[0].opcode < Op.LT for word in self._words.values())
        return Parser(self.vocabulary, self.columns, logical=not numeric)

    def word(self, node: Any) -> bytes:
        """The word of one node of a tree."""
        if isinstance(node, gp.Primitive):
            name = node.name
        elif node.conv_fct is str:  # an argument, or a terminal that stands for something in the set's context
            name = node.value
        elif isinstance(node.value, float) or self._is_number(node.value):
            return constant(float(node.value))
        else:
            name = repr(node.value)
        return self._words.get(name) or self._words.setdefault(name, self._new_word(name, node))

    def _is_number(self, value: Any) -> bool:
        """Whether a float may stand for the value."""
        if self._keeps_types and isinstance(value, Integral | np.bool_):
            return abs(int(value)) > _LARGEST_KEPT_WHOLE
        return isinstance(value, Real | np.bool_)

    def _new_word(self, name: str, node: Any) -> bytes:
        is_terminal = not isinstance(node, gp.Primitive)
        if is_terminal and node.conv_fct is not str:
            return self._add_foreign(name, node.value)
        if is_terminal and name in self.pset.arguments:
            return symbol(Op.COLUMN, 0, self.pset.arguments.index(name))
        if name not in self.pset.mapping:
            raise ProgramError(f"The tree uses {name!r}, which is not in the primitive set {self.pset.name!r}.")
        value = self.pset.context.get(name, _unbound)
        if is_terminal:
            return constant(float(value)) if self._is_number(value) else self._add_foreign(name, value)
        types = tuple(node.args)
        if id(value) in _BITWISE:  # logical on truth values, but bit by bit on whole numbers
            if set(types) == {bool} and not self._keeps_types:
                return symbol(BY_NAME[_BITWISE[id(value)]].opcode, 2)
            value, types = vectorised(value), tuple(bool if kind is bool else int for kind in types)
        builtin = recognise(value, node.arity)
        stays_foreign = self._keeps_types and (_gives_truth(value, node) or _computes_on_truth(value, node))
        if builtin and not stays_foreign and self._builtins.setdefault(builtin.opcode, value) is value:
            return symbol(builtin.opcode, builtin.arity)
        return self._add_foreign(name, value, types)

    def _add_foreign(self, name: str, value: Any, types: tuple[type, ...] | None = None) -> bytes:
        opcode, arity = Op.FOREIGN + len(self.foreign), len(types or ())
        if opcode > MAX_OPCODE or arity > MAX_ARITY:
            raise ProgramError(f"{name} is past the limits: 65,000 symbols of up to {MAX_ARITY} arguments.")
        self.foreign.append(Foreign(name, value, types, self._builtins))
        return symbol(opcode, arity)

    def _add_call(self, adf: Any) -> bytes:
        """What `gp.compileADF` has left under this name in the set's context belongs to some other individual."""
        if (arity := self.pset.mapping[adf.name].arity) != len(adf.arguments):
            takes = counted(len(adf.arguments), "argument")
            raise OptionError(f"The ADF {adf.name!r} takes {takes}, but {self.pset.name!r} calls it with {arity}.")
        self._words[adf.name] = self._add_foreign(adf.name, _unbound, tuple(adf.ins))
        return self._words[adf.name]

    def missing_adfs(self) -> list[str]:
        """Those that the set calls, and that are not among `adfs`."""
        return [name for name, word in self._words.items() if word not in self.calls and _is_adf(self.pset, name)]

    def functions(self, kind: type) -> list[Any]:
        """The set's nodes of a type that take arguments."""
        return [node for node in self.pset.primitives.get(kind, ()) if node.arity]

    def leaves(self, kind: type) -> list[Any]:
        """Those that take none: terminals, the classes of ephemeral constants, and primitives without arguments."""
        nullary = [node for node in self.pset.primitives.get(kind, ()) if not node.arity]
        return [*self.pset.terminals.get(kind, ()), *nullary]

    def encode(self, tree: Any) -> bytes:
        """The program of a `gp.PrimitiveTree`. A `deapx.Tree` keeps it until it is edited."""
        if getattr(tree, "language", None) is self:
            code: bytes = tree.code
            return code
        if not isinstance(tree, list) or not all(isinstance(node, gp.Primitive | gp.Terminal) for node in tree[:1]):
            raise ProgramError(f"Expected a gp.PrimitiveTree, not a {type(tree).__name__}.")
        if len(tree) > MAX_NODES:
            raise ProgramError(f"A program may have {MAX_NODES:,} nodes, and this one has {len(tree):,}.")
        code = b"".join(map(self.word, tree))
        if not kernels.shape.is_whole(code):
            raise ProgramError("The tree is malformed: a function has too few arguments, or nodes are left over.")
        if hasattr(tree, "keep_code"):
            tree.keep_code(self, code)
        return code

    def decode(self, program: bytes) -> list[Any]:
        """The nodes of a tree for `program`, which may use only the set's own primitives, with the right types."""
        result, expected = [], [self.pset.ret]
        for position, (opcode, arity, value) in enumerate(nodes(program)):
            kind, word = expected.pop(), program[position * WORD : (position + 1) * WORD]
            choices = self.functions(kind) if arity else self.leaves(kind)
            node = next((node for node in choices if not isinstance(node, type) and self.word(node) == word), None)
            if node is None and opcode == Op.CONSTANT:
                node = _constant_node(value, kind, choices)
            if node is None:
                name = self._name(opcode, value)
                if opcode == Op.TRUEDIV:
                    raise ProgramError(
                        "The primitive set has no unprotected `/`. For protected division, write div(a, b)."
                    )
                raise ProgramError(
                    f"The primitive set has no {name!r}{f' of type {kind.__name__}' * (kind is not object)}. "
                    f"It has: {', '.join(list(self.pset.mapping)[-40:])}."
                )
            result.append(node)
            expected.extend(reversed(node.args if arity else ()))
        return result

    def _name(self, opcode: int, index: float) -> str:
        if opcode == Op.COLUMN:
            name = self.column_names[int(index)]
            return name if name == self.pset.arguments[int(index)] else backticked(name)
        return function_name(opcode, index, self.foreign)

    def formula(self, program: bytes) -> str:
        """The program as an expression, with constants in full. A name that Python cannot read is in backticks."""
        return write_formula(program, self._name)

    def outputs(self, program: bytes, X: Floats) -> Floats:
        """The program's output for each row of X."""
        output: Floats = Table(X, foreign=self.foreign).outputs([program])[0]
        return output


def _types_can_matter(psets: Sequence[Any]) -> bool:
    """Whether a tree can hand NumPy a truth value or a whole number that it would not treat as the equal float.

    Python's own operators always do, so most sets need only floats and run compiled.
    """
    fixed = [(pset, node) for pset in psets for node in pset.mapping.values() if not isinstance(node, type)]
    values = [(pset.context.get(node.name, getattr(node, "value", None)), node) for pset, node in fixed]
    functions = [(value, node) for value, node in values if node.arity]
    if any(_computes_on_truth(value, node) or id(value) in _WHOLE_DIVISIONS for value, node in functions):
        return True
    truths = [node.ret for value, node in values if isinstance(value, bool | np.bool_) or _gives_truth(value, node)]
    places = [kind for value, node in functions if not _is_test(value, node) for kind in node.args if kind is not bool]
    uses_numpy = any(isinstance(value, np.bool_) or _is_numpy(value, node) for value, node in values)
    return uses_numpy and any(issubclass(truth, place) for truth in truths for place in set(places))


def _is_numpy(function: Any, node: Any) -> bool:
    known = recognise(function, node.arity) and not isinstance(function, BuiltinFunctionType)
    return bool(known) or isinstance(function, np.ufunc | vectorised)


def _is_test(function: Any, node: Any) -> bool:
    builtin = recognise(function, node.arity)
    return builtin is not None and is_test(builtin.opcode)


def _gives_truth(function: Any, node: Any) -> bool:
    return _is_test(function, node) and isinstance(function, np.ufunc | BuiltinFunctionType)


def _computes_on_truth(function: Any, node: Any) -> bool:
    accepts_truth = isinstance(function, np.ufunc) and function not in (np.subtract, np.negative)
    return accepts_truth and set(node.args) == {bool} and not _is_test(function, node)


def _is_adf(pset: Any, name: str) -> bool:
    """An ADF has no function, or else the one that `gp.compileADF` made of the last individual that it was given."""
    if not isinstance(pset.mapping.get(name), gp.Primitive):
        return False
    scope = getattr(pset.context.get(name), "__globals__", {})
    return name not in pset.context or scope.get("__builtins__", ...) is None  # as in every set's context


def _unbound(*_: object) -> None:
    raise ProgramError("The tree calls an ADF. Give Evaluator the list of primitive sets, as gp.compileADF takes it.")


def _constant_node(value: Any, kind: type, terminals: Iterable[Any]) -> Any:
    """An instance of the type's ephemeral constant if it has one, so that `gp.mutEphemeral` finds it."""
    if kind in (int, bool):
        if not value.is_integer() or kind(value) != value:
            return None
        value = kind(value)
    ephemeral = next((terminal for terminal in terminals if isinstance(terminal, type)), None)
    return gp.Terminal(value, False, kind) if ephemeral is None else ephemeral_with(ephemeral, value)


def ephemeral_with(ephemeral: Any, value: object) -> Any:
    """An ephemeral constant of a given value, made without drawing a random number."""
    node = ephemeral.__new__(ephemeral)
    node.value = value
    return node

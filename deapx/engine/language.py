"""The bridge between a DEAP primitive set and the engine's programs."""

import math
import operator
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from deap import gp

from deapx.core.errors import OptionError, ProgramError
from deapx.engine import kernels
from deapx.engine.code import MAX_ARITY, MAX_NODES, MAX_OPCODE, WORD, Op, constant, nodes, symbol
from deapx.engine.expression import Parser
from deapx.engine.formula import backticked, write_formula
from deapx.engine.primitives import BY_NAME, BY_OPCODE, recognise, vectorised
from deapx.engine.stack import Foreign
from deapx.engine.table import Floats, Table

_BITWISE = {id(operator.and_): "and_", id(operator.or_): "or_", id(operator.xor): "xor_"}


class Language:
    """The words for a primitive set's nodes.

    `constants` is the range of its random constants, and `ranges` what a grammar's `GE_RANGE:name` may refer to.
    """

    def __init__(
        self,
        pset: Any,
        column_names: Sequence[str] | None = None,
        constants: tuple[float, float] | None = None,
        ranges: dict[str, int] | None = None,
    ) -> None:
        if not isinstance(pset, gp.PrimitiveSetTyped):
            raise OptionError(f"pset must be a gp.PrimitiveSet or gp.PrimitiveSetTyped, not {type(pset).__name__}.")
        self.pset, self.constants, self.ranges = pset, constants, ranges or {}
        self.column_names = list(pset.arguments if column_names is None else column_names)
        self.columns = len(pset.arguments)
        self.foreign: list[Foreign] = []
        self._words: dict[str, bytes] = {}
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
        elif isinstance(node.value, float | int | Real | np.bool_):
            return constant(float(node.value))
        else:
            name = repr(node.value)
        return self._words.get(name) or self._words.setdefault(name, self._new_word(name, node))

    def _new_word(self, name: str, node: Any) -> bytes:
        if not node.arity and node.conv_fct is not str:
            return self._add_foreign(Foreign(name, node.value))
        if not node.arity and name in self.pset.arguments:
            return symbol(Op.COLUMN, 0, self.pset.arguments.index(name))
        if name not in self.pset.mapping:
            raise ProgramError(f"The tree uses {name!r}, which is not in the primitive set {self.pset.name!r}.")
        value = self.pset.context.get(name, _unbound)
        if not node.arity:
            is_number = isinstance(value, Real | np.bool_)
            return constant(float(value)) if is_number else self._add_foreign(Foreign(name, value))
        types = tuple(node.args)
        if id(value) in _BITWISE:  # logical on truth values, but bit by bit on whole numbers
            value = BY_NAME[_BITWISE[id(value)]].function if set(types) == {bool} else vectorised(value)
            types = (int,) * node.arity
        if builtin := recognise(value, node.arity):
            return symbol(builtin.opcode, builtin.arity)
        return self._add_foreign(Foreign(name, value, types))

    def _add_foreign(self, primitive: Foreign) -> bytes:
        opcode, arity = Op.FOREIGN + len(self.foreign), len(primitive.argument_types)
        if opcode > MAX_OPCODE or arity > MAX_ARITY:
            raise ProgramError(f"{primitive.name} is past the limits: 65,000 symbols of up to {MAX_ARITY} arguments.")
        self.foreign.append(primitive)
        return symbol(opcode, arity)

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
            choices = (self.pset.primitives if arity else self.pset.terminals).get(kind, ())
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
        if opcode == Op.PARAMETER:
            return f"c[{index}]"
        if opcode >= Op.FOREIGN:
            return self.foreign[opcode - Op.FOREIGN].name
        names, taken = BY_OPCODE[opcode].names, {primitive.name for primitive in self.foreign}
        return next((name for name in names if name not in taken), f"np.{names[0]}")

    def formula(self, program: bytes) -> str:
        """The program as an expression, with constants in full. A name that Python cannot read is in backticks."""
        return write_formula(program, self._name)

    def outputs(self, program: bytes, X: Floats) -> Floats:
        """The program's output for each row of X."""
        output: Floats = Table(X, foreign=self.foreign).outputs([program])[0]
        return output


def _unbound(*_: object) -> None:
    raise ProgramError("The tree calls an ADF, which the engine cannot follow. Evaluate it with gp.compileADF.")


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

"""The arithmetic of a model, on numbered columns."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deapx.core.messages import counted
from deapx.engine.code import WORD, Op, nodes
from deapx.engine.stack import Foreign, StackMachine
from deapx.engine.table import Floats, Table
from deapx.models.edges import Edge, to_edge
from deapx.models.rules import RULES, winners
from deapx.symbolic.algebra import simplified

_SLAB = 2**21  # cells that are run at a time, which bounds the memory for a copy of them


@dataclass(frozen=True)
class Formulas:
    """Programs with all their numbers filled in.

    Attributes:
        outputs: For a regression, just one.
        shared: Terms that the outputs read as further columns.
        rule: For classes, one of `deapx.models.rules`, which gets the outputs and then `arguments`.
        foreign: The language's table of the user's own primitives.
        constants: The value and standard error of a grammar's `c[i]`.
        edges: See `deapx.models.edges`.
        final: Whether they are to be shown as they are, and not simplified.
    """

    outputs: Sequence[bytes]
    shared: Sequence[bytes] = ()
    rule: str | None = None
    arguments: Sequence[Any] = ()
    foreign: Sequence[Foreign] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    edges: Sequence[Edge] = ()
    final: bool = False

    @property
    def programs(self) -> list[bytes]:
        return [*self.shared, *self.outputs]

    @property
    def size(self) -> int:
        return sum(map(len, self.programs)) // WORD

    def used(self, columns: int) -> list[int]:
        """Those of so many inputs that are read."""
        read = {int(node.value) for program in self.programs for node in nodes(program) if node.opcode == Op.COLUMN}
        return sorted(read.intersection(range(columns)))

    def values(self, X: Floats, numpy: bool = False, notes: list[str] | None = None) -> Floats:
        """A row for each output: from the kernels, or from the very `numpy` calls that the printed formula makes."""
        values = self._values(X, numpy)
        if self.edges and (lost := ~np.isfinite(values[0])).any():
            moved = X[lost]
            for column, *limits in self.edges:
                moved[:, column] = to_edge(moved[:, column], *limits)
            values[:, lost] = self._values(moved, numpy)
            if notes is not None and (count := int(np.isfinite(values[0, lost]).sum())):
                notes.append(
                    f"The formula has no value for {counted(count, 'row')} just beyond the training rows, and was "
                    "taken at the nearest inputs within their range."
                )
        return values

    def _values(self, X: Floats, numpy: bool) -> Floats:
        def run(programs: Sequence[bytes], X: Floats) -> Floats:
            if not numpy:
                return Table(X, foreign=self.foreign).outputs(programs)
            machine = StackMachine(np.ascontiguousarray(X.T), self.foreign)
            return np.array([np.broadcast_to(machine.output(program), len(X)) for program in programs])

        slabs = np.array_split(X, min(1 + X.size // _SLAB, len(X)))
        inputs = (np.hstack([slab, run(self.shared, slab).T]) if self.shared else slab for slab in slabs)
        return np.hstack([run(self.outputs, slab) for slab in inputs])

    def scores(self, values: NDArray[Any]) -> NDArray[Any]:
        """A row for each class. A regression's values stay as they are."""
        with np.errstate(all="ignore"):
            return values if self.rule is None else RULES[self.rule](values, *self.arguments)

    def decide(self, values: Floats) -> NDArray[Any]:
        """For each row, the prediction or the number of its class."""
        return np.asarray(values[0] if self.rule is None else winners(self.scores(values)))

    def simplified(self, tables: Sequence[Floats]) -> Self:
        """As they are if that would change a result on these rows. A search can come to rely on rounding errors."""
        if self.final:
            return self
        shorter = dataclasses.replace(self, outputs=list(map(simplified, self.outputs)))
        return shorter if all(self._agree(self.values(X), shorter.values(X)) for X in tables) else self

    def _agree(self, old: Floats, new: Floats) -> bool:
        with np.errstate(all="ignore"):
            centre = np.median(np.nan_to_num(old), axis=1, keepdims=True)
            margin = 1e-10 * np.median(np.nan_to_num(abs(old - centre)), axis=1, keepdims=True) + 1e-14 * abs(centre)
            close = np.allclose(new - centre, old - centre, 1e-10, margin, equal_nan=True)
        return close and (self.rule is None or np.array_equal(self.decide(old), self.decide(new)))

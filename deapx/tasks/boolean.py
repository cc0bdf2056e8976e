"""Boolean functions, learnt from their truth tables."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError, check_count
from deapx.data.arrays import Rows
from deapx.engine import kernels
from deapx.engine.code import WORD
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, Values
from deapx.engine.table import Table
from deapx.tasks.problem import DataProblem
from deapx.tasks.symbols import Primitive

MAX_INPUTS = 20


class Boolean(DataProblem):
    """Find a circuit that gives y for each row of 0s and 1s in X. The score is the number of cases it gets right."""

    decision_rule = "truth"

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        primitives: Sequence[Primitive] = ("and", "or", "not", "if"),
        names: Sequence[str] | None = None,
        grammar: str | None = None,
        name: str = "boolean",
    ) -> None:
        super().__init__(X, y, None, primitives, None, None, names, grammar, name)
        if not all(((values == 0) | (values == 1)).all() for values in self.train[:2]):
            raise DataError("X and y of a Boolean problem may hold only 0 and 1, or False and True.")
        self.schema = dataclasses.replace(self.schema, classes=[False, True])

    @staticmethod
    def all_cases(inputs: int) -> NDArray[np.int64]:
        """Every row of this many bits."""
        return (
            np.arange(2 ** check_count("The number of inputs", inputs, 1, MAX_INPUTS))[:, None] >> np.arange(inputs) & 1
        )

    def ranges(self) -> dict[str, int]:
        return {"dataset_n_is": 2, "dataset_n_os": 2}

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        if many_outputs:
            raise OptionError(f"{self.name} needs a program with one output. Use the encoding tree or ge.")
        return Hits(language, self.train)

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        return float((predictions == rows.y).sum())


class Hits(Objective):
    """Circuits of gates run on 64 cases at a time. Any other program runs on floats, where all but 0 is true."""

    worst = (-math.inf,)

    def __init__(self, language: Language, rows: Rows) -> None:
        self.language, self.rows, self.cases = language, rows, len(rows.y)
        bits = np.zeros((rows.X.shape[1] + 2, -(-len(rows.y) // 64) * 64), bool)
        bits[:-2, : len(rows.y)], bits[-2, : len(rows.y)], bits[-1, : len(rows.y)] = rows.X.T, rows.y, True
        self._words = np.packbits(bits, axis=1).view(np.int64)

    @cached_property
    def _table(self) -> Table:
        return Table(self.rows.X, foreign=self.language.foreign)

    def scores(self, programs: Sequence[bytes]) -> list[Values]:
        lengths, hits = np.array([len(each) // WORD for each in programs], np.int64), np.empty(len(programs), np.int64)
        kernels.bits.count_hits(b"".join(programs), self._words, lengths, hits)
        return [(float(hit),) if hit >= 0 else self._on_floats(programs[at]) for at, hit in enumerate(hits.tolist())]

    def case_errors(self, programs: Sequence[bytes]) -> NDArray[np.bool_]:
        outputs = self._table.outputs(programs)
        return np.asarray(((outputs != 0) != (self.rows.y != 0)) | ~np.isfinite(outputs).all(axis=1, keepdims=True))

    def on_cases(self, picks: list[int]) -> Objective:
        return Hits(self.language, self.rows.take(picks))

    def _on_floats(self, program: bytes) -> Values:
        output = self._table.outputs([program])[0]
        return (float(((output != 0) == self.rows.y).sum()),) if np.isfinite(output).all() else self.worst

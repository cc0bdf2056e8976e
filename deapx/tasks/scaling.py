"""Inputs on a common scale, as terminals beside the columns themselves.

Such a terminal is one node to the search, and reads a further column of the table. To everybody else it is short for
(x − centre) × factor, so programs and formulas stay in the user's own units.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, constant, symbol
from deapx.engine.language import Language
from deapx.engine.table import Floats

_SUB, _MUL = symbol(Op.SUB, 2), symbol(Op.MUL, 2)
_TIMES_AS_LIKELY = 3  # as the column itself, which an exact law may need


def round_scale(column: Floats) -> tuple[float, float]:
    """Round numbers near the mean and near 1 / the standard deviation: 0 and 1 wherever those will do."""
    with np.errstate(all="ignore"):
        mean, deviation = float(column.mean()), float((column - column[0]).std())
    if not 1e-150 < deviation < math.inf:
        return 0.0, 1.0
    centre = round(mean, -math.floor(math.log10(deviation))) if abs(mean) > deviation / 2 else 0.0
    return centre, 1.0 if 0.5 <= deviation <= 2 else float(f"{1 / deviation:.0e}")


class ScaledLanguage(Language):
    """Adds a terminal to the primitive set for each column of X that is not on the common scale already."""

    def __init__(self, plain: Language, X: Floats) -> None:
        super().__init__(plain.pset, plain.column_names, plain.constants, plain.ranges)
        self.scales: list[tuple[int, float, float]] = []
        self.meanings: dict[bytes, bytes] = {}
        for column, (centre, factor) in enumerate(map(round_scale, X.T)):
            if centre or factor != 1:
                self._add_terminal(column, centre, factor)

    def _add_terminal(self, column: int, centre: float, factor: float) -> None:
        text, meaning = self.pset.arguments[column], symbol(Op.COLUMN, 0, column)
        if centre:
            text, meaning = f"sub({text}, {centre!r})", _SUB + meaning + constant(centre)
        if factor != 1:
            text, meaning = f"mul({text}, {factor!r})", _MUL + meaning + constant(factor)
        self.pset.addTerminal(None, text)  # its name is what `str` shows and `gp.compile` runs
        self.pset.terminals[object] += [self.pset.mapping[text]] * (_TIMES_AS_LIKELY - 1)
        word = self._words[text] = symbol(Op.COLUMN, 0, self.columns + len(self.scales))
        self.meanings[word] = meaning
        self.scales.append((column, centre, factor))

    def decode(self, program: bytes) -> list[Any]:
        return super().decode(abbreviated(self, program))

    def formula(self, program: bytes) -> str:
        return super().formula(spelt_out(self, program))

    def outputs(self, program: bytes, X: Floats) -> Floats:
        return super().outputs(spelt_out(self, program), X)


def as_searched(language: Language, rows: Rows) -> Rows:
    """With the language's scaled columns, if it has any, after the others."""
    if not isinstance(language, ScaledLanguage):
        return rows
    scaled = ((rows.X[:, column] - centre) * factor for column, centre, factor in language.scales)
    return rows._replace(X=np.column_stack([rows.X, *scaled]))


def spelt_out(language: Language, program: bytes) -> bytes:
    """The same program on the user's columns alone."""
    return substituted(program, language.meanings) if isinstance(language, ScaledLanguage) else program


def abbreviated(language: Language, program: bytes) -> bytes:
    """The reverse of `spelt_out`."""
    for word, meaning in language.meanings.items() if isinstance(language, ScaledLanguage) else ():
        program = program.replace(meaning, word)
    return program


def substituted(program: bytes, replacements: Mapping[bytes, bytes]) -> bytes:
    """With a subtree in place of each of some leaves."""
    words = (program[start : start + WORD] for start in range(0, len(program), WORD))
    return b"".join(replacements.get(word, word) for word in words)

"""Read an expression as Python would, into an engine program, without `eval`."""

import functools
import math
import re
from typing import Any

import numpy as np

from deapx.core.errors import ProgramError
from deapx.core.messages import closest, counted, listed, suggestion
from deapx.engine import code, kernels

MAX_LENGTH = 10_000_000
"""Bytes of UTF-8. A word's index can hold any place in such a text."""
MAX_NESTING = 100_000
"""Brackets and operators that are open at once."""

_NAMED_NUMBERS = {"inf": math.inf, "nan": math.nan, "True": 1.0, "False": 0.0}
_NUMBER = re.compile(rb"\d*\.?\d*(?:[eE][-+]?\d+)?")
_NAME = re.compile(rb"(?:np\.)?((?:[\w\x80-\xff]|`[^`]{0,200}`?){0,200})")
_CARET, _OUTSIDE_NAMES = ord("^"), re.compile(rb"(?:[^`^]++|`[^`]*+`)*+\^")
_QUOTED = 30


class ProgramTooLarge(ProgramError):
    """Text past a limit on length, nesting or nodes."""


class Parser:
    """Reads numbers, `+ - * / **`, comparisons, `& | ^ ~`, brackets and calls, with Python's precedence.

    `vocabulary` gives the word of each function, named constant and named column. Besides those, `x[3]`, `x[:, 3]`
    and `x3` are column 3 of `columns`, `c[3]` is a fitted parameter, and `np.` before a name is ignored. Text in
    backticks is a name, backticks included, which is how formulas write a column called "body mass". Unless `logical`,
    ^ is refused, since among numbers it is nearly always meant as a power.
    """

    def __init__(self, vocabulary: dict[str, bytes], columns: int, logical: bool = True) -> None:
        self.vocabulary, self.columns, self.logical = dict(vocabulary), int(columns), logical
        words = {name: code.constant(value) for name, value in _NAMED_NUMBERS.items()} | self.vocabulary
        self._table, self._spellings = kernels.parsing.name_table(
            {_utf8(name): memoryview(word).cast("q")[0] for name, word in words.items() if name}
        )

    def parse(self, text: str | bytes) -> bytes:
        """The program, or a `ProgramError` that quotes the spot."""
        if type(text) is not bytes:
            text = _utf8(text)
        if len(text) > MAX_LENGTH:
            raise ProgramTooLarge(f"The expression has {len(text):,} bytes, and the limit is {MAX_LENGTH:,}.")
        if _CARET in text and not self.logical and (caret := _OUTSIDE_NAMES.match(text)):
            where = _spot(text, caret.end() - 1)
            raise ProgramError(f"For a power write **, and for exclusive or xor(a, b), in place of the ^ {where}.")
        # A node takes at least a byte, unless a chained comparison repeats it.
        room = len(text) if len(text) < code.MAX_NODES else code.MAX_NODES
        parsing = kernels.parsing
        while True:
            program, status, place, detail = parsing.parse(
                text, self._table, self._spellings, self.columns, room, MAX_NESTING
            )
            if not status:
                return program  # type: ignore[no-any-return]
            if status == parsing.LONG_NUMBERS:
                return _with_long_numbers(program, text)
            if status != parsing.NO_ROOM or room == code.MAX_NODES:
                raise self._error(text, status, place, detail)
            room = min(16 * room, code.MAX_NODES)

    def _error(self, text: bytes, status: int, place: int, detail: int) -> ProgramError:
        parsing = kernels.parsing
        if status == parsing.NO_ROOM:
            return ProgramTooLarge(f"The expression has more than {code.MAX_NODES:,} nodes, which is the limit.")
        if status == parsing.TOO_DEEP:
            return ProgramTooLarge(f"The expression is nested more than {MAX_NESTING:,} deep, which is the limit.")
        if not text.strip():
            return ProgramError("The expression is empty.")
        name = _shown(_matched(_NAME, text, place)[1])
        takes = f"{name!r} takes {counted(detail, 'argument') if detail else 'no arguments'}"
        if status == parsing.UNKNOWN_NAME:
            return ProgramError(f"Unknown name {name!r} {_spot(text, place)}. {self._hint(name)}")
        cause = {
            parsing.NO_OPERAND: "Expected a number, a name or '('",
            parsing.NO_OPERATOR: "Expected an operator",
            parsing.WRONG_COUNT: f"Wrong number of arguments: {takes},",
            parsing.NOT_CALLED: f"A function without its brackets: {takes},",
            parsing.BAD_INDEX: f"Expected a whole number from 0 to {code.MAX_INDEX:,} in brackets, as in {name}[0],",
            parsing.NO_COLUMN: f"No such column (there are {self.columns}, counted from 0)",
            parsing.UNCLOSED: "A bracket is never closed",
            parsing.UNOPENED: "A bracket was never opened",
        }[status]
        return ProgramError(f"{cause} {_spot(text, place)}.")

    def _hint(self, name: str) -> str:
        first_names = {word: known for known, word in reversed(self.vocabulary.items())}
        columns = [first_names.get(code.symbol(code.Op.COLUMN, 0, at), f"x[{at}]") for at in range(self.columns)]
        if quoted := [known for known in columns if re.match(rf"`{re.escape(name)}\b", known)]:
            return f"Write that column as {quoted[0]}."
        if base := re.fullmatch(r"log(\d+)", name):
            return f"Write log(a) / log({base[1]})."
        if len(name) > 2 and (near := closest(name, self.vocabulary)):
            return f"Did you mean {near!r}?"
        if columns:
            return f"The columns are {listed(columns, 30)}. Write constants that are to be fitted as c[0], c[1], …"
        return suggestion(name, self.vocabulary)


def _utf8(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogatepass")
    if isinstance(text, bytes | bytearray):
        return bytes(memoryview(text))
    raise ProgramError(f"An expression must be text, not {type(text).__name__}.")


def _shown(text: bytes) -> str:
    return text.decode(errors="replace")


def _matched(pattern: re.Pattern[bytes], text: bytes, place: int) -> Any:
    """For the patterns above, which match anywhere."""
    return pattern.match(text, place)


def _spot(text: bytes, place: int) -> str:
    before, after = _shown(text[:place]), _shown(text[place : place + 4 * _QUOTED + 4])
    quote = f"{'…' * (len(before) > _QUOTED)}{before[-_QUOTED:]}▶{after[:_QUOTED]}{'…' * (len(after) > _QUOTED)}"
    return f"at character {len(before) + 1} of {quote!r}" if after else f"at the end of {quote!r}"


def _with_long_numbers(program: bytes, text: bytes) -> bytes:
    """Fill in the numbers that the kernel left for Python's correctly rounded `float`."""
    words = np.frombuffer(program, np.int64).copy()
    read = functools.cache(lambda place: float(_matched(_NUMBER, text, place)[0]))
    long = words & ~kernels.parsing.SIGN & ~code.MAX_INDEX == kernels.parsing.LONG_NUMBER
    words.view(np.float64)[long] = [math.copysign(read(word & code.MAX_INDEX), word) for word in words[long].tolist()]
    return words.tobytes()

"""A checked grammar, and the mapping of codons to text."""

import functools
import itertools
import operator
import os
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deapx.core.errors import GrammarError, OptionError, ProgramError, check_count, check_flag
from deapx.encodings.ge import indentation
from deapx.encodings.ge.analysis import Analysis
from deapx.encodings.ge.bnf import MAX_CHARACTERS, read_rules
from deapx.engine import kernels
from deapx.persistence.files import user_path

DEPTH_LIMIT = 90
MAX_PHENOTYPE = 10_000_000
"""Bytes of text, and also expansions. A derivation that needs more is invalid."""
ROOMS = (900, 2**14, 2**18, 2**21, MAX_PHENOTYPE)
"""The working space that a kernel is offered, in turn. Nearly every genome makes do with the first."""


class Mapped(NamedTuple):
    """The text (None if invalid), the codons read (the genome's length if invalid) and the derivation's depth."""

    phenotype: str | None
    used: int
    depth: int


class Grammar:
    """A BNF grammar in the dialect of PonyGE2 and GRAPE.

    `ranges` gives values to the names in `GE_RANGE:name`. With `indent`, `{:` and `:}` open and close indented blocks.
    """

    def __init__(self, text: str, ranges: Mapping[str, int] | None = None, indent: bool = False) -> None:
        if not isinstance(text, str):
            raise GrammarError(f"A grammar is text, not {type(text).__name__}. For a file, use Grammar.from_file.")
        if not isinstance(ranges, Mapping | None):
            raise OptionError(f"ranges must map names to whole numbers, not be {ranges!r}.")
        self.text, self.indent = text, check_flag("indent", indent)
        self.ranges = {str(name): check_count(f"The range {name}", n, 0) for name, n in (ranges or {}).items()}
        self.rules = read_rules(text, self.ranges)
        self.analysis = Analysis(self.rules)
        if self.analysis.sizes[0] > MAX_PHENOTYPE:
            name, line, *_ = self.rules[0]
            raise GrammarError(f"Line {line}: <{name}> always takes more than {MAX_PHENOTYPE:,} expansions, the limit.")
        self.min_depth = self.analysis.heights[0] + 1
        """The depth of the shallowest derivation."""
        self.depth_limit = DEPTH_LIMIT if self.min_depth <= DEPTH_LIMIT else self.min_depth + DEPTH_LIMIT
        """The default limit, which is raised for a grammar that could never meet it."""

    @classmethod
    def from_file(
        cls, path: str | os.PathLike[str], ranges: Mapping[str, int] | None = None, indent: bool | None = None
    ) -> "Grammar":
        """Read a UTF-8 file. By default a `.pybnf` file is indented and any other is not."""
        return GrammarFile.read(path).grammar(ranges, indent)

    def map(self, codons: Iterable[int], wraps: int = 0, eager: bool = False, depth_limit: int | None = None) -> Mapped:
        """Derive the text for any non-negative integers. With `eager`, a rule with one alternative reads a codon."""
        genes, digits = pack(codons)
        wraps = min(check_count("wraps", wraps, 0), MAX_PHENOTYPE)
        limit = self.depth_limit if depth_limit is None else min(check_count("depth_limit", depth_limit), 2**31)
        text, used, depth, _ = self.derive(genes, digits, wraps, check_flag("eager", eager), limit, False)
        return Mapped(None if text is None else text.decode(), used, depth)

    def derive(
        self, genes: bytes, digits: bytes, wraps: int, eager: bool, depth_limit: int, trace: bool
    ) -> tuple[bytes | None, int, int, bytes]:
        """`map` in the kernel's terms, with nothing checked."""
        mapping = kernels.mapping
        for room in ROOMS:
            result = mapping.derive(self.table, genes, digits, wraps, eager, depth_limit, room, trace)
            if result[1] >= 0:
                if not self.indent:
                    return result  # type: ignore[no-any-return]
                if (text := indentation.indented(result[0], MAX_PHENOTYPE)) is not None:
                    return text, result[1], result[2], result[3]
            if result[1] != mapping.NO_ROOM:
                break
        return None, len(genes) // 8, result[2], b""

    @functools.cached_property
    def addresses(self) -> list[int]:
        """Where in `table` each rule begins, and then where the last one ends."""
        rows = (kernels.mapping.ROW * (1 + len(rule.alternatives)) for rule in self.rules)
        return list(itertools.accumulate(rows, initial=0))

    @functools.cached_property
    def table(self) -> Any:
        """The grammar as the kernels read it. `kernels.mapping` gives the layout."""
        mapping, analysis = kernels.mapping, self.analysis
        *addresses, end = self.addresses
        encoded = indentation.encoded if self.indent else str.encode
        rows, items = array("q"), array("q")
        for number, (_, _, alternatives, _) in enumerate(self.rules):
            recursive = number not in analysis.greatest_heights
            rows.extend((len(alternatives), analysis.heights[number], analysis.sizes[number], recursive))
            for alternative in alternatives:
                rows.extend((end + len(items), *analysis.measure(alternative)))
                for piece in alternative:
                    items.extend(encoded(piece) if isinstance(piece, str) else [mapping.REFERENCE + addresses[piece]])
                items.append(mapping.END)
        return np.array(rows + items, np.int64)

    def _source(self) -> tuple[str, tuple[tuple[str, int], ...], bool]:
        return self.text, tuple(sorted(self.ranges.items())), self.indent

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, self._source()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grammar) and self._source() == other._source()

    def __hash__(self) -> int:
        return hash(self._source())

    def __repr__(self) -> str:
        return f"Grammar({self.text!r}, ranges={self.ranges!r}, indent={self.indent})"


@dataclass(frozen=True)
class GrammarFile:
    """A file's text as it was read, which can wait for the ranges that a problem supplies."""

    path: str
    text: str = field(repr=False)
    indent: bool = field(repr=False)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "GrammarFile":
        try:
            with user_path(path).open(encoding="utf-8") as file:
                return cls(os.fspath(path), file.read(MAX_CHARACTERS + 1), Path(path).suffix.lower() == ".pybnf")
        except UnicodeDecodeError:
            raise GrammarError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        except OSError as error:
            raise GrammarError(f"Cannot read the grammar {path}: {error.strerror}.") from None

    def grammar(self, ranges: Mapping[str, int] | None, indent: bool | None = None) -> Grammar:
        try:
            return Grammar(self.text, ranges, self.indent if indent is None else indent)
        except GrammarError as error:
            raise GrammarError(f"{self.path}: {error}") from None

    def __fspath__(self) -> str:
        return self.path

    def fingerprint(self) -> tuple[str, bool]:
        """Stored work belongs to the text, wherever the file lies."""
        return self.text, self.indent


@functools.lru_cache(maxsize=8)
def _restore(text: str, ranges: tuple[tuple[str, int], ...], indent: bool) -> Grammar:
    """Every genome that goes to a worker takes its grammar along, so the worker should read that only once."""
    return Grammar(text, dict(ranges), indent)


def pack(codons: Iterable[int]) -> tuple[bytes, bytes]:
    """Codons as the kernel's genes and digits. There are digits only if a codon has more than 64 bits."""
    try:
        values = list(map(operator.index, codons))
    except TypeError as error:
        raise ProgramError(f"Codons must be a sequence of whole numbers: {error}.") from None
    if min(values, default=0) < 0:
        raise ProgramError(f"Codons cannot be negative, and the one at index {values.index(min(values))} is.")
    if max(values, default=0) < 2**64:
        return array("Q", values).tobytes(), b""
    digits = [value.to_bytes(value.bit_length() // 8 + 1) for value in values]
    return array("Q", itertools.accumulate(map(len, digits))).tobytes(), b"".join(digits)

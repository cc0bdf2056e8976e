"""What a column of text holds: missing cells, truth values, or numbers in the ways that people write them.

Columns are Arrow arrays, whose conversion of text to numbers is correctly rounded, as `float` is.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any  # a pyarrow.StringArray

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"}
)
MISSING_NUMBER = MISSING | {"-", "--", "–", "—", ".", "..", "None", "none", "na", "n.a.", "N.A.", "NAN", "-nan", "Null"}
"""Among numbers these too mean that there is no value. Among words they may be answers."""

MARKS = {".": "point", ",": "comma"}
_BLANKS = " \t\n\0\u00a0\u2007\u202f\u3000\u200b\ufeff"
GAPS = " '’\u00a0\u2009\u202f"  # between thousands
_GAPS = f"[{GAPS}]"
_CURRENCY = "[$€£¥₹]|R\\$|US\\$"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_TO_ASCII = {ord("−"): "-", ord("–"): "-"} | {ord(plain) + 0xFEE0: plain for plain in "0123456789.,+-"}
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?P<before>{_CURRENCY})?\s?(?P<late_sign>-)?"
    rf"(?P<digits>[.,]?[0-9]+(?:(?:[.,]|{_GAPS})[0-9]+)*\.?{_EXPONENT})(?P<last_sign>-)?"
    rf"\s?(?P<after>(?:[%‰°℃]|{_CURRENCY}|[^\W\d_])(?:[^\W\d_]|[/°·]){{0,7}})?(?(open)\))"
)
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_GLANCE = 500


def _pattern(mark: str, thousands: str) -> str:
    indian = rf"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{thousands}|{_GAPS})[0-9]{{3}})+|{indian}"
    return rf"^[-+]?(?:(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+){_EXPONENT}|(?i:inf|infinity))$"


_NUMBER = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()))


@dataclass(frozen=True)
class Numerals:
    """A column of numbers as written. `marks` are the decimal marks with which every cell can be read."""

    cells: Cells
    marks: frozenset[str]
    unit: str = ""
    plain: Cells | None = None  # the values, if the cells were all as `float` reads them

    def values(self, mark: str) -> NDArray[Any]:
        """Integers if all are written as such and none is missing, and floats otherwise."""
        cells, values = self.cells, self.plain
        if values is None or mark == ",":
            for old, new in (("," if mark == "." else ".", ""), (",", ".")):
                if holding(cells, old) is not None:
                    cells = pc.replace_substring(cells, old, new)
            if holding(cells, GAPS) is not None:
                cells = pc.replace_substring_regex(cells, _GAPS, "")
            values = cells.cast(pa.float64())
        if self.unit == "%":  # moving the point in the text avoids a second rounding
            parts = (cell and cell.lower().partition("e") for cell in cells.to_pylist())
            return np.array([f"{p[0]}e{int(p[2][:9] or 0) - 2}" if p else "nan" for p in parts], float)
        floats: NDArray[Any] = values.to_numpy(zero_copy_only=False, writable=True)
        whole = (np.abs(floats) < 2**53).all() and (floats == np.rint(floats)).all() and holding(cells, ".eE") is None
        return floats.astype(np.int64) if whole else floats


@dataclass(frozen=True)
class Stray:
    """The cell that keeps a column of numbers from being read."""

    row: int
    other_mark: bool = False  # it is a number, but with the other decimal mark than the rest


def trimmed(cells: Cells) -> Cells:
    """The cells without the white space and padding around them."""
    return pc.utf8_trim(cells, _BLANKS)


def without(cells: Cells, marks: Iterable[str]) -> Cells:
    """The cells, with nulls in place of those that are among `marks`."""
    found = pc.is_in(cells, pa.array(list(marks), cells.type))
    return pc.if_else(found, pa.scalar(None, cells.type), cells) if found.true_count else cells


def first(cells: Cells, pattern: str) -> int | None:
    """The position of the first cell in which the pattern occurs."""
    for part in (cells[:_GLANCE], cells):
        if (row := pc.index(pc.match_substring_regex(part, pattern), True).as_py()) >= 0:
            return int(row)
    return None


def holding(cells: Cells, characters: str) -> int | None:
    """The position of the first cell with one of the characters. A look at the raw bytes rules most columns out."""
    raw = bytes(cells.buffers()[2] or b"")
    return first(cells, f"[{characters}]") if any(character.encode() in raw for character in characters) else None


def first_misfit(cells: Cells, mark: str) -> int:
    """The position of the first cell that is no number with this decimal mark."""
    return int(_fits(cells, mark).argmin())


def is_number(cell: str) -> bool:
    """Whether one cell is a number in any form."""
    return bool(_ANY_NUMBER.match(cell) or _ANY_NUMBER.match(_undress(cell)[0]))


def truths(cells: Cells) -> Cells | None:
    """The cells as Booleans, if each is true, false or null."""
    for part in (cells[:_GLANCE], cells):
        lower = pc.ascii_lower(part)
        if not pc.all(pc.is_in(lower, pa.array(["true", "false", None], cells.type))).as_py():
            return None
    return pc.equal(lower, "true")


def numerals(cells: Cells) -> Numerals | Stray | None:
    """The column as numbers; or the first stray cell, if it is numbers but for a few; or None if it is text."""
    cells = without(cells, MISSING_NUMBER)
    filled = cells.drop_null()
    glance = filled.take(np.linspace(0, len(filled) - 1, min(len(filled), _GLANCE), dtype=int))
    if _floats(glance) is not None and (plain := _floats(cells)) is not None:
        either = holding(cells, ".") is None or all(_fits(part, ",").all() for part in (glance, cells))
        return Numerals(cells, frozenset(".," if either else "."), plain=plain)
    if 2 * sum(map(is_number, glance.to_pylist())) < len(glance):
        return None
    if marks := frozenset(mark for mark in MARKS if all(_fits(part, mark).all() for part in (glance, cells))):
        return Numerals(cells, marks)
    bare, unit = _undressed(cells)
    fits = {mark: _fits(bare, mark) for mark in MARKS}
    if marks := frozenset(mark for mark, fit in fits.items() if fit.all()):
        return Numerals(bare, marks, unit)
    odd = ~(fits["."] | fits[","])
    if not odd.any():
        return Stray(int(max(fits.values(), key=np.count_nonzero).argmin()), other_mark=True)
    return Stray(int(odd.argmax())) if _are_slips(cells.filter(odd), filled) else None


def hints_at_thousands(cells: Cells) -> bool:
    """Whether cells such as 1.250 stand beside bare integers. What pads decimals with zeros would pad those too."""
    return first(cells, r"\.[0-9]{2}0$") is not None and first(cells, r"^[-+]?[1-9][0-9]*$") is not None


def unmistakable(number: float) -> str:
    """A number's text, such that its point cannot be taken for a thousands mark."""
    text = repr(number)
    return text + "0" if re.match(_GROUPED, text) else text


def _floats(cells: Cells) -> Cells | None:
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _fits(cells: Cells, mark: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, _NUMBER[mark]).fill_null(True))


def _undress(cell: str) -> tuple[str, str]:
    """A number with its sign in front, and its unit or currency. Anything else comes back as it is."""
    found = _DRESSED.fullmatch(cell.translate(_TO_ASCII)) if len(cell) < 100 else None
    if not found:
        return cell, ""
    signs = "".join(filter(None, found.group("open", "sign", "late_sign", "last_sign")))
    if len(signs) > 1:
        return cell, ""
    return "-" * (signs in ("-", "(")) + found["digits"], (found["before"] or "") + (found["after"] or "")


def _undressed(cells: Cells) -> tuple[Cells, str]:
    """The cells' bare numbers and their unit. A cell that differs from the rest in its unit is no number."""
    distinct = cells.dictionary_encode()
    parts = [_undress(cell) for cell in distinct.dictionary.to_pylist()]
    units = pa.array([unit for _, unit in parts]).take(distinct.indices.drop_null()).value_counts()
    common = units.field("values")[int(np.argmax(units.field("counts")))].as_py()
    bare = pa.array([number if unit == common else "other" for number, unit in parts], cells.type)
    return bare.take(distinct.indices), common


def _are_slips(odd: Cells, filled: Cells) -> bool:
    """Whether the odd cells are slips in a column of numbers, as opposed to codes, or levels like 0, 1, 2 and 3+."""
    counts = odd.value_counts().field("counts")
    if pc.count_distinct(filled).as_py() <= 10 and pc.min(counts).as_py() > 1:
        return False
    return 2 * len(odd) <= len(filled) and (len(counts) <= 3 or 10 * len(odd) <= len(filled))

"""From columns of text to typed columns, with one view of the whole table's decimal marks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deapx.core.errors import DataError
from deapx.core.messages import counted, named, quoted
from deapx.data import cells
from deapx.data.cells import MARKS, MISSING, MISSING_NUMBER, Cells, Numerals, Stray

_FLAGGED = r"^(:|[-0-9.,]+) [bcdefnprsuz]{1,3}$"  # as by Eurostat, whose mark for no value is the colon


def missing_numbers(marks: Collection[str]) -> list[float]:
    """The marks of missing cells that are numbers. They count by value, so -999 finds -999.00 too."""
    return [float(mark) for mark in marks if re.fullmatch(r"[-+]?[0-9]+\.?[0-9]*([eE][-+]?[0-9]+)?", mark)]


@dataclass
class Conversion:
    """What is known before the cells are looked at. `convert` adds what it finds: `marks`, `decimals`, `units`."""

    place: Callable[[int], str]  # of a row, for messages
    notes: list[str]
    from_file: bool = True  # so that messages can point to the options of `read_table`
    separator: str = ""
    missing: Collection[str] = ()
    text: Collection[str] = ()  # columns to keep exactly as written
    words: Collection[str] = ()  # columns known to hold text, in which marks of missing values still count
    numbers: Collection[str] = ()  # columns known to hold numbers
    unneeded: Collection[str] = ()  # columns that stay text rather than raise an error
    stated: Mapping[str, str] = field(default_factory=dict)  # decimal marks given by the caller
    earlier_marks: Collection[str] = ()  # those of an earlier table in the same style, and then by column
    earlier: Mapping[str, str] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)  # those that some column proves
    decimals: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    _done: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def convert(self, columns: Mapping[str, Cells]) -> dict[str, Any]:
        """Each column as numbers, Booleans or text."""
        columns = {name: self._marked(name, column) for name, column in columns.items()}
        found = {name: cells.numerals(column) for name, column in columns.items() if not self._is_text(name)}
        self.marks = {min(n.marks) for n in found.values() if isinstance(n, Numerals) and len(n.marks) == 1}
        typed, gaps = {}, []
        for name, column in columns.items():
            try:
                values = self._numbers(name, column, found.get(name))
            except DataError:
                if name not in self.unneeded:
                    raise
                values = None
            typed[name] = self._words(name, column) if values is None else values
            if (absent := pd.isna(typed[name])).any():
                spelt = [quoted(mark) if mark else "empty" for mark in column.filter(absent).unique()[:5].to_pylist()]
                gaps.append(f"{int(absent.sum()):,} in {quoted(name)} ({', '.join(spelt)})")
        self.notes += [deed.replace("{}", named(names), 1) for deed, names in self._done.items()]
        if gaps:
            more = f", and some in {counted(len(gaps) - 12, 'more column')}" * (len(gaps) > 12)
            self.notes.append(f"Missing cells: {', '.join(gaps[:12])}{more}.")
        return typed

    def _is_text(self, name: str) -> bool:
        return name in self.text or name in self.words

    def _marked(self, name: str, column: Cells) -> Cells:
        if ":" in self.missing and not self._is_text(name) and cells.first(column, _FLAGGED) is not None:
            self._done["Left out the flags after the numbers in {}, such as p for provisional."].append(name)
            column = pc.replace_substring_regex(column, _FLAGGED, r"\1")
        return cells.without(column, self.missing).fill_null("") if self.missing else column

    def _words(self, name: str, column: Cells) -> Any:
        column = cells.without(column, [""] if name in self.text else MISSING)
        if not self._is_text(name) and (truths := cells.truths(column)) is not None:
            return pd.array(truths.to_pandas(), "boolean") if truths.null_count else truths.to_numpy(False, True)
        if not pc.all(pc.string_is_ascii(column), min_count=0).as_py():
            coded = column.dictionary_encode()
            composed = [unicodedata.normalize("NFC", word) for word in coded.dictionary.to_pylist()]
            column = pa.array(composed, column.type).take(coded.indices)
        return pd.Categorical(column.to_pandas()) if name in self.text else column.to_pandas().array

    def _numbers(self, name: str, column: Cells, found: Numerals | Stray | None) -> Any:
        expected = name in self.numbers and name not in self.text
        if found is None and expected and cells.truths(cells.without(column, MISSING)) is None:
            words = (cell not in MISSING_NUMBER and not cells.is_number(cell) for cell in column.to_pylist())
            found = Stray(next((row for row, is_word in enumerate(words) if is_word), 0))
        if found is None:
            return None
        if isinstance(found, Stray):
            where = (
                f"Column {name!r} holds numbers, but {self.place(found.row)} has {quoted(column[found.row].as_py())}"
            )
            if found.other_mark:
                raise DataError(f"{where}, with another decimal mark than the rest. Write them all alike.")
            if name in self.numbers:
                raise DataError(f"{where}. The model needs a number there, or an empty cell.")
            if not self.from_file:
                raise DataError(f"{where}. Mend that cell, or drop the column, or give it the dtype 'category'.")
            raise DataError(
                f"{where}. Mend that cell; or list it in `missing` if it means no value; or list the column in `text`."
                + " If the row is no data, set `header` or `footer`." * (found.row in (0, len(column) - 1))
            )
        mark = self._mark(name, found)
        if found.plain is None or mark == ",":
            self._note_spelling(name, column, found, mark)
        values = found.values(mark or ".")
        if (absent := np.isin(values, missing_numbers(self.missing))).any():
            values = np.where(absent, np.nan, values)
        if values.dtype.kind == "i" and cells.first(found.cells, "^0[0-9]") is not None:
            self._done["Read {} as numbers, without the leading zeros. `text` keeps codes as written."].append(name)
        if mark:
            self.decimals[name] = mark
        if found.cells.null_count < len(found.cells):
            self.units[name] = found.unit
        return values

    def _mark(self, name: str, found: Numerals) -> str:
        """The column's decimal mark: as stated, or shown by itself, or by the rest of the table. Empty if moot."""
        if stated := self.stated.get(name):
            if stated not in found.marks:
                misfit = cells.first_misfit(found.cells, stated)
                raise DataError(
                    f"`decimal` is {stated!r}, but column {name!r} has {quoted(found.cells[misfit].as_py())} "
                    f"in {self.place(misfit)}. Give each column its own mark, as in {{{name!r}: {min(found.marks)!r}}}."
                )
            return stated
        if len(found.marks) == 1:
            return min(found.marks)
        if name in self.earlier and self.marks <= {*self.earlier_marks, self.earlier[name]}:
            return self.earlier[name]
        if len(self.marks) == 1 and self.separator:  # a worksheet's own numbers show nothing of how text was typed
            return min(self.marks)
        if (row := cells.holding(found.cells, ".,")) is None:
            return ""
        cell = found.cells[row].as_py()
        if (
            "." in cell
            and "," not in self.marks
            and self.separator != ";"
            and not cells.hints_at_thousands(found.cells)
        ):
            return "."
        raise DataError(
            f"Column {name!r} is ambiguous: {cell!r} in {self.place(row)} could be {cell.replace(',', '.')} or "
            f"{cell.replace(',', '').replace('.', '')}. Set `decimal` to '.' or ',', whichever is the decimal mark."
        )

    def _note_spelling(self, name: str, column: Cells, found: Numerals, mark: str) -> None:
        other = "." if mark == "," else ","
        if mark == "," and cells.holding(found.cells, ",") is not None:
            self._done["Read the comma in {} as the decimal mark."].append(name)
        if (row := cells.holding(found.cells, other)) is not None:
            deed = f"Read the {MARKS[other]} in {{}} as a thousands mark"
            if len(found.marks) == 2 and name not in self.stated:
                cell = found.cells[row].as_py()
                deed += (
                    f", so {cell} is {cell.replace(other, '')}, since the table's decimal mark is the {MARKS[mark]}. "
                    "`decimal` sets it by column"
                )
            self._done[deed + "."].append(name)
        if found.unit:
            how = "as fractions, so 50% is 0.5" if found.unit == "%" else f"as numbers, without {quoted(found.unit)}"
            self._done[f"Read {{}} {how}."].append(name)
        if cells.holding(found.cells, cells.GAPS) is not None:
            self._done["Read the spaces or apostrophes in {} as thousands marks."].append(name)
        if cells.first(column, r"^\(.*\)$|[0-9]-$") is not None:
            self._done["Read brackets or a trailing minus in {} as a negative sign."].append(name)

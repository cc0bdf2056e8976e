"""Small tables for a terminal, a notebook or a spreadsheet. Users' text stays text in each."""

import html
import re
from collections.abc import Sequence
from typing import Any

_FORMULA = re.compile(r"(?![-+][0-9.,]*\Z)(\s*[-=+@]|[\t\r])")  # a signed number is harmless


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Names on the left, and columns of numbers aligned on the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("    ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def html_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = [
        "".join(f'<{tag} style="text-align: left">{html.escape(cell)}</{tag}>' for cell in row)
        for tag, row in zip(["th", *["td"] * (len(rows) - 1)], rows, strict=True)
    ]
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def as_csv(frame: Any) -> str:
    """A DataFrame with every digit. An apostrophe goes before any text that a spreadsheet would run as a formula."""

    def harmless(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = frame.copy()
    for name in (name for name in frame if frame[name].dtype.kind not in "fiub"):
        safe[name] = frame[name].astype(object).map(harmless)
    return str(safe.rename(columns=harmless).to_csv(index=False, lineterminator="\n"))

"""Pieces of the notes and errors about tables."""

import difflib
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(text: str, longest: int = 60) -> str:
    """A user's text in quotes, cut short, and with control characters made visible."""
    return repr(text if len(text) <= longest else text[: longest - 1] + "…")


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first few items."""
    return ", ".join(items[:most]) + ", …" * (len(items) > most)


def named(names: Sequence[str], most: int = 8) -> str:
    """The first few names, in quotes."""
    return listed([quoted(name) for name in names[: most + 1]], most)


def nearest(name: str, names: Sequence[str]) -> str:
    """The end of a message about a column that is not there. Headers are long, so a part of one counts as near."""
    folded = {other.casefold(): other for other in names}
    wanted = name.strip().casefold()
    near = difflib.get_close_matches(wanted, folded, n=1) or [other for other in folded if wanted in other]
    return f"Did you mean {folded[near[0]]!r}?" if near else f"The columns are {named(names, 30)}."

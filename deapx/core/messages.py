"""Pieces of notes, errors and verdicts."""

import difflib
from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def quoted(text: str, longest: int = 60) -> str:
    """A user's text in quotes, cut short, and with control characters made visible."""
    return repr(text if len(text) <= longest else text[: longest - 1] + "…")


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first few items."""
    return ", ".join(items[:most]) + ", …" * (len(items) > most)


def enumerated(items: Sequence[str]) -> str:
    """All of them, as in "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def named(names: Sequence[str], most: int = 8) -> str:
    """The first few names, in quotes."""
    return listed([quoted(name) for name in names[: most + 1]], most)


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one may be a slip for."""
    folded = {choice.casefold(): choice for choice in reversed(list(known))}
    return next((folded[match] for match in difflib.get_close_matches(name.strip().casefold(), folded, n=1)), None)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else the choices."""
    choices = list(known)
    if near := closest(name, choices):
        return f"Did you mean {near!r}?"
    return f"Choose from: {listed(choices, 40)}." if choices else "There are none."


def printable(text: str) -> str:
    """With line ends and a terminal's control codes spelt out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def plugin_name(plugin: object) -> str:
    return getattr(plugin, "__name__", type(plugin).__name__)

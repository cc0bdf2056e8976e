"""Columns' names: made distinct, and found again despite stray spaces and letter case."""

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from deapx.errors import DataError
from deapx.wording import named


def positional(count: int) -> list[str]:
    """The names of columns that have none."""
    return [f"x{position}" for position in range(count)]


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with _2, _3 and so on after repeats."""
    taken, last, result = set(names), dict[str, int](), []
    for name in names:
        fresh = name
        if name in last:
            while fresh in taken:
                last[name] += 1
                fresh = f"{name}_{last[name]}"
            taken.add(fresh)
        last.setdefault(name, 1)
        result.append(fresh)
    return result


class Finder:
    """Looks names up exactly, or else without regard to case, spaces and underscores if that leaves one match."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[str, int] = {}
        self._loose: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            self._exact[name] = position
            self._loose[_loosely(name)].append(position)

    def find(self, name: str) -> int | None:
        """The position of the name."""
        if name in self._exact:
            return self._exact[name]
        matches = self._loose.get(_loosely(name), [])
        return matches[0] if len(matches) == 1 else None


def find_columns(option: str, wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that an option names, as the table spells them."""
    finder, found = Finder(names), []
    for name in wanted:
        if (position := finder.find(name)) is None:
            raise DataError(f"`{option}` names {name!r}, which is not a column. {nearest(name, names)}")
        found.append(names[position])
    return found


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def nearest(name: str, names: Sequence[str]) -> str:
    """The end of a message about a column that is not there. Headers are long, so a part of one counts as near."""
    folded = {other.casefold(): other for other in names}
    wanted = name.strip().casefold()
    near = difflib.get_close_matches(wanted, folded, n=1) or [other for other in folded if wanted in other]
    return f"Did you mean {folded[near[0]]!r}?" if near else f"The columns are {named(names, 30)}."

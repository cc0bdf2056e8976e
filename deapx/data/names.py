"""Columns' names: made distinct, and found again despite stray spaces and letter case."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from deapx.core.errors import DataError
from deapx.core.messages import closest, named
from deapx.data.plain import loose_name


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
            self._loose[loose_name(name)].append(position)

    def find(self, name: str) -> int | None:
        """The position of the name."""
        if name in self._exact:
            return self._exact[name]
        matches = self._loose.get(loose_name(name), [])
        return matches[0] if len(matches) == 1 else None


def find_columns(option: str, wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns that an option names, as the table spells them. Commas may join several."""
    finder, found = Finder(names), []
    for name in wanted:
        positions = [finder.find(part) for part in ([name] if finder.find(name) is not None else name.split(","))]
        if None in positions:
            raise DataError(f"`{option}` names {name!r}, which is not a column. {nearest(name, names)}")
        found += [names[position] for position in positions if position is not None]
    return found


def find_column(option: str, wanted: object, names: Sequence[str]) -> str:
    found, *more = find_columns(option, [str(wanted)], names)
    if more:
        raise DataError(f"`{option}` takes one column.")
    return found


def nearest(name: str, names: Sequence[str]) -> str:
    """The end of a message about a column that is not there. Headers are long, so a part of one counts as near."""
    wanted = name.strip().casefold()
    holding = sorted((at, other) for other in names if (at := other.casefold().find(wanted)) >= 0)
    near = closest(name, names) or (holding and holding[0][1])
    return f"Did you mean {near!r}?" if near else f"The columns are {named(names, 30)}."


def other_sheets(frame: Any) -> str:
    """More for such a message, if the table came from one of several worksheets."""
    return f" {frame.attrs['sheets']}" if frame.attrs.get("sheets") else ""

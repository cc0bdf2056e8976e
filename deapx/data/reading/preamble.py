"""Lines above a text's header. They are cut off before anything is sniffed, so it does not matter what they hold."""

import re

from deapx.core.messages import counted
from deapx.data.cells import is_number
from deapx.data.units import is_unit

_TOKEN = re.compile(r'[^,;|\s"]+')
_LONGEST = 5000


def without_preamble(text: str, first: int, notes: list[str]) -> str:
    """With empty lines in its place, so that the others keep their numbers."""
    *above, rest = text.split("\n", first - 1)
    if count := sum(bool(line.strip()) for line in above):
        notes.append(f"Left out {counted(count, 'line')} above the data, before line {first:,}.")
    return "\n" * len(above) + rest


def likely_header(text: str) -> int | None:
    """The last line of words that has numbers below it, unless a line above it looks like those."""
    lines = [(at, _TOKEN.findall(line[:2000])) for at, line in enumerate(text.split("\n", _LONGEST)[:-1], 1)]
    lines = [(at, tokens) for at, tokens in lines if tokens]
    shapes = [(sum(map(is_number, tokens[:30])), len(tokens)) for _, tokens in lines]
    last = max((at for at in range(len(lines) - 1) if not shapes[at][0] and shapes[at + 1][0]), default=0)
    if not last or not set(shapes[:last]).isdisjoint(shapes[last + 1 :]):
        return None
    are_units = not shapes[last - 1][0] and all(map(is_unit, lines[last][1]))
    return lines[last - are_units][0]


def names_in(line: str, count: int) -> list[str] | None:
    """For a header that is not cut as its rows are: names that are set apart by spaces, perhaps after a label."""
    for gap in (r"\s{2,}|\t", r"\s+"):
        names = re.split(gap, line.strip().strip('"').strip())
        if len(names := names[names[0].endswith(":") :]) == count:
            return names
    return None

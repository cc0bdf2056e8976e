"""Units that a table states once for a whole column, in a row of their own or in the column's name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

_PLAIN = (
    r"[%‰$€£]|°.?|.+/.+|[kMGcmµμunp]?(m|g|s|[lL]|M|Pa|W|Wh|J|N|V|A|Hz|K|mol|bar)[²³23]?"
    r"|h|min|sec|days?|years?|deg|rad|ppm|rpm|psi|ft|lbs?|USD|EUR"
)
_PER_CENT = "per cent, without the sign"
_UNIT = re.compile(rf"[(\[].*[)\]]|[-–]|{_PLAIN}")
_IN_NAME = re.compile(rf"[(\[]({_PLAIN})[)\]]$")


def is_unit(cell: str) -> bool:
    """Whether a cell could stand in a row of units."""
    return bool(_UNIT.fullmatch(cell[:40]))


def stated_unit(cell: str) -> str:
    """The unit in such a cell. Bare percentages stay as they are and 50% is read as 0.5, so the two units differ."""
    unit = cell.strip("()[] -–")
    return _PER_CENT if unit == "%" else unit


def unit_in_name(name: str) -> str:
    """That of "depth (mm)", and otherwise nothing."""
    return stated_unit(found[1]) if (found := _IN_NAME.search(name[-40:])) else ""


def stated_units(names: Iterable[str], written: Mapping[str, str]) -> dict[str, str]:
    """What may be each column's unit: as `written` in its cells or in a row, or else in brackets after its name."""
    in_names = {name: found[1] for name in names if (found := re.search(r"[(\[]([^\[\]()]+)[)\]]$", name[-40:]))}
    units = in_names | {name: unit for name, unit in written.items() if unit}
    return {name: "1" if unit in ("-", "–", "%", _PER_CENT) else unit for name, unit in units.items()}


def without_unit(name: str) -> str:
    return name[: name.rindex(found[0])].strip() if (found := _IN_NAME.search(name[-40:])) else name


def same_unit(first: str, second: str) -> bool:
    """Despite the ways to write µ, ² and a degree."""
    return (
        len({unicodedata.normalize("NFKC", unit).replace("μ", "u").replace(" ", "") for unit in (first, second)}) == 1
    )

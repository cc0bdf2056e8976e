"""What a cell or a name means, in plain Python.

A model's NumPy export holds the source of these functions, which is why it agrees with `predict`. So they use only what
that module imports, and each other.
"""

import contextlib
import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import Any


def loose_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def as_word(cell: Any) -> str:
    if not isinstance(cell, str) and str(cell) in ("None", "nan", "<NA>", "NaT"):
        return ""
    if isinstance(cell, Real) and not isinstance(cell, Integral) and float(cell).is_integer():
        cell = int(float(cell))  # one missing cell turns a column of codes into floats
    return unicodedata.normalize("NFC", str(cell).strip())


def level_of(word: str, levels: Sequence[str], absent: Collection[str] = ()) -> int:
    """Its position, or -1. Another program may have read 007 as 7 and true as True, so those match too."""

    def loosely(text: str) -> str | float:
        return float(text) if re.fullmatch(r"[-+]?[0-9]{1,15}(\.[0-9]*)?", text) else text.casefold()

    if word in levels:
        return levels.index(word)
    matches = [position for position, level in enumerate(levels) if loosely(level) == loosely(word)]
    return matches[0] if len(matches) == 1 and word not in absent else -1


def as_days(word: str, form: str) -> float:
    """Since 1970, for a date in ISO 8601 or in the `form` of `strptime`. A time of day may follow."""
    for time in (None, "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(word) if time is None else datetime.strptime(word, form + time)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400
    raise ValueError(f"{word!r:.60} is no date like {datetime(2024, 12, 31):{form}}")

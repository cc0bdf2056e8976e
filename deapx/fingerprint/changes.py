"""Where two descriptions differ, in words."""

import json
from typing import Any


def differences(old: Any, new: Any, path: str = "") -> list[str]:
    """One phrase for each place where two descriptions differ, such as `algorithm.history was 100 and is now 50`."""
    if old == new:
        return []
    if isinstance(old, dict) and isinstance(new, dict) and _title(old) == _title(new):
        found = []
        for key in {**old, **new}:
            if key not in ("(code)", "(data)"):
                found += differences(old.get(key), new.get(key), f"{path}.{key}".lstrip("."))
            elif old.get(key) != new.get(key):
                found.append(f"the {key[1:-1]} of {path or _title(new) or 'it'} has changed")
        if found:
            return found
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            line for i, pair in enumerate(zip(old, new, strict=True)) for line in differences(*pair, f"{path}[{i}]")
        ]
    was, now = (_title(side) or json.dumps(side, ensure_ascii=False)[:80] for side in (old, new))
    return [f"{path or 'it'} has changed" if was == now else f"{path or 'it'} was {was} and is now {now}"]


def _title(description: Any) -> Any:
    return description.get("(name)") if isinstance(description, dict) else None

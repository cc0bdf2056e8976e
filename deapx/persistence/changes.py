"""Where two descriptions differ, in words."""

import functools
import hashlib
import importlib.metadata
import json
from pathlib import Path
from typing import Any

FORMAT_1 = "format 1"
"""Stands for the release that described work of format 1, which hashed code in another way and left out state."""
_UNNAMED = ("(function)", "(tuple)", "(value)", "(made of)", "(state)", "(attributes)")


@functools.cache
def this_release() -> str:
    """The version, and a hash of the source, since two checkouts may differ under one number."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    code = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
    return f"{importlib.metadata.version('deapx')}+{code}"


def changes(stored: dict[str, Any], described_by: str, now: dict[str, Any]) -> list[str]:
    """One phrase for each difference, such as `algorithm.history was 100 and is now 50`.

    Another release has other insides, so what it described is compared only where both have options, names or data.
    A replay has to vouch for the rest.
    """
    found = []
    for part in dict.fromkeys([*stored, *now]):
        old, new = stored.get(part), now.get(part)
        if described_by == this_release() or None in (old, new) or _title(old) not in (None, _title(new)):
            found += differences(old, new, part)
        else:
            found += differences(*_comparable(old, new, with_code=described_by != FORMAT_1), part)
    return found


def differences(old: Any, new: Any, path: str = "") -> list[str]:
    if json.dumps(old) == json.dumps(new):  # `==` would take True for 1.0, and ignore the order of a dict
        return []
    found = []
    if isinstance(old, dict) and isinstance(new, dict) and _title(old) == _title(new):
        for key in {**old, **new}:
            if key not in ("(code)", "(data)", "(file)", "(seed)"):
                found += differences(old.get(key), new.get(key), path if key in _UNNAMED else f"{path}.{key}")
            elif old.get(key) != new.get(key):
                found.append(f"the {key[1:-1]} of {path.lstrip('.') or _title(new) or 'it'} has changed")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            found += differences(*pair, f"{path}[{place}]")
    was, now, name = _shown(old), _shown(new), path.lstrip(".") or "it"
    return found or [f"{name} has changed" if was == now else f"{name} was {was} and is now {now}"]


def _comparable(old: Any, new: Any, with_code: bool) -> tuple[Any, Any]:
    """Both, less what they cannot be compared in."""
    old, new = _untupled(old), _untupled(new)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = [_comparable(*pair, with_code) for pair in zip(old, new, strict=True)]
        return [first for first, _ in pairs], [second for _, second in pairs]
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return (None, None) if isinstance(old, dict) or isinstance(new, dict) else (old, new)
    is_users = "(code)" in old or "(code)" in new
    if _title(old) and _title(old) != _title(new):
        return (old, new) if _title(new) and (is_users or "." in _title(old)) else (None, None)  # ours may be renamed
    skipped = {"(same as)"} if with_code else {"(code)", *(() if "shape" in old else ("(data)",))}
    keys = [key for key in old if key in new and key not in skipped]
    if _title(old) and not is_users and "(made of)" not in new:  # an option of ours that is None is left out
        keys += [key for key in sorted(old.keys() ^ new.keys()) if isinstance(old.get(key, new.get(key)), int | float)]
    kept = {key: _comparable(old.get(key), new.get(key), with_code) for key in keys}
    return {key: pair[0] for key, pair in kept.items()}, {key: pair[1] for key, pair in kept.items()}


def _untupled(description: Any) -> Any:
    return description.get("(tuple)", description) if isinstance(description, dict) else description


def _shown(description: Any) -> str:
    return str(_title(description) or json.dumps(_untupled(description), ensure_ascii=False)[:80])


def _title(description: Any) -> Any:
    return description.get("(name)") if isinstance(description, dict) else None

"""Sweeps: `lahc:history=[10,100,1000]` stands for three methods, and methods that differ in one option make a curve."""

import itertools
import math
import re
from collections.abc import Mapping
from typing import Any

from deapx.core.errors import OptionError
from deapx.core.messages import quoted
from deapx.core.names import KINDS
from deapx.core.registry import default_registry
from deapx.core.signatures import parameters_of
from deapx.core.specs import list_items, split_spec

MOST_METHODS = 1_000
_PARTS = [kind for kind in KINDS if kind != "problem"]
_LIST_TYPE = re.compile(r"\b(list|tuple|(frozen)?set|sequence|iterable|collection|ndarray|array(like)?)\b", re.I)

Curves = dict[str, dict[str, str]]
"""By what sets a curve apart from the others: the method at each value of the option."""


def expand(methods: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The methods by label, with one for each combination of swept values in place of each sweep."""
    expanded: dict[str, dict[str, Any]] = {}
    for label, settings in methods.items():
        swept = _swept(settings)
        count = len(expanded) + math.prod(map(len, swept.values()))
        if swept and count > MOST_METHODS:
            raise OptionError(f"Sweeps may give {MOST_METHODS:,} methods, and {quoted(label)} makes it {count:,}.")
        for values in itertools.product(*swept.values()):
            name, own = _with_values(label, settings, dict(zip(swept, values, strict=True)))
            if name in expanded:
                raise OptionError(f"Two methods are called {quoted(name)}. Give each value of a sweep once.")
            expanded[name] = own
    return expanded


def find_sweeps(shown: Mapping[str, Mapping[str, str]]) -> dict[str, Curves]:
    """From each method's settings as text: the options in which alone some of the methods differ."""
    flat = {method: _flattened(settings) for method, settings in shown.items()}
    found = {}
    for key in dict.fromkeys(key for settings in flat.values() for key in settings if key[1]):
        groups: dict[frozenset[Any], dict[str, str]] = {}
        for method, settings in flat.items():
            if key in settings:
                rest = frozenset(item for item in settings.items() if item[0] != key)
                groups.setdefault(rest, {})[settings[key]] = method
        if groups := {rest: points for rest, points in groups.items() if len(points) > 1}:
            shared = frozenset.intersection(*groups)
            found[" ".join(key)] = {_described(rest - shared): points for rest, points in groups.items()}
    return found


def _swept(settings: Mapping[str, Any]) -> dict[tuple[str, str], list[str]]:
    """The values of each swept option, by its part and its name."""
    swept = {}
    for part in (part for part in _PARTS if isinstance(settings.get(part), str)):
        name, options = split_spec(settings[part])
        for option, text in options.items():
            if text.startswith("[") and not _takes_list(default_registry().factory(part, name), option):
                swept[part, option] = list_items(text)
                if not swept[part, option]:
                    raise OptionError(f"{quoted(settings[part])} gives {option} no values to sweep over.")
    return swept


def _takes_list(factory: Any, option: str) -> bool:
    parameter = parameters_of(factory).get(option) if callable(factory) else None
    return parameter is not None and bool(_LIST_TYPE.search(f"{parameter.annotation} {type(parameter.default)}"))


def _with_values(
    label: str, settings: dict[str, Any], values: dict[tuple[str, str], str]
) -> tuple[str, dict[str, Any]]:
    """A label that quotes the spec quotes the new one. Any other is followed by the values."""
    own = dict(settings)
    for part in dict.fromkeys(part for part, _ in values):
        name, options = split_spec(settings[part])
        chosen = {option: text for (owner, option), text in values.items() if owner == part}
        own[part] = f"{name}:{_written(options | chosen)}"
        label = label.replace(settings[part], own[part]) if settings[part] in label else f"{label} {_written(chosen)}"
    return label, own


def _written(options: Mapping[str, str]) -> str:
    return ",".join(f"{option}={text}" for option, text in options.items())


def _flattened(settings: Mapping[str, str]) -> dict[tuple[str, str], str]:
    flat: dict[tuple[str, str], str] = {}
    for part, text in settings.items():
        try:
            name, options = split_spec(text) if part in _PARTS else (text, {})
        except OptionError:  # an object's repr
            name, options = text, {}
        flat |= {(part, ""): name, **{(part, option): value for option, value in options.items()}}
    return flat


def _described(settings: frozenset[Any]) -> str:
    words = (
        text if part in _PARTS and not option else f"{option or part}={text}"
        for (part, option), text in sorted(settings)
    )
    return " ".join(words) or "default"

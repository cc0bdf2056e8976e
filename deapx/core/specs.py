"""The text `name:key=value,key=value`, which selects and configures a plugin."""

import re
from typing import Any

from deapx.core.errors import OptionError

MAX_SPEC = 100_000
BINARY_SUFFIXES = ("gz", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet")
TABLE_SUFFIXES = ("csv", "tsv", "txt", "dat", "data", "arff", "mpt", *BINARY_SUFFIXES)

# A file's path may hold colons of its own, so it runs up to its suffix.
_NAME = re.compile(rf"(.+?\.py:\w+|[^=]+?\.(?:{'|'.join(TABLE_SUFFIXES)})|[^:]*)\s*(?::(.*)|$)", re.DOTALL | re.I)
_OPTION = re.compile(r"""\s*(\w++)\s*+=\s*+("[^"]*+"|'[^']*+'|\[[^\]]*+\]|[^,"'\[][^,]*+)\s*+(?:,|\Z)""")
_ITEM = re.compile(r""""[^"]*+"(?=\s*+(?:,|\Z))|'[^']*+'(?=\s*+(?:,|\Z))|[^,\s][^,]*+""")
_WORDS = {"true": True, "false": False, "none": None}


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """The name and the options. A value is a number, true, false, none, a [list], or text, in quotes if need be."""
    name, options = split_spec(spec)
    return name, {key: _value(text) for key, text in options.items()}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name, and each option's value as it is written."""
    if len(spec) > MAX_SPEC:
        raise OptionError(f"A name with its options may have {MAX_SPEC:,} characters, and this has {len(spec):,}.")
    if "\0" in spec:
        raise OptionError(f"{spec[:200]!r} holds a NUL character, which no name or path can have.")
    match = _NAME.match(spec.strip())
    if match is None or not match[1].strip():
        raise OptionError(f"{spec[:200]!r} has no name. Write name:key=value,key=value.")
    text, position = (match[2] or "").strip(), 0
    options: dict[str, str] = {}
    while position < len(text):
        option = _OPTION.match(text, position)
        if option is None:
            raise OptionError(
                f"Cannot read {text[position:][:60]!r} in {spec[:200]!r}. Write name:key=value,key=value, "
                "as in lahc:history=100 or ge:grammar=mine.bnf."
            )
        if option[1] in options:
            raise OptionError(f"{spec[:200]!r} gives {option[1]} twice.")
        options[option[1]], position = option[2].strip(), option.end()
    return match[1].strip(), options


def list_items(text: str) -> list[str]:
    """The items of a [list], as they are written."""
    return [item.strip() for item in _ITEM.findall(text[1:-1])]


def is_table(name: str) -> bool:
    """Whether a problem's name is the path of a table."""
    return name.lower().endswith(tuple(f".{suffix}" for suffix in TABLE_SUFFIXES))


def apply_target(problems: list[str], target: str | None) -> tuple[list[str], float | None]:
    """The command line's --target, which for tables names a column, and otherwise is the fitness to stop at."""
    if target is None:
        return problems, None
    parsed = list(map(parse_spec, problems))
    if all(name == "table" or is_table(name) for name, _ in parsed):
        quoted = f"'{target}'" if '"' in target else f'"{target}"'
        pairs = zip(problems, parsed, strict=True)
        return [f"{spec.rstrip(', :')}{',' if options else ':'}target={quoted}" for spec, (_, options) in pairs], None
    try:
        return problems, float(target)
    except ValueError:
        raise OptionError(
            f"--target takes a fitness, or a column if every problem is a table: not {target!r}."
        ) from None


def _value(text: str) -> Any:
    return [_scalar(item) for item in list_items(text)] if text.startswith("[") else _scalar(text)


def _scalar(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] in "\"'":
        return text[1:-1]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return _WORDS.get(text.lower(), text)

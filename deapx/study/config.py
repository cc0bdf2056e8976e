"""A study file: the arguments of `compare` as TOML."""

import tomllib
from pathlib import Path
from typing import Any

from deapx.core.errors import OptionError, check_choice
from deapx.study.plan import SETTINGS

_KEYS = ("problems", "methods", "seeds", "out", "jobs", "scheduler", "replay", *SETTINGS)


def read_study_file(path: Path) -> dict[str, Any]:
    try:
        arguments = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise OptionError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise OptionError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    for key in arguments:
        check_choice(f"key in {path}:", key, _KEYS)
    if "problems" not in arguments or "methods" not in arguments:
        raise OptionError(f'{path} needs problems = ["pagie1", ...] and a table [methods.NAME] for each method.')
    if not isinstance(arguments.get("out", ""), str):
        raise OptionError(f"out in {path} must be a folder's name in quotes.")
    return arguments

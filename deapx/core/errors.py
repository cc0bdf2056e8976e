"""The errors that deapx raises on purpose, and the checks of arguments that raise them."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from deapx.core.messages import suggestion


class DeapxError(ValueError):
    """Something that the caller can mend. The command line prints it without a traceback."""


class OptionError(DeapxError):
    """A name, option or combination that cannot work."""


class PluginError(DeapxError):
    """A plugin broke the contract in `deapx.core.hookspecs`."""


class DataError(DeapxError):
    """A table or data set that cannot be used."""


class GrammarError(DeapxError):
    """A grammar that cannot be read or used."""


class ProgramError(DeapxError):
    """Program text, or a tree, that is not a well-formed program."""


class StorageError(DeapxError):
    """A checkpoint, study or model file that is damaged, from other settings, or cannot be written."""


def is_interrupt(error: BaseException) -> bool:
    """Compiled code that is interrupted while it calls Python passes Ctrl-C on as the cause of a SystemError."""
    return isinstance(error.__cause__ if isinstance(error, SystemError) else error, KeyboardInterrupt)


def check_count(name: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise OptionError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def check_number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """`value` as a float, if it is a finite number in the range."""
    real: Any = value if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    number = float(real) if abs(real) < 1e308 else math.nan
    if not least <= number <= most:
        span = f" from {least:g} to {most:g}" if most < math.inf else f" of at least {least:g}" * (least > -math.inf)
        raise OptionError(f"{name} must be a finite number{span}, not {value!r}.")
    return number


def check_probability(name: str, value: object) -> float:
    """`value` as a float, if it lies from 0 to 1."""
    if isinstance(value, int | float) and 1 < value <= 100:
        raise OptionError(f"{name} is a share from 0 to 1, not {value!r}. For {value}%, write {float(value) / 100:g}.")
    return check_number(name, value, 0, 1)


def check_flag(name: str, value: object) -> bool:
    """`value` as a bool, if it is one. Any text would otherwise count as true."""
    if value not in (True, False):
        raise OptionError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Iterable[str]) -> str:
    """`value`, if it is one of the choices."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        raise OptionError(f"Unknown {name} {value!r}. {suggestion(str(value), known)}")
    return value

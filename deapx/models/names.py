"""Columns' names in a formula, in code and in LaTeX, where they must stay names."""

import re
from collections.abc import Container, Iterable

from deapx.core.messages import printable
from deapx.engine.formula import backticked, is_identifier
from deapx.engine.primitives import BUILTINS
from deapx.symbolic.export import INFIX

_RESERVED = {*(builtin.names[0] for builtin in BUILTINS if builtin.opcode not in INFIX), "inf", "nan"}
_LATEX = {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"\sim{}", " ": r"\ "} | {sign: "\\" + sign for sign in "#$%&_{}"}


def text_name(name: str, functions: Container[str] = ()) -> str:
    """A name that could be mistaken for anything else goes in backticks."""
    return name if _is_plain(name) and name not in functions else backticked(name)


def code_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Distinct variables that look like the names."""
    used, found = set(taken), []
    for name in names:
        variable = name if _is_plain(name) else re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        variable = variable if _is_plain(variable) else f"x_{variable}"
        while variable in used:
            variable += "_"
        used.add(variable)
        found.append(variable)
    return found


def latex_name(name: str) -> str:
    """A name for maths mode, in which nothing is a command."""
    if match := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        return f"{match[1]}_{{{match[2]}}}" if match[2] else name
    parts = (
        _LATEX.get(each) or (rf"\text{{{each}}}" if not each.isascii() else each if each.isalnum() else f"{{{each}}}")
        for each in printable(name)
    )
    return rf"\mathrm{{{''.join(parts)}}}"


def _is_plain(name: str) -> bool:
    return is_identifier(name) and not name.startswith("__") and name not in _RESERVED

"""What objects, classes and closures hold."""

import contextlib
import dataclasses
import functools
import inspect
import types
from typing import Any


def has_other_arguments(obj: Any) -> bool:
    """Whether a dataclass is made from more than its fields, through an InitVar or a subclass's own __init__."""
    return not inspect.signature(type(obj)).parameters.keys() <= {field.name for field in dataclasses.fields(obj)}


def attributes_of(obj: Any) -> dict[str, Any]:
    slots = (
        name
        for kind in type(obj).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if inspect.ismemberdescriptor(member)
    )
    return {**{name: getattr(obj, name) for name in slots if hasattr(obj, name)}, **getattr(obj, "__dict__", {})}


def functions_of(member: Any) -> list[types.FunctionType]:
    """The functions behind a method, static method, class method or property."""
    parts: list[Any] = [member.func if isinstance(member, functools.cached_property) else member]
    if isinstance(member, staticmethod | classmethod):
        parts = [member.__func__]
    elif isinstance(member, property):
        parts = [member.fget, member.fset]
    return [part for part in parts if isinstance(part, types.FunctionType)]


def methods_of(kind: type, only: str | None = None) -> list[types.FunctionType]:
    members = (member for parent in kind.__mro__ for name, member in vars(parent).items() if only in (None, name))
    return [function for member in members for function in functions_of(member)]


def cells_of(function: types.FunctionType) -> dict[str, tuple[int, Any]]:
    """The id and the content of each cell of a closure that has been filled."""
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            cells[name] = id(cell), cell.cell_contents
    return cells

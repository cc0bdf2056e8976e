"""Settings, data and users' code as JSON data, so that stored work is never continued under other settings.

A description is the same in every process. It leaves out what a run changes: generators' states, and the counters,
logs and caches that the described code itself writes to. Code counts by its bytecode, so comments, docstrings and line
numbers do not matter, and Python's minor version does.
"""

import array
import contextlib
import dataclasses
import enum
import functools
import hashlib
import inspect
import itertools
import json
import math
import sys
import types
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from deap import base, gp

from deapx import bytecode
from deapx.errors import OptionError

_OURS = {"deapx", "deapx_plugins", "deapx_problems"}
_STANDARD = sys.stdlib_module_names - {"__main__"}
_LIBRARIES = {"deap", "numpy", "scipy", "pandas", "sklearn", "numba", "sympy", "pluggy", *_STANDARD}
_TOLD_BY_REPR = {"datetime", "decimal", "fractions", "operator", "pathlib", "re"}
_CONTAINERS = (list, dict, set, deque, bytearray, array.array, np.ndarray)
_LONGEST = 64  # a longer collection is replaced by its digest

Scope = Literal["all", "steady", "arguments"]
"""Which attributes count: all, those that the object's methods leave alone, or those named like its arguments."""


def describe(obj: object, state: bool = True) -> Any:
    """JSON data that is equal for equal settings, and differs when settings, data or a user's code differ.

    With `state=False` attributes that the object's own methods change do not count, which suits a plugin that has
    already run. An object that has a `fingerprint()` method is described by what that returns.
    """
    written: set[object] = set()
    try:
        while True:  # what one function writes to, another may have been seen reading: then look again
            known = len(written)
            description = _Walk(written).value(obj, "all" if state else "steady")
            if len(written) == known:
                return description
    except RecursionError:
        raise OptionError(
            f"A {type(obj).__name__} is nested too deeply to be compared with stored work. "
            "Give the deep object a method `fingerprint(self)` that returns its settings."
        ) from None


def digest(description: Any) -> str:
    """A short hash of a description."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:20]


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


class _Walk:
    def __init__(self, written: set[object]) -> None:
        self.written = written  # ids of containers that are changed in place, and (owner's id, name) of variables
        self.seen: dict[tuple[int, Scope], tuple[object, Any]] = {}  # holds each object, so that no id is reused

    def value(self, obj: Any, scope: Scope) -> Any:
        if isinstance(obj, enum.Enum):
            return {"(name)": f"{type(obj).__name__}.{obj.name}", "value": self.value(obj.value, scope)}
        if isinstance(obj, float):
            return float(obj) if math.isfinite(obj) else {"(name)": str(float(obj))}
        if obj is None or isinstance(obj, int | str):
            return obj
        if id(obj) in self.written and isinstance(obj, _CONTAINERS):
            return "(changes)"
        key = id(obj), scope
        if key not in self.seen:
            self.seen[key] = obj, "(itself)"
            self.seen[key] = obj, self.compound(obj, scope)
        return self.seen[key][1]

    def named(self, pairs: Iterable[tuple[str, Any]], scope: Scope) -> dict[str, Any]:
        return {name: self.value(item, scope) for name, item in sorted(pairs, key=lambda pair: pair[0])}

    def compound(self, obj: Any, scope: Scope) -> Any:
        if isinstance(obj, type):
            return self.cls(obj)
        if callable(getattr(type(obj), "fingerprint", None)):
            own = self.value(obj.fingerprint(), scope)
            # A user's subclass may have options that the method it inherits knows nothing of.
            unaware = _is_users(type(obj)) and not _is_users(type(obj).fingerprint)
            kind = self.instance(obj, "arguments") if unaware else self.cls(type(obj))
            return {**kind, **(own if isinstance(own, dict) else {"settings": own}), **self.cls(type(obj))}
        if isinstance(obj, types.FunctionType):
            return self.function(obj)
        if isinstance(obj, functools.partial):
            self.note_writes(obj.func, obj.keywords)
            given = [*((f"({i})", item) for i, item in enumerate(obj.args)), *obj.keywords.items()]
            function = self.value(obj.func, "steady")
            return {"(function)": function, **self.named(given, "steady")} if given else function
        if isinstance(obj, types.MethodType):
            return {"(name)": obj.__name__, "(of)": self.value(obj.__self__, "steady")}
        if isinstance(obj, types.ModuleType | types.BuiltinFunctionType | types.MethodDescriptorType | np.ufunc):
            owner = getattr(obj, "__self__", None)
            home = "numpy" if isinstance(obj, np.ufunc) else getattr(obj, "__module__", None)
            return {"(name)": f"{home}.{obj.__name__}" if home else obj.__name__} | (
                {"(of)": self.value(owner, scope)} if type(owner) in _CONTAINERS else {}
            )
        if isinstance(obj, base.Toolbox):
            return self.named(((name, tool) for name, tool in vars(obj).items() if name[0] != "_"), "steady")
        if isinstance(obj, gp.PrimitiveSetTyped):
            # Its tables gain an empty entry for every type that is merely looked up.
            tables = [
                {kind: nodes for kind, nodes in table.items() if nodes} for table in (obj.primitives, obj.terminals)
            ]
            parts = self.value([obj.ins, obj.ret, obj.arguments, tables], "steady")
            context = {name: item for name, item in obj.context.items() if not _is_compiled_adf(item)}
            return {"(name)": "PrimitiveSet", "(data)": digest(parts), "context": self.value(context, "steady")}
        if dataclasses.is_dataclass(obj) and not (_is_users(type(obj)) and _has_other_arguments(obj)):
            options = ((field.name, getattr(obj, field.name)) for field in dataclasses.fields(obj) if field.init)
            # An option that is None is left out, so that a class may gain one without disowning stored work.
            return {**self.cls(type(obj)), **self.named((pair for pair in options if pair[1] is not None), scope)}
        if (contents := self.contents(obj, scope)) is not None:
            return {**self.instance(obj, scope), "(items)": contents} if _is_users(type(obj)) else contents
        return self.instance(obj, scope)

    def contents(self, obj: Any, scope: Scope) -> Any:
        """The description of an array or a collection; None for anything else."""
        if isinstance(obj, np.generic):
            return self.value(obj.item(), scope)
        if isinstance(obj, bytes | bytearray):
            return {"(data)": hashlib.sha256(obj).hexdigest()[:20]}
        if hasattr(type(obj), "__array__"):
            cells = np.asarray(obj)
            data = self.value(cells.tolist() if cells.dtype.hasobject else cells.tobytes(), scope)
            labels = [str(label) for label in getattr(obj, "columns", ())]
            return {"shape": list(cells.shape), "(data)": digest([data, cells.dtype.str, labels])}
        found: Any
        if isinstance(obj, Mapping):
            keyed = ((key if isinstance(key, str) else json.dumps(self.value(key, scope)), obj[key]) for key in obj)
            found = self.named(keyed, scope)
        elif isinstance(obj, set | frozenset):
            found = sorted((_Walk(self.written).value(item, scope) for item in obj), key=digest)
        elif isinstance(obj, list | tuple | deque | array.array):
            found = [self.value(item, scope) for item in obj]
        else:
            return None
        return found if len(found) <= _LONGEST else {"length": len(found), "(data)": digest(found)}

    def instance(self, obj: Any, scope: Scope) -> Any:
        kind = type(obj)
        package = _package(kind)
        attributes = _attributes(obj)
        if callable(obj) and (inner := attributes.get("py_func") or attributes.get("pyfunc")):  # Numba, np.vectorize
            return self.value(inner, scope)
        if "__wrapped__" in attributes and not _is_users(kind):
            return self.value(attributes["__wrapped__"], scope)
        if package in _TOLD_BY_REPR or isinstance(obj, complex | range | slice | itertools.repeat | np.dtype):
            return {"(name)": repr(obj)}
        if (package in _STANDARD or package == "numpy") and not kind.__name__.endswith("Namespace"):
            return self.cls(kind)  # a generator, file, lock or pool: all state and no settings
        arguments = {name for init in _methods(kind, "__init__") for name in inspect.signature(init).parameters}
        if package in _OURS or scope == "arguments":
            attributes = {name: item for name, item in attributes.items() if name.lstrip("_") in arguments}
        elif scope == "steady":
            for method in _methods(kind):
                if method.__name__ not in ("__init__", "__post_init__"):
                    self.note_writes(method, dict.fromkeys(method.__code__.co_varnames[:1], obj))
            for name, item in list(attributes.items()):  # state may not even exist until a method has run
                if name not in arguments and ((id(obj), name) in self.written or id(item) in self.written):
                    del attributes[name]
        return {**self.cls(kind), **self.named(attributes.items(), scope)}

    def cls(self, kind: type) -> dict[str, Any]:
        if isinstance(kind, gp.MetaEphemeral):
            return {"(name)": kind.name, "draws": self.value(kind.func, "steady")}
        if "reduce_args" in vars(kind):  # made by deap.creator
            name, parent, members = vars(kind)["reduce_args"]
            return {"(name)": name, "(base)": self.cls(parent), **self.named(members.items(), "steady")}
        if not _is_users(kind):
            return {"(name)": _public_name(kind, kind.__qualname__)}
        for method in _methods(kind):
            self.note_writes(method, {"cls": kind, "type": kind})
            self.note_writes(method, {"self": kind}, rebinding=False)
        members = [
            (name, _functions_of(member) or member)
            for name, member in vars(kind).items()
            if (_functions_of(member) or not name.startswith(("__", "_abc_"))) and (id(kind), name) not in self.written
        ]
        parents = self.value(kind.__bases__, "steady")
        return {"(name)": kind.__name__, "(code)": digest([parents, self.named(members, "steady")])}

    def function(self, function: types.FunctionType) -> dict[str, Any]:
        code = function.__code__
        self.note_writes(function, {})
        cells = _cells(function)
        closed = self.named(
            ((name, cells[name][1]) for name in cells if (cells[name][0], name) not in self.written), "steady"
        )
        if not _is_users(function):
            return {"(name)": _public_name(function, code.co_qualname), **closed}
        names = bytecode.names(code)
        used = [
            (name, self.referent(function.__globals__[name], function, names))
            for name in sorted(bytecode.globals_read(code) & function.__globals__.keys())
            if (id(function.__globals__), name) not in self.written
        ]
        defaults = self.value([function.__defaults__, function.__kwdefaults__], "steady")
        return {
            "(name)": code.co_name,
            "(code)": digest([bytecode.listing(code, lambda constant: self.value(constant, "all")), defaults, used]),
            **closed,
        }

    def referent(self, obj: Any, user: types.FunctionType, names: set[str]) -> Any:
        """Something global that a function reads. Other people's installed packages count by name alone."""
        if isinstance(obj, types.ModuleType | types.FunctionType | type) and _package(obj) != _package(user):
            home = getattr(sys.modules.get(_package(obj)), "__file__", None) or ""
            if _is_users(obj) and ("site-packages" in home or "dist-packages" in home):
                return f"{_package(obj)}.{obj.__name__}"
        if isinstance(obj, types.ModuleType) and _is_users(obj):
            members = sorted(name for name in names & vars(obj).keys() if (id(obj), name) not in self.written)
            return [self.referent(vars(obj)[name], user, names - {name}) for name in members]
        return [self.value(obj, "steady"), self.value(list(obj), "steady") if self.is_fixed_dict(obj) else None]

    def is_fixed_dict(self, obj: Any) -> bool:
        return isinstance(obj, dict) and id(obj) not in self.written  # code may depend on the order of its keys

    def note_writes(self, function: Any, given: Mapping[str, Any], rebinding: bool = True) -> None:
        """Remember the variables that `function` assigns to and the containers that it changes."""
        if not isinstance(function, types.FunctionType) or _package(function) in _OURS:
            return
        code, cells = function.__code__, _cells(function)
        defaults = zip(
            reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False
        )
        local = {**{name: cells[name][1] for name in cells}, **dict(defaults), **given}
        shared = bytecode.globals_read(code)
        for (root, *path), assigned in bytecode.writes(code):
            if assigned and not path:
                self.written.add((cells[root][0] if root in cells else id(function.__globals__), root))
                continue
            target = local.get(root, function.__globals__.get(root) if root in shared else None)
            for name in path[: len(path) - assigned]:
                target = inspect.getattr_static(target, name, None)
            if assigned and rebinding and target is not None:
                self.written.add((id(target), path[-1]))
            elif not assigned and isinstance(target, _CONTAINERS):
                self.written.add(id(target))


def _is_compiled_adf(obj: Any) -> bool:
    """`gp.compileADF` leaves the last individual's functions in a primitive set's context."""
    return getattr(obj, "__globals__", {}).get("__builtins__", ()) is None


def _module(obj: Any) -> str:
    if isinstance(obj, types.FunctionType):  # functools.wraps copies __module__; the globals tell the true one
        return str(obj.__globals__.get("__name__"))
    return str(obj.__name__ if isinstance(obj, types.ModuleType) else getattr(obj, "__module__", None))


def _package(obj: Any) -> str:
    return _module(obj).partition(".")[0]


def _is_users(obj: Any) -> bool:
    return _package(obj) not in _OURS and _package(obj) not in _LIBRARIES


def _public_name(obj: Any, name: str) -> str:
    home = _module(obj) if _package(obj) == "deap" else _package(obj)  # DEAP uses some names twice
    return name if home in _OURS else f"{home}.{name}"


def _has_other_arguments(obj: Any) -> bool:
    """Whether a dataclass is made from more than its fields, through an InitVar or a subclass's own __init__."""
    return not inspect.signature(type(obj)).parameters.keys() <= {field.name for field in dataclasses.fields(obj)}


def _attributes(obj: Any) -> dict[str, Any]:
    slots = (
        name
        for kind in type(obj).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if inspect.ismemberdescriptor(member)
    )
    return {**{name: getattr(obj, name) for name in slots if hasattr(obj, name)}, **getattr(obj, "__dict__", {})}


def _functions_of(member: Any) -> list[types.FunctionType]:
    """The functions behind a method, static method, class method or property."""
    parts: list[Any] = [member.func if isinstance(member, functools.cached_property) else member]
    if isinstance(member, staticmethod | classmethod):
        parts = [member.__func__]
    elif isinstance(member, property):
        parts = [member.fget, member.fset]
    return [part for part in parts if isinstance(part, types.FunctionType)]


def _methods(kind: type, only: str | None = None) -> list[types.FunctionType]:
    members = (member for parent in kind.__mro__ for name, member in vars(parent).items() if only in (None, name))
    return [function for member in members for function in _functions_of(member)]


def _cells(function: types.FunctionType) -> dict[str, tuple[int, Any]]:
    """The id and the content of each cell of a closure that has been filled."""
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            cells[name] = id(cell), cell.cell_contents
    return cells

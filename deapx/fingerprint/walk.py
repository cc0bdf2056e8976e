"""Walks from an object through all that it refers to, and describes it."""

import array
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

from deapx.core.errors import OptionError
from deapx.core.origin import (
    OURS,
    STANDARD,
    is_installed,
    is_users,
    package_of,
    public_name,
)
from deapx.fingerprint import bytecode
from deapx.fingerprint.members import attributes_of, cells_of, functions_of, has_other_arguments, methods_of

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
            unaware = is_users(type(obj)) and not is_users(type(obj).fingerprint)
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
        if dataclasses.is_dataclass(obj) and not (is_users(type(obj)) and has_other_arguments(obj)):
            options = ((field.name, getattr(obj, field.name)) for field in dataclasses.fields(obj) if field.init)
            # An option that is None is left out, so that a class may gain one without disowning stored work.
            return {**self.cls(type(obj)), **self.named((pair for pair in options if pair[1] is not None), scope)}
        if (contents := self.contents(obj, scope)) is not None:
            return {**self.instance(obj, scope), "(items)": contents} if is_users(type(obj)) else contents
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
        package = package_of(kind)
        attributes = attributes_of(obj)
        if callable(obj) and (inner := attributes.get("py_func") or attributes.get("pyfunc")):  # Numba, np.vectorize
            return self.value(inner, scope)
        if "__wrapped__" in attributes and not is_users(kind):
            return self.value(attributes["__wrapped__"], scope)
        if package in _TOLD_BY_REPR or isinstance(obj, complex | range | slice | itertools.repeat | np.dtype):
            return {"(name)": repr(obj)}
        if (package in STANDARD or package == "numpy") and not kind.__name__.endswith("Namespace"):
            return self.cls(kind)  # a generator, file, lock or pool: all state and no settings
        arguments = {name for init in methods_of(kind, "__init__") for name in inspect.signature(init).parameters}
        if package in OURS or scope == "arguments":
            attributes = {name: item for name, item in attributes.items() if name.lstrip("_") in arguments}
        elif scope == "steady":
            for method in methods_of(kind):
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
        if not is_users(kind):
            return {"(name)": public_name(kind, kind.__qualname__)}
        for method in methods_of(kind):
            self.note_writes(method, {"cls": kind, "type": kind})
            self.note_writes(method, {"self": kind}, rebinding=False)
        members = [
            (name, functions_of(member) or member)
            for name, member in vars(kind).items()
            if (functions_of(member) or not name.startswith(("__", "_abc_"))) and (id(kind), name) not in self.written
        ]
        parents = self.value(kind.__bases__, "steady")
        return {"(name)": kind.__name__, "(code)": digest([parents, self.named(members, "steady")])}

    def function(self, function: types.FunctionType) -> dict[str, Any]:
        code = function.__code__
        self.note_writes(function, {})
        cells = cells_of(function)
        closed = self.named(
            ((name, cells[name][1]) for name in cells if (cells[name][0], name) not in self.written), "steady"
        )
        if not is_users(function):
            return {"(name)": public_name(function, code.co_qualname), **closed}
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
        if isinstance(obj, types.ModuleType | types.FunctionType | type) and is_users(obj):
            package = package_of(obj)
            if package != package_of(user) and is_installed(sys.modules.get(package)):
                return f"{package}.{obj.__name__}"
        if isinstance(obj, types.ModuleType) and is_users(obj):
            members = sorted(name for name in names & vars(obj).keys() if (id(obj), name) not in self.written)
            return [self.referent(vars(obj)[name], user, names - {name}) for name in members]
        return [self.value(obj, "steady"), self.value(list(obj), "steady") if self.is_fixed_dict(obj) else None]

    def is_fixed_dict(self, obj: Any) -> bool:
        return isinstance(obj, dict) and id(obj) not in self.written  # code may depend on the order of its keys

    def note_writes(self, function: Any, given: Mapping[str, Any], rebinding: bool = True) -> None:
        """Remember the variables that `function` assigns to and the containers that it changes."""
        if not isinstance(function, types.FunctionType) or package_of(function) in OURS:
            return
        code, cells = function.__code__, cells_of(function)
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

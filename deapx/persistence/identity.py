"""The identity of a set-up: all that its snapshot holds, as JSON data that is the same in every process.

Nothing is guessed to be mere state, so when in doubt it has changed. Only comments, docstrings, line numbers and the
paths of files are left out. Installed code counts by its name: a replay is what notices an upgrade.
"""

import dataclasses
import dis
import functools
import gc
import hashlib
import io
import json
import math
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from deap import creator, gp

from deapx.core.errors import OptionError
from deapx.core.origin import OURS, is_editable, package_of, public_name
from deapx.core.randomness import GLOBAL_GENERATORS
from deapx.core.run import RunState
from deapx.persistence.generators import GENERATORS, chosen_state
from deapx.persistence.serialization import globals_by_name, members_of, reduced

_PLAIN = {type(None), bool, int, float, str}
_LONGEST = 64  # a longer collection is replaced by its digest
_ABOUT_THE_SOURCE = {
    "__annotations__", "__annotations_cache__", "__builtins__", "__cached__", "__doc__", "__file__", "__firstlineno__",
    "__loader__", "__module__", "__name__", "__package__", "__path__", "__spec__", "__warningregistry__",
}  # fmt: skip


def describe(obj: object) -> Any:
    return Description().of(obj)


def digest(description: Any) -> str:
    """A short hash of a description."""
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()[:20]


class Description:
    """Describes objects one after another. One that is met again is referred to, since sharing matters too."""

    def __init__(self, ignored: Iterable[object] = ()) -> None:
        self.has_generators = False
        self._seen: dict[int, tuple[object, int]] = {id(each): (each, -1) for each in ignored}

    def copy(self) -> "Description":
        duplicate = Description()
        duplicate.has_generators, duplicate._seen = self.has_generators, dict(self._seen)
        return duplicate

    def of(self, obj: object) -> Any:
        """An object that has a method `fingerprint()` is described by what that returns."""
        try:
            return self._value(obj)
        except RecursionError:
            raise OptionError(
                f"A {type(obj).__name__} is nested too deeply to be compared with stored work. "
                "Give the deep object a method `fingerprint(self)` that returns its settings."
            ) from None

    def _value(self, obj: Any) -> Any:
        kind = type(obj)
        if kind in _PLAIN:
            return {"(name)": str(obj)} if kind is float and not math.isfinite(obj) else obj
        if kind is tuple:
            return {"(tuple)": self._items(obj)}
        if kind is bytes:
            return {"(data)": hashlib.sha256(obj).hexdigest()[:20]}
        if kind is frozenset:
            return self._set(obj)
        if isinstance(obj, np.number | np.bool_):
            return {"(name)": kind.__name__, "(value)": self._value(obj.item() if obj.itemsize <= 8 else repr(obj))}
        if name := _name_alone(obj):
            return {"(name)": name}
        if id(obj) in self._seen:
            return {"(same as)": self._seen[id(obj)][1]}
        self._seen[id(obj)] = obj, len(self._seen)  # holding it keeps its id from being used again
        return self._mutable(obj)

    def _mutable(self, obj: Any) -> Any:
        kind = type(obj)
        if kind is list:
            return self._items(obj)
        if kind is dict:
            return self._dict(obj)
        if kind is set:
            return self._set(obj)
        if kind is np.ndarray and obj.dtype.names is None and not obj.dtype.hasobject:
            return {"shape": list(obj.shape), "(data)": digest([self._value(obj.tobytes()), obj.dtype.str, []])}
        if isinstance(obj, type):
            return self._class(obj)
        if isinstance(obj, types.FunctionType):
            return self._function(obj)
        if kind is functools.partial:
            return self._partial(obj)
        if isinstance(obj, types.ModuleType):
            return {"(name)": "module", "(code)": digest(self._attributes(vars(obj)))}
        if isinstance(obj, GENERATORS):
            self.has_generators = True
            own = self._attributes(getattr(obj, "__dict__", {}))
            return {**self._class_of(obj), **own, "(seed)": digest(self._value(chosen_state(obj)))}
        return self._instance(obj)

    def _items(self, items: Any) -> Any:
        is_plain = len(items) > _LONGEST and set(map(type, items)) <= _PLAIN
        return _shortened(items if is_plain else list(map(self._value, items)))

    def _dict(self, mapping: dict[Any, Any]) -> Any:
        if all(type(key) is str and not key.startswith("(") for key in mapping):
            return _shortened({key: self._value(value) for key, value in mapping.items() if key != "__doc__"})
        return {"(pairs)": self._items(list(mapping.items()))}

    def _set(self, members: Any) -> Any:
        described = [each if type(each) is str else self.copy()._value(each) for each in members]
        return {f"({type(members).__name__})": _shortened(sorted(described, key=json.dumps))}

    def _attributes(self, attributes: Any) -> dict[str, Any]:
        names = sorted(attributes.keys() - _ABOUT_THE_SOURCE, key=str)
        return {str(name): self._value(attributes[name]) for name in names}

    def _class_of(self, obj: object) -> dict[str, Any]:
        return {"(name)": type(obj).__name__, **self._value(type(obj))}

    def _instance(self, obj: Any) -> Any:
        described, ours = self._class_of(obj), package_of(type(obj)) in OURS
        fingerprint = getattr(type(obj), "fingerprint", None)
        # A user's subclass may have settings that the method it inherits from us knows nothing of.
        if isinstance(fingerprint, types.FunctionType) and (ours or package_of(fingerprint) not in OURS):
            own = fingerprint(obj)
            return described | self._attributes(own if isinstance(own, dict) else {"settings": own})
        if ours and dataclasses.is_dataclass(obj):
            # An option that is None is left out, so that a class may gain one without disowning stored work.
            options = {field.name: getattr(obj, field.name) for field in dataclasses.fields(obj) if field.init}
            return described | self._attributes({name: each for name, each in options.items() if each is not None})
        if package_of(type(obj)) == "numba" and hasattr(obj, "py_func"):
            return self._value(obj.py_func)
        try:
            recipe = reduced(obj)
        except Exception:  # a lock or a pool is all state, but an iterator has what it will yield
            held = [each for each in gc.get_referents(obj) if isinstance(obj, Iterator)]
            return described | {"(holds)": self._items([each for each in held if type(each) is not types.FrameType])}
        if isinstance(recipe, str):
            return described | {"(global)": recipe, **self._attributes(getattr(obj, "__dict__", {}))}
        padded: Any = (*recipe, None, None, None)
        maker, arguments, state, items, pairs = padded[:5]
        made = [maker, *arguments, *map(list, filter(None, (items, pairs)))]
        if type(state) is dict:
            described, state = described | self._attributes(state), None
        return described | {"(made of)": self._items(made), "(state)": self._value(state)}

    def _partial(self, partial: functools.partial[Any]) -> Any:
        """A toolbox's alias reads as its function and arguments."""
        function = self._value(partial.func)
        given = {f"({place})": self._value(each) for place, each in enumerate(partial.args)}
        given |= {name: self._value(each) for name, each in partial.keywords.items()}
        copied = getattr(partial.func, "__dict__", {})  # by the toolbox
        if own := self._attributes({name: each for name, each in vars(partial).items() if name not in copied}):
            given["(attributes)"] = own
        return {"(function)": function, **given} if given else function

    def _class(self, kind: type) -> dict[str, Any]:
        if isinstance(kind, gp.MetaEphemeral):
            return {"(name)": kind.name, "draws": self._value(kind.func), "(type)": self._value(kind.ret)}
        members = members_of(kind)
        if isinstance(kind, creator.MetaCreator):
            del members["__init__"]  # DEAP makes it from `reduce_args`
        parts = [self._items([type(kind), *kind.__bases__]), self._attributes(members)]
        return {"(name)": kind.__name__, "(code)": digest(parts)}

    def _function(self, function: types.FunctionType) -> dict[str, Any]:
        code, closed = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if cell != types.CellType():
                closed[name] = cell.cell_contents
        described = {"(name)": public_name(function, code.co_qualname), **self._attributes(closed)}
        parts: list[Any] = [function.__defaults__, function.__kwdefaults__, function.__dict__]
        if not is_editable(function):
            return described | {"(defaults)": digest(self._items(parts))}
        steps = list(_instructions(code))
        used = {name for step, name in steps if step in ("LOAD_GLOBAL", "LOAD_NAME")}
        available = function.__globals__
        parts.append({name: available[name] for name in sorted(available) if name in used})
        parts.append(globals_by_name(function))
        attributes = sorted({name for step, name in steps if step == "LOAD_ATTR"} & vars(creator).keys())
        parts.append([kind for name in attributes if isinstance(kind := vars(creator)[name], creator.MetaCreator)])
        return described | {"(name)": code.co_name, "(code)": digest([describe(steps), self._items(parts)])}


def _name_alone(obj: Any) -> str | None:
    """For what a snapshot only refers to."""
    if isinstance(obj, RunState | io.IOBase) or any(obj is each for each in GLOBAL_GENERATORS):
        return type(obj).__name__
    if isinstance(obj, types.ModuleType):
        return None if is_editable(obj) else obj.__name__
    if isinstance(obj, np.ufunc) and obj.__name__ in vars(np):
        return f"numpy.{obj.__name__}"
    if isinstance(obj, types.BuiltinFunctionType) and isinstance(obj.__self__, types.ModuleType):
        return f"{obj.__module__}.{obj.__name__}"
    if not isinstance(obj, type | types.FunctionType) or isinstance(obj, gp.MetaEphemeral | creator.MetaCreator):
        return None
    is_importable = getattr(sys.modules.get(obj.__module__), obj.__qualname__, None) is obj
    is_named = (isinstance(obj, type) or is_importable) and not is_editable(obj)
    return public_name(obj, obj.__qualname__) if is_named and not _wraps_editable(obj) else None


def _wraps_editable(function: Any) -> bool:
    return hasattr(function, "__wrapped__") and is_editable(function.__wrapped__)


def _instructions(code: types.CodeType) -> Iterator[tuple[str, Any]]:
    """What code does. Its raw bytes would change with a docstring, and with where its lines break."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("NOP", "EXTENDED_ARG", "PUSH_NULL")]
    offsets = [step.offset for step in steps]
    yield "ARGUMENTS", (code.co_argcount, code.co_kwonlyargcount, code.co_varnames)
    for step, following in zip(steps, [*steps[1:], steps[-1]], strict=True):
        if isinstance(step.argval, types.CodeType):
            yield from _instructions(step.argval)
        elif step.opcode in dis.hasjrel:
            yield step.opname, int(np.searchsorted(offsets, step.argval))
        elif not {"__doc__", "__firstlineno__"} & {each.argval for each in (step, following) if "STORE" in each.opname}:
            yield step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), step.argval
    for handler in dis.Bytecode(code).exception_entries:  # type: ignore[attr-defined]
        yield "HANDLER", tuple(np.searchsorted(offsets, handler[:3]).tolist())


def _shortened(collection: Any) -> Any:
    return collection if len(collection) <= _LONGEST else {"length": len(collection), "(data)": digest(collection)}

"""State as JSON data, and as a pickle where it holds a user's own objects."""

import base64
import functools
import inspect
import io
import pickle
import sys
from collections import Counter, OrderedDict, deque
from itertools import chain, groupby, repeat
from operator import is_, itemgetter
from typing import Any

import cloudpickle
import numpy as np
from deap import creator, gp

from deapx.core.protocols import Individual
from deapx.core.randomness import GLOBAL_GENERATORS
from deapx.persistence.identity import describe, digest

_SEQUENCES: dict[str, Any] = {"tuple": tuple, "deque": deque}
_MAPPINGS: dict[str, Any] = {"dict": dict, "Counter": Counter, "OrderedDict": OrderedDict}
_FEW = 32
_BUILT_IN = "deapx_plugins"
_SCALARS = {type(None), bool, int, float, str}


class _NotData(Exception):
    pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """A public name of deapx is found wherever it has moved to since."""
        is_public = module.startswith("deapx.") and name in sys.modules["deapx"].__all__
        return super().find_class("deapx" if is_public else module, name)


class Codec:
    """Individuals of class `kind` are stored once, in `individuals`, and referred to by position.

    Each of `fixtures`, such as the run and its toolbox, is also only referred to, and on loading is the new run's own.
    """

    def __init__(self, fixtures: list[object], kind: type | None = None, may_unpickle: bool = True) -> None:
        self.fixtures, self.kind, self.may_unpickle = [*GLOBAL_GENERATORS, *fixtures], kind, may_unpickle
        self.individuals: list[Individual] = []
        self._references: dict[int, tuple[str, int]] = {
            id(each): ("fixture", at) for at, each in enumerate(self.fixtures) if each is not None
        }

    def _pickled(self, value: object) -> bytes:
        """Classes and functions go by name where they can, so that they come back as themselves."""
        try:
            return self._dump(pickle.Pickler, value)
        except (pickle.PicklingError, AttributeError):
            return self._dump(cloudpickle.Pickler, value)

    def _dump(self, base: Any, value: object) -> bytes:
        buffer = io.BytesIO()
        type("Pickler", (base,), {"persistent_id": staticmethod(self._reference)})(buffer).dump(value)
        return buffer.getvalue()

    def _unpickled(self, content: bytes) -> Any:
        return type("Unpickler", (_Unpickler,), {"persistent_load": self._resolve})(io.BytesIO(content)).load()

    def _reference(self, value: Any) -> tuple[Any, ...] | None:
        kind: Any = type(value)
        if kind in _SCALARS:
            return None
        if kind is self.kind and id(value) not in self._references:
            self._references[id(value)] = "individual", len(self.individuals)
            self.individuals.append(value)
        elif kind is creator.MetaCreator and vars(creator).get(value.__name__) is value:
            return "created", value.__name__
        elif kind is gp.MetaEphemeral:
            return "ephemeral", value.name, _ephemeral_digest(value)
        return self._references.get(id(value))

    def _resolve(self, reference: tuple[Any, ...]) -> Any:
        kind, key, *rest = reference
        if kind == "created":
            return getattr(creator, key)
        if kind == "ephemeral":
            named = [each for each in reversed(gp.MetaEphemeral.cache.values()) if each.name == key]
            return next((each for each in named if [_ephemeral_digest(each)] == rest), named[0])
        return (self.individuals if kind == "individual" else self.fixtures)[key]

    def encode(self, value: object) -> Any:
        """JSON data. A list stands for itself, and anything else that JSON lacks for a dict with one key."""
        try:
            return self._as_data(value, set())
        except (_NotData, RecursionError):
            return {"pickle": base64.b64encode(self._pickled(value)).decode()}

    def encode_rows(self, rows: list[dict[str, Any]]) -> list[Any]:
        """A logbook's rows in parts, each a run of rows with the same columns, stored column by column."""
        parts = []
        for names, alike in groupby(rows, tuple):
            cells = list(chain.from_iterable(map(dict.values, alike)))
            columns = [self._column(cells[place :: len(names)]) for place in range(len(names))]
            parts.append({"rows": [self.encode(list(names)), columns]})
        return parts

    def _column(self, cells: list[Any]) -> Any:
        is_constant = all(map(is_, cells, repeat(cells[0])))
        return {"repeated": [self.encode(cells[0]), len(cells)]} if is_constant else self.encode(cells)

    def _items(self, items: Any, seen: set[int]) -> Any:
        """A long history must not be walked through item by item."""
        kinds = set(map(type, items))
        if len(items) > _FEW and (kinds == {float} or (kinds == {int} and _are_counts(items))):
            numbers = np.fromiter(items, "<f8" if float in kinds else "<u4", len(items))
            return {"numbers": [numbers.dtype.str, base64.b64encode(numbers.tobytes()).decode()]}
        if kinds <= _SCALARS:
            return list(items)
        if kinds == {tuple} and len(items) > _FEW and len(set(map(len, items))) == 1 and items[0]:
            places = range(len(items[0]))
            return {"tuples": [self._items(list(map(itemgetter(place), items)), seen) for place in places]}
        return [self._as_data(item, seen) for item in items]

    def _as_data(self, value: Any, seen: set[int]) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if reference := self._reference(value):
            return {"reference": list(reference)}
        if kind is not tuple and not isinstance(value, np.generic):
            if id(value) in seen:  # only a pickle keeps two names on one list
                raise _NotData
            seen.add(id(value))
        if kind in (list, tuple, deque):
            items = self._items(value, seen)
            return items if kind is list else {kind.__name__: [items, *([value.maxlen] if kind is deque else [])]}
        if kind in _MAPPINGS.values():
            return {kind.__name__: [[self._as_data(part, seen) for part in pair] for pair in value.items()]}
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biuf":
            return {"array" if kind is np.ndarray else "scalar": [value.tolist(), value.dtype.name, list(value.shape)]}
        if getattr(sys.modules.get(_BUILT_IN), kind.__name__, None) is kind:
            return {"object": [kind.__name__, self._as_data(vars(value), seen)]}
        raise _NotData

    def decode(self, data: Any) -> Any:
        if isinstance(data, list):
            return list(map(self.decode, data))
        if not isinstance(data, dict):
            return data
        [(tag, content)] = data.items()
        if tag == "pickle":
            if not self.may_unpickle:
                raise ValueError("it holds a pickle, which this run has no need of")
            return self._unpickled(base64.b64decode(content))
        if tag == "reference":
            return self._resolve(content)
        if tag == "numbers":
            return np.frombuffer(base64.b64decode(content[1]), content[0]).tolist()
        if tag == "repeated":
            return [self.decode(content[0])] * content[1]
        if tag == "tuples":
            return list(zip(*self.decode(content), strict=True))
        if tag == "rows":
            names, columns = self.decode(content)
            return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        if tag == "object":
            vars(made := object.__new__(getattr(sys.modules[_BUILT_IN], content[0]))).update(self.decode(content[1]))
            return made
        if tag in _SEQUENCES:
            return _SEQUENCES[tag](self.decode(content[0]), *content[1:])
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](dict(self.decode(content)))
        array = np.array(content[0], content[1]).reshape(content[2])
        return {"array": array, "scalar": array[()]}[tag]


def _are_counts(numbers: Any) -> bool:
    return bool(min(numbers) >= 0 and max(numbers) < 2**32)


@functools.cache
def _ephemeral_digest(ephemeral: Any) -> str:
    return digest(describe([ephemeral.func, ephemeral.ret]))


def state_of(owner: object) -> dict[str, Any]:
    """The attributes of an algorithm or plugin, but for open files and functions, which the new run has its own of.

    An attribute that holds one of the owner's methods is stored as that method's name, under a key that ends in ().
    """
    state: Any = None if inspect.ismodule(owner) else owner.__getstate__()
    if hasattr(owner, "__setstate__"):
        return {"state": state}
    parts = state if isinstance(state, tuple) else (state,)
    kept = {}
    for name, value in (pair for part in parts for pair in (part or {}).items()):
        if inspect.ismethod(value) and value.__self__ is owner:
            kept[f"{name}()"] = value.__name__
        elif not (isinstance(value, io.IOBase) or inspect.isroutine(value)):
            kept[name] = value
    return kept


def set_state(owner: Any, state: dict[str, Any]) -> None:
    if hasattr(owner, "__setstate__"):
        owner.__setstate__(state["state"])
    else:
        for name, value in state.items():
            object.__setattr__(owner, name.removesuffix("()"), getattr(owner, value) if name.endswith("()") else value)

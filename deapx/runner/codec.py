"""State as JSON data, and as a pickle where it holds a user's own objects."""

import base64
import functools
import inspect
import io
import pickle
from collections import Counter, OrderedDict, deque
from typing import Any

import cloudpickle
import numpy as np
from deap import creator, gp

from deapx.core.protocols import Individual
from deapx.core.randomness import GLOBAL_GENERATORS
from deapx.fingerprint import describe, digest

_SEQUENCES: dict[str, Any] = {"tuple": tuple, "deque": deque}
_MAPPINGS: dict[str, Any] = {"dict": dict, "Counter": Counter, "OrderedDict": OrderedDict}
_SCALARS = {type(None), bool, int, float, str}


class _NotData(Exception):
    pass


class Codec:
    """Individuals of class `kind` are stored once, in `individuals`, and referred to by position.

    Each of `fixtures`, such as the run and its toolbox, is also only referred to, and on loading is the new run's own.
    """

    def __init__(self, fixtures: list[object], kind: type | None = None, may_unpickle: bool = True) -> None:
        self.fixtures, self.kind, self.may_unpickle = [*GLOBAL_GENERATORS, *fixtures], kind, may_unpickle
        self.individuals: list[Individual] = []
        self._replaced: list[Individual] = []
        self._references: dict[int, tuple[str, int]] = {
            id(each): ("fixture", at) for at, each in enumerate(self.fixtures) if each is not None
        }

    def replace(self, place: int, stand_in: Individual) -> None:
        """Store another object for an individual. References to either lead to it."""
        self._replaced.append(self.individuals[place])  # so that its id is not used again
        self.individuals[place], self._references[id(stand_in)] = stand_in, ("individual", place)

    def freeze(self, value: object) -> bytes:
        """A quick copy. Classes and functions go by name where they can, so that they come back as themselves."""
        try:
            return self._dump(pickle.Pickler, value)
        except (pickle.PicklingError, AttributeError):
            return self._dump(cloudpickle.Pickler, value)

    def _dump(self, base: Any, value: object) -> bytes:
        buffer = io.BytesIO()
        type("Pickler", (base,), {"persistent_id": staticmethod(self._reference)})(buffer).dump(value)
        return buffer.getvalue()

    def thaw(self, frozen: bytes) -> Any:
        return type("Unpickler", (pickle.Unpickler,), {"persistent_load": self._resolve})(io.BytesIO(frozen)).load()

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
            named = (each for each in reversed(gp.MetaEphemeral.cache.values()) if each.name == key)
            return next(each for each in named if [_ephemeral_digest(each)] == rest)
        return (self.individuals if kind == "individual" else self.fixtures)[key]

    def encode(self, value: object) -> Any:
        """JSON data. A list stands for itself, and anything else that JSON lacks for a dict with one key."""
        try:
            return self._as_data(value, set())
        except (_NotData, RecursionError):
            return {"pickle": base64.b64encode(self.freeze(value)).decode()}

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
            items = [self._as_data(item, seen) for item in value]
            return items if kind is list else {kind.__name__: [items, *([value.maxlen] if kind is deque else [])]}
        if kind in _MAPPINGS.values():
            return {kind.__name__: [[self._as_data(part, seen) for part in pair] for pair in value.items()]}
        if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biuf":
            return {"array" if kind is np.ndarray else "scalar": [value.tolist(), value.dtype.name, list(value.shape)]}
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
            return self.thaw(base64.b64decode(content))
        if tag == "reference":
            return self._resolve(content)
        if tag in _SEQUENCES:
            return _SEQUENCES[tag](self.decode(content[0]), *content[1:])
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](dict(self.decode(content)))
        array = np.array(content[0], content[1]).reshape(content[2])
        return {"array": array, "scalar": array[()]}[tag]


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

"""The snapshot of a set-up: each unpacking gives fresh copies of it all, in this process or on another machine."""

import contextlib
import copyreg
import enum
import functools
import io
import pickle
import sys
import types
import warnings
from collections.abc import Iterator
from typing import Any

import cloudpickle
from deap import creator, gp

from deapx.core.errors import OptionError
from deapx.core.origin import is_editable
from deapx.core.randomness import GLOBAL_GENERATORS
from deapx.persistence.generators import GENERATORS, reseed, seeded_entropy

_CACHED = type(functools.cache(len))
_MADE_WITH_A_CLASS = ("__module__", "__qualname__", "__slots__", "__orig_bases__")


def pack(settings: object, owner: str, has_generators: bool = False) -> bytes:
    """`settings` with the code of whatever is not installed, which a worker may have no way to import.

    A module that cannot be copied may still be importable. But then its generators could not be given a seed.
    """
    try:
        try:
            with _editable_modules_by_value():
                return _dumps(settings)
        except Exception:
            if has_generators:
                raise
            return _dumps(settings)
    except Exception as error:
        raise OptionError(
            f"{owner} cannot be copied for each run: {error}. Open files, locks and pools in a hook and not in "
            "__init__, and in place of a toolbox that holds one, give a function that builds the toolbox."
        ) from error


@contextlib.contextmanager
def unpacked(package: bytes, seed: int) -> Iterator[Any]:
    """A copy of the settings, in which each generator has a stream of its own for this seed.

    Unpickling redefines `deap.creator`'s classes, so they are put back afterwards.
    """
    before = dict(vars(creator))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")
            _, settings, generators = pickle.loads(package)
        for position, generator in enumerate(generators):
            reseed(generator, seed, position)
        with seeded_entropy(seed):
            yield settings
    finally:
        for name in vars(creator).keys() - before.keys():
            delattr(creator, name)
        vars(creator).update(before)


def reduced(obj: Any) -> Any:
    """What an object that is neither a class nor a function is pickled as."""
    if isinstance(obj, _CACHED) and is_editable(obj.__wrapped__):  # by name, it would be looked up in an edited file
        return _cached, (obj.__wrapped__, obj.cache_parameters())
    reducer = cloudpickle.Pickler.dispatch_table.get(type(obj))
    return obj.__reduce_ex__(4) if reducer is None else reducer(obj)


def members_of(kind: type) -> dict[str, Any]:
    """What a class's body defines, without what Python adds to it."""
    added = types.MemberDescriptorType | types.GetSetDescriptorType
    unwanted = ("_abc_impl", "__annotate_func__", "__slotnames__")
    return {name: each for name, each in vars(kind).items() if not isinstance(each, added) and name not in unwanted}


def globals_by_name(function: types.FunctionType) -> dict[str, Any]:
    """What a function may look up in `globals()`, where cloudpickle cannot tell which it needs."""
    names = sorted(function.__globals__) if "globals" in function.__code__.co_names else []
    return {name: function.__globals__[name] for name in names if not name.startswith("_")}


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.generators: list[Any] = []

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, GENERATORS):
            if obj in GLOBAL_GENERATORS:  # `partial(random.uniform, ...)` must draw from the one that a run seeds
                return _global_generator, (GLOBAL_GENERATORS.index(obj),)
            self.generators.append(obj)
        if isinstance(obj, _CACHED):
            return reduced(obj)
        if isinstance(obj, gp.MetaEphemeral):
            return gp.MetaEphemeral, (obj.name, obj.func, obj.ret)
        if isinstance(obj, type) and type(obj) in copyreg.dispatch_table:
            return NotImplemented
        recipe = super().reducer_override(obj)
        if recipe is not NotImplemented and isinstance(obj, type) and is_editable(obj) and not _is_enum(obj):
            # cloudpickle would hand back a class that it has made before, with all that an earlier run set on it.
            members = members_of(obj)
            first = {name: members.pop(name) for name in _MADE_WITH_A_CLASS if name in members}
            return _new_class, (type(obj), obj.__name__, obj.__bases__, first), members, None, None, _fill_class
        if recipe is not NotImplemented and isinstance(obj, types.FunctionType) and (more := globals_by_name(obj)):
            make, arguments, state, *_, set_state = recipe
            return make, arguments, (set_state, state, more), None, None, _fill_function
        return recipe


def _is_enum(kind: type) -> bool:
    return issubclass(kind, enum.Enum)


def _dumps(settings: object) -> bytes:
    # Code reaches these as `creator.Name`, which pickle cannot see.
    created = [kind for kind in vars(creator).values() if isinstance(kind, creator.MetaCreator)]
    pickler = _Pickler(buffer := io.BytesIO())
    pickler.dump((created, settings, pickler.generators))  # the list is full by the time that its turn comes
    return buffer.getvalue()


def _global_generator(index: int) -> Any:
    return GLOBAL_GENERATORS[index]


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _fill_function(function: types.FunctionType, parts: tuple[Any, ...]) -> None:
    set_state, state, more_globals = parts
    set_state(function, state)
    function.__globals__.update(more_globals)


def _new_class(metaclass: type, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> type:
    return types.new_class(name, bases, {"metaclass": metaclass}, lambda body: body.update(members))


def _fill_class(kind: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(kind, name, member)


@contextlib.contextmanager
def _editable_modules_by_value() -> Iterator[None]:
    known = {*cloudpickle.list_registry_pickle_by_value(), "__main__", "__mp_main__"}
    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, types.ModuleType) and name not in known and vars(module).get("__name__") == name
        if str(vars(module).get("__file__")).endswith(".py") and is_editable(module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)

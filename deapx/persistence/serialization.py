"""Packs a run's settings so that each unpacking gives fresh copies, in this process or on another machine."""

import contextlib
import copyreg
import io
import pickle
import random
import sys
import sysconfig
import types
import warnings
from collections.abc import Iterator
from typing import Any

import cloudpickle
import numpy as np
from deap import creator, gp

from deapx.core.errors import OptionError
from deapx.core.origin import OURS, is_installed
from deapx.core.randomness import GLOBAL_GENERATORS

_EVERYWHERE = (*OURS, "deap", "__main__", "__mp_main__")


def pack(settings: object, owner: str) -> bytes:
    """`settings` with the code of whatever is not installed, which a worker may have no way to import."""
    # Code reaches these as `creator.Name`, which pickle cannot see.
    created = [kind for kind in vars(creator).values() if isinstance(kind, creator.MetaCreator)]
    try:
        with contextlib.suppress(Exception), _by_value(_local_modules()):
            return _dumps((created, settings))
        return _dumps((created, settings))  # a module that cannot be copied may still be importable
    except Exception as error:
        raise OptionError(
            f"{owner} cannot be copied for each run: {error}. Open files, locks and pools in a hook and not in "
            "__init__, and in place of a toolbox that holds one, give a function that builds the toolbox."
        ) from error


@contextlib.contextmanager
def unpacked(package: bytes) -> Iterator[Any]:
    """A copy of the settings. Unpickling redefines `deap.creator`'s classes, so they are put back afterwards."""
    before = dict(vars(creator))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")
            settings = pickle.loads(package)[1]
        yield settings
    finally:
        for name in vars(creator).keys() - before.keys():
            delattr(creator, name)
        vars(creator).update(before)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, obj: Any) -> Any:
        # `partial(random.uniform, ...)` must keep drawing from the generator that a run seeds, not from a copy.
        if isinstance(obj, random.Random | np.random.RandomState) and obj in GLOBAL_GENERATORS:
            return _generator, (GLOBAL_GENERATORS.index(obj),)
        if isinstance(obj, gp.MetaEphemeral):
            return gp.MetaEphemeral, (obj.name, obj.func, obj.ret)
        if isinstance(obj, type) and type(obj) in copyreg.dispatch_table:
            return NotImplemented
        recipe = super().reducer_override(obj)
        if isinstance(obj, type) and recipe is not NotImplemented and recipe[0].__name__ == "_make_skeleton_class":
            # Without its tracking id a class is made anew each time, so no class attribute passes from run to run.
            make, arguments, *rest = recipe
            return make, (*arguments[:4], None, *arguments[5:]), *rest
        return recipe


def _generator(index: int) -> Any:
    return GLOBAL_GENERATORS[index]


def _dumps(obj: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(obj)
    return buffer.getvalue()


def _local_modules() -> list[types.ModuleType]:
    standard = sysconfig.get_path("stdlib")
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, types.ModuleType)
        and (file := vars(module).get("__file__") or "").endswith(".py")
        and not (file.startswith(standard) or is_installed(module))
        and name.partition(".")[0] not in _EVERYWHERE
        and name == module.__name__
    ]


@contextlib.contextmanager
def _by_value(modules: list[types.ModuleType]) -> Iterator[None]:
    added = [module for module in modules if module.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)

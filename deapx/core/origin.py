"""Whose code something is: deapx's, a library's or the user's."""

import contextlib
import io
import pickle
import sys
import sysconfig
import types
from typing import Any

import numpy as np
from deap import gp

from deapx.core.randomness import GLOBAL_GENERATORS, global_generators, own_generator

OURS = {"deapx", "deapx_plugins", "deapx_problems"}
_STANDARD_FOLDER = sysconfig.get_path("stdlib")
_LIBRARIES = {"deap", "numpy", "scipy", "pandas", "sklearn", "numba", "sympy", "pluggy", *sys.stdlib_module_names}


def _module(obj: Any) -> str:
    if isinstance(obj, types.FunctionType):  # functools.wraps copies __module__; the globals tell the true one
        return str(obj.__globals__.get("__name__"))
    return str(obj.__name__ if isinstance(obj, types.ModuleType) else getattr(obj, "__module__", None))


def package_of(obj: Any) -> str:
    return _module(obj).partition(".")[0]


def is_users(obj: Any) -> bool:
    return package_of(obj) not in OURS and (package_of(obj) not in _LIBRARIES or _module(obj) == "__main__")


def public_name(obj: Any, name: str) -> str:
    home = _module(obj) if package_of(obj) == "deap" else package_of(obj)  # DEAP uses some names twice
    return name if home in OURS else f"{home}.{name}"


def is_editable(obj: Any) -> bool:
    """Whether a module, class or function is a user's and is not installed, so that its name does not pin it down."""
    file = getattr(sys.modules.get(_module(obj)), "__file__", None) or ""
    is_installed = "site-packages" in file or "dist-packages" in file or file.startswith(_STANDARD_FOLDER)
    return is_users(obj) and (not is_installed or _module(obj) == "__main__")


def seeded(seed: int | None, parts: object) -> contextlib.AbstractContextManager[None]:
    """A generator of their own for deapx's parts. If anything that they refer to is not ours, the global ones."""
    if seed is not None:
        with contextlib.suppress(Exception):
            _OursAlone(io.BytesIO()).dump(parts)
            return own_generator(seed)
    return global_generators(seed)


class _OursAlone(pickle.Pickler):
    """Visits all that an object refers to, and raises at whatever could draw from the global generators."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, gp.MetaEphemeral):
            return tuple, ([obj.func],)
        if isinstance(obj, np.ndarray) and not obj.dtype.hasobject:
            return tuple, ()
        is_code = isinstance(obj, type | types.FunctionType)
        is_deaps = isinstance(obj, types.FunctionType) and package_of(obj) == "deap"
        if is_deaps or (is_code and is_users(obj)) or any(obj is each for each in GLOBAL_GENERATORS):
            raise pickle.PicklingError
        return NotImplemented

"""How kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import platform
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
import platformdirs
from numba import types
from numba.core.registry import cpu_target

from deapx.core.errors import StorageError
from deapx.persistence.files import can_write, locked

Function = TypeVar("Function", bound=Callable[..., Any])

BYTES = types.Bytes(types.uint8, 1, "C", readonly=True)
INT, FLOAT, BOOL = types.int64, types.float64, types.boolean
INTS, FLOATS = INT[::1], FLOAT[::1]
INT_TABLE, FLOAT_TABLE = INT[:, ::1], FLOAT[:, ::1]


def cache_name() -> str:
    """A folder's name that differs wherever the machine code may.

    Numba notices neither an edit to a callee in another file nor a change of its own settings. And although its index
    tells processors apart, two that compile at once can be given one file, which the other then dies of running.
    """
    here, config = Path(__file__).parent, numba.config
    sources = [here.parent / "code.py", here.parent / "layout.py", *sorted(here.glob("*.py"))]
    system, processor, features = cpu_target.target_context.codegen().magic_tuple()
    versions = sysconfig.get_config_var("EXT_SUFFIX"), platform.libc_ver()
    libraries = numba.__version__, llvmlite.__version__, np.__version__
    settings = config.BOUNDSCHECK, config.OPT, config.LOOP_VECTORIZE, config.SLP_VECTORIZE, config.USING_SVML
    facts = system, features, versions, libraries, settings, [path.read_bytes() for path in sources]
    return f"kernels-{processor}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}"


@functools.cache
def _cache_folder() -> str:
    """The first folder that can be written, or "" if none can."""
    here, name = Path(__file__).parent, cache_name()
    for parent in filter(None, (numba.config.CACHE_DIR, here / "__pycache__", platformdirs.user_cache_dir("deapx"))):
        if can_write(Path(parent, name)):
            return str(Path(parent, name))
    return ""


@functools.cache
def _announce() -> None:
    """One process says it for all that share the cache."""
    if not _cache_folder():
        print(
            "deapx: compiling kernels, as every time until NUMBA_CACHE_DIR names a writable folder...", file=sys.stderr
        )
    elif not any(Path(_cache_folder()).glob("*.done")):
        print("deapx: compiling kernels. Each is compiled once, in a few seconds, when first used...", file=sys.stderr)


@contextlib.contextmanager
def _turn_to_compile(name: str) -> Iterator[None]:
    """A study's workers all need a kernel at once. One compiles it, and the others wait and then load it."""
    done = Path(_cache_folder(), f"{name}.done")
    if _cache_folder() and done.exists():
        yield
        return
    with contextlib.ExitStack() as stack:
        if _cache_folder():
            with contextlib.suppress(StorageError):  # a file system without locks only makes each compile for itself
                stack.enter_context(locked(done.parent))
        _announce()
        yield
        if _cache_folder():
            done.touch()


def kernel(*signature: Any, nogil: bool = False) -> Callable[[Function], Function]:
    """Compile a function that Python calls, for these argument types alone.

    The result is the bare entry point, which saves Numba's dispatch on every call but checks no types: callers pass
    exactly `bytes` and C-contiguous arrays of the stated kind. Other kernels cannot call it; see `helper`.
    """

    def compile_now(function: Function) -> Function:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder()
        try:
            options = {"cache": bool(_cache_folder()), "nogil": nogil, "no_cfunc_wrapper": True}
            dispatcher = numba.njit(error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        with _turn_to_compile(f"{function.__module__}.{function.__name__}"):
            _compiled.append(dispatcher)
            return cast(Function, dispatcher.compile(signature))

    return compile_now


_compiled: list[Any] = []  # an entry point does not keep its machine code alive


def helper(function: Function) -> Function:
    """A function that only kernels call. It is compiled with its first caller."""
    return cast(Function, numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """A small helper that LLVM always inlines. It allocates nothing, so it needs no reference counts."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))

"""Compiled code. `kernels.shape` imports that module on first use, so only those who need Numba wait for it."""

import importlib.util
from typing import Any


def __getattr__(module: str) -> Any:
    if not module.isidentifier() or module.startswith("_") or not importlib.util.find_spec(f"{__name__}.{module}"):
        raise AttributeError(module)  # pickle looks for a ufunc's name in every module
    return importlib.import_module(f"{__name__}.{module}")

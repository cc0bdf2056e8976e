"""Compiled code. `kernels.shape` imports that module on first use, so only those who need Numba wait for it."""

import importlib
from typing import Any


def __getattr__(module: str) -> Any:
    if module.startswith("_"):
        raise AttributeError(module)
    return importlib.import_module(f"{__name__}.{module}")

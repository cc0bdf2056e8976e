"""The process's global random generators, which a run has to itself."""

import contextlib
import gc
import random
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np

_TURN = threading.RLock()
_YOUNG_OBJECTS = 50_000
_GLOBAL: random.Random = random.uniform.__self__  # type: ignore[attr-defined]
_GENERATOR = ContextVar("generator", default=_GLOBAL)

generator = _GENERATOR.get
"""`generator()` is `run.random` during a run, and otherwise the generator behind the global `random`."""


@contextlib.contextmanager
def exclusive(seed: int | None) -> Iterator[None]:
    """Take a turn with the global generators. With a seed, seed them and afterwards put the caller's states back."""
    with _TURN:
        python, numpy, thresholds = random.getstate(), np.random.get_state(), gc.get_threshold()
        if seed is not None:
            random.seed(seed)
            np.random.seed(random.Random(f"numpy {seed}").getrandbits(32))
        if 0 < thresholds[0] < _YOUNG_OBJECTS:
            # By default the collector would go through each generation's nodes several times, to find no cycle.
            gc.set_threshold(_YOUNG_OBJECTS, *thresholds[1:])
        try:
            yield
        finally:
            gc.set_threshold(*thresholds)
            if seed is not None:
                random.setstate(python)
                np.random.set_state(numpy)


def global_generators() -> list[Any]:
    """Those behind `random` and `numpy.random`. A pickle must refer to them: a copy would not follow a run's seed."""
    draws: list[Any] = [random.uniform, np.random.uniform]
    return [draw.__self__ for draw in draws]

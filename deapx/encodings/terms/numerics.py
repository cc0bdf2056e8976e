"""The conditions under which the search does its arithmetic."""

import contextlib
import threading
from collections.abc import Iterator

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the pools are looked for)
from threadpoolctl import ThreadpoolController

_POOLS, _LOCK = ThreadpoolController().select(user_api="blas"), threading.Lock()
_limit, _users = contextlib.ExitStack(), 0


@contextlib.contextmanager
def numerics() -> Iterator[None]:
    """Overflows are silent, and BLAS has one thread: on such small matrices more only wait, and change the last bits.

    That limit is the whole process's, so the last thread to leave lifts it.
    """
    global _users
    with _LOCK:
        if not _users:
            _limit.enter_context(_POOLS.limit(limits=1))
        _users += 1
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _limit.close()

"""The threads that share out the rows of a large table.

They are plain threads running kernels that release the GIL. Numba's own pool is not used: a process that has started
it cannot fork, and DEAP's users fork.
"""

import functools
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

from deapx.engine.layout import CHUNK

_chosen: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Use this many threads inside the block. None changes nothing."""
    token = _chosen.set(count or _chosen.get())
    try:
        yield
    finally:
        _chosen.reset(token)


def thread_count() -> int:
    """Unless chosen: every core that this process may use, but one in a worker, whose siblings fill the others."""
    if chosen := _chosen.get():
        return chosen
    if multiprocessing.parent_process() is not None:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), "deapx")


def share_rows(work: Callable[[int, int], float], rows: int, threads: int) -> list[float]:
    """The results of `work(first, last)` on runs of whole chunks, one for each thread."""
    chunks = -(-rows // CHUNK)
    own, *others = pairwise(sorted({min(rows, chunks * part // threads * CHUNK) for part in range(threads + 1)}))
    futures = [_pool(os.getpid()).submit(work, *span) for span in others]
    try:
        result = work(*own)
    finally:
        wait(futures)
    return [result, *(future.result() for future in futures)]

"""Hands runs to this process, to local worker processes or to a Dask cluster, and yields their records."""

import concurrent.futures as futures
import contextlib
import functools
import itertools
import multiprocessing.util
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

from joblib.externals import loky

from deapx.core.errors import DeapxError, OptionError, check_count
from deapx.study.record import Record
from deapx.study.trial import failure, perform

Task = tuple[bytes, int]
"""A set-up's package and a seed."""
Results = Generator[tuple[int, Record], None, None]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS = 120


def check_jobs(jobs: int | None, scheduler: Any) -> int:
    if jobs is not None and scheduler is not None:
        raise OptionError("Give jobs or scheduler, not both: a cluster's size is set by the workers that you start.")
    return int(loky.cpu_count()) if jobs in (None, -1) else check_count("jobs", jobs, most=4096)


def perform_all(tasks: list[Task], jobs: int, scheduler: Any) -> Results:
    """Each task's index and record, as they finish. Tasks start in order."""
    if not tasks:
        return
    if isinstance(scheduler, futures.Executor):
        work = perform if isinstance(scheduler, futures.ProcessPoolExecutor) else _perform_apart
        yield from _stream(scheduler, work, tasks, lambda: 1_000)
    elif scheduler is not None:
        yield from _on_cluster(tasks, scheduler)
    elif jobs == 1:
        yield from ((index, perform(*task)) for index, task in enumerate(tasks))
    else:
        with futures.ThreadPoolExecutor(jobs) as threads, contextlib.closing(_Processes()) as processes:
            yield from _stream(threads, processes.perform, tasks, lambda: 2 * jobs)


def _stream(
    executor: Any, work: Callable[[bytes, int], Record], tasks: list[Task], width: Callable[[], int]
) -> Results:
    """Keeps `width()` tasks under way."""
    waiting = enumerate(tasks)
    running: dict[futures.Future[Record], int] = {}
    try:
        while True:
            for index, task in itertools.islice(waiting, max(width() - len(running), 0)):
                running[executor.submit(work, *task)] = index
            if not running:
                return
            for future in futures.wait(running, timeout=5, return_when=futures.FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


class _Processes:
    """Gives each calling thread's run a warm process to itself. Each has its own pool, so it dies alone."""

    def __init__(self) -> None:
        self.idle: list[Any] = []
        self.pools: list[Any] = []
        self.closed = False
        self.lock = threading.Lock()

    def perform(self, package: bytes, seed: int, again: bool = True) -> Record:
        with self.lock:
            if self.closed:
                raise futures.CancelledError
            try:
                future = (pool := self.idle.pop()).submit(perform, package, seed)
            except (IndexError, loky.BrokenProcessPool):  # none is idle, or it was killed while it was
                future = (pool := self._start()).submit(perform, package, seed)
        try:
            record: Record = future.result()
        except loky.BrokenProcessPool as error:  # a second try tells a run that crashes from a process that was killed
            return self.perform(package, seed, again=False) if again else failure(seed, error)
        self.idle.append(pool)
        return record

    def _start(self) -> Any:
        options = {"initializer": _serve, "initargs": [os.getpid()], "env": _ONE_THREAD, "timeout": _IDLE_SECONDS}
        self.pools.append(loky.ProcessPoolExecutor(1, **options))
        return self.pools[-1]

    def close(self) -> None:
        with self.lock:
            self.closed = True
        for pool in self.pools:
            pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even when it is killed."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def _perform_apart(package: bytes, seed: int) -> Record:
    """A Dask worker's own threads draw from `random`, which would change a run that shared their process."""
    return _processes_of_this_worker().perform(package, seed)


@functools.cache
def _processes_of_this_worker() -> _Processes:
    # Under a nanny, a worker is a daemon, which may have no children. At its exit it would wait for them.
    multiprocessing.current_process().daemon = False
    processes = _Processes()
    multiprocessing.util.Finalize(None, processes.close, exitpriority=100)
    return processes


def _on_cluster(tasks: list[Task], scheduler: Any) -> Results:
    try:
        import distributed
    except ImportError:
        raise OptionError("A scheduler needs Dask: pip install 'dask[distributed]'.") from None

    with _connected(distributed, scheduler) as client:

        def width() -> int:  # asked again and again, since a batch system's workers come and go
            return 2 * int(sum(client.nthreads().values())) + 2

        try:
            yield from _stream(client.get_executor(pure=False), _perform_apart, tasks, width)
        except (OSError, futures.CancelledError, distributed.KilledWorker) as error:
            raise DeapxError(f"The Dask cluster failed: {error}. Mend it and give the same command again.") from error


@contextlib.contextmanager
def _connected(distributed: Any, scheduler: Any) -> Iterator[Any]:
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) and not hasattr(scheduler, "scheduler_address"):
        raise OptionError(f"scheduler must be an address, a Dask client or cluster, or an executor, not {scheduler!r}.")
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        yield client

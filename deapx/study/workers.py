"""Hands runs to this process, to local worker processes or to a Dask cluster, and yields their records."""

import concurrent.futures as futures
import contextlib
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from joblib.externals import loky

from deapx.errors import DeapxError, OptionError, check_count
from deapx.study.trial import Record, failure, perform

Task = tuple[bytes, int]
"""A set-up's package and a seed."""
Results = Generator[tuple[int, Record], None, None]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def check_jobs(jobs: int | None, scheduler: Any) -> int:
    if jobs is not None and scheduler is not None:
        raise OptionError("Give jobs or scheduler, not both: a cluster's size is set by the workers that you start.")
    return int(loky.cpu_count()) if jobs in (None, -1) else check_count("jobs", jobs, most=4096)


def perform_all(tasks: list[Task], jobs: int, scheduler: Any) -> Results:
    """Each task's index and record, as they finish. Tasks start in order."""
    if not tasks:
        return
    if isinstance(scheduler, futures.Executor):
        yield from _stream(scheduler, tasks, deque(range(len(tasks))), lambda: len(tasks))
    elif scheduler is not None:
        yield from _on_cluster(tasks, scheduler)
    elif jobs == 1:
        yield from ((index, perform(*task)) for index, task in enumerate(tasks))
    else:
        yield from _on_processes(tasks, range(len(tasks)), jobs)


def _stream(
    executor: Any, tasks: list[Task], waiting: deque[int], width: Callable[[], int], lost: tuple[type, ...] = ()
) -> Results:
    """Keeps `width()` tasks under way. If this raises, `waiting` starts with the tasks that were."""
    running: dict[futures.Future[Record], int] = {}
    try:
        while waiting or running:
            for _ in range(min(len(waiting), width() - len(running))):
                running[executor.submit(perform, *tasks[waiting[0]])] = waiting[0]
                waiting.popleft()
            for future in futures.wait(running, timeout=5, return_when=futures.FIRST_COMPLETED).done:
                index, error = running[future], future.exception()
                yield index, failure(tasks[index][1], error) if error and isinstance(error, lost) else future.result()
                del running[future]
    finally:
        waiting.extendleft(reversed(running.values()))
        for future in running:
            if not isinstance(executor, loky.ProcessPoolExecutor):  # which is killed instead
                future.cancel()


def _on_processes(tasks: list[Task], indices: Iterable[int], jobs: int) -> Results:
    waiting = deque(indices)
    while waiting:
        alone, width = len(waiting) == 1, 2 * jobs
        pool = loky.ProcessPoolExecutor(
            min(jobs, len(waiting)), initializer=_serve, initargs=[os.getpid()], env=_ONE_THREAD
        )
        try:
            yield from _stream(pool, tasks, waiting, lambda: 2 * jobs)
        except loky.BrokenProcessPool as error:
            # A worker that dies takes the pool with it. Its run is found by trying each suspect alone.
            suspects = [waiting.popleft() for _ in range(min(width, len(waiting)))]
            for index in suspects:
                yield from [(index, failure(tasks[index][1], error))] if alone else _on_processes(tasks, [index], 1)
        finally:
            pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even when it is killed."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


def _on_cluster(tasks: list[Task], scheduler: Any) -> Results:
    try:
        import distributed
    except ImportError:
        raise OptionError("A scheduler needs Dask: pip install 'deapx[dask]'.") from None

    with _connected(distributed, scheduler) as client:

        def width() -> int:  # asked again and again, since a batch system's workers come and go
            return 2 * int(sum(client.nthreads().values())) + 2

        try:
            executor = client.get_executor(pure=False)
            yield from _stream(executor, tasks, deque(range(len(tasks))), width, (distributed.KilledWorker,))
        except (OSError, futures.CancelledError) as error:
            raise DeapxError(f"Lost the Dask scheduler ({error}). Start it and give the same command again.") from error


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
            f"No Dask scheduler answers at {scheduler}: {error}. Start one with `dask scheduler`."
        ) from None
    with client:
        yield client

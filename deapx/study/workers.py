"""Hands runs to this process, to local worker processes or to a Dask cluster, and yields their records."""

import concurrent.futures as futures
import contextlib
import functools
import itertools
import multiprocessing.util
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

from joblib.externals import loky
from tqdm import tqdm

from deapx.core.errors import DeapxError, OptionError, check_count
from deapx.study.record import Record
from deapx.study.trial import failure, perform

Task = tuple[Any, ...]
"""The arguments of `perform`. The second is the seed."""
Results = Generator[tuple[int, Record], None, None]
PerformAll = Callable[[Sequence[Task]], Results]
Finished = Generator[tuple[int, futures.Future[Record]], None, None]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS = 120


def check_jobs(jobs: int | None, scheduler: Any) -> int:
    if jobs is not None and scheduler is not None:
        raise OptionError("Give jobs or scheduler, not both: a cluster's size is set by the workers that you start.")
    return int(loky.cpu_count()) if jobs in (None, -1) else check_count("jobs", jobs, most=4096)


@contextlib.contextmanager
def workers(jobs: int, scheduler: Any) -> Iterator[PerformAll]:
    """A function that starts tasks in order, and yields each one's index and record as they finish.

    Processes and connections start when first needed, and stay warm until the block ends.
    """
    with contextlib.ExitStack() as stack:
        if isinstance(scheduler, futures.Executor):
            work: Any = perform if isinstance(scheduler, futures.ProcessPoolExecutor) else _perform_apart
            yield functools.partial(_records, functools.partial(scheduler.submit, work), 1_000)
        elif scheduler is not None:
            yield _Cluster(scheduler, stack).records
        elif jobs == 1:
            yield lambda tasks: ((index, perform(*task)) for index, task in enumerate(tasks))
        else:
            threads = stack.enter_context(futures.ThreadPoolExecutor(jobs))
            processes = stack.enter_context(contextlib.closing(_Processes()))
            yield functools.partial(_records, functools.partial(threads.submit, processes.perform), 2 * jobs)


def _records(submit: Callable[..., Any], width: int, tasks: Sequence[Task]) -> Results:
    with contextlib.closing(_finished(submit, lambda: width, dict(enumerate(tasks)))) as finished:
        yield from ((index, future.result()) for index, future in finished)


def _finished(submit: Callable[..., Any], width: Callable[[], int], tasks: dict[int, Task]) -> Finished:
    """Keeps `width()` tasks under way."""
    waiting = iter(tasks.items())
    running: dict[futures.Future[Record], int] = {}
    unfinished = len(tasks)
    try:
        while unfinished:
            for index, task in itertools.islice(waiting, max(width() - len(running), 0)):
                running[submit(*task)] = index
            for future in futures.wait(running, timeout=5, return_when=futures.FIRST_COMPLETED).done:
                unfinished -= 1
                yield running.pop(future), future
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

    def perform(self, *task: Any, again: bool = True) -> Record:
        with self.lock:
            if self.closed:
                raise futures.CancelledError
            try:
                future = (pool := self.idle.pop()).submit(perform, *task)
            except (IndexError, loky.BrokenProcessPool):  # none is idle, or it was killed while it was
                future = (pool := self._start()).submit(perform, *task)
        try:
            record: Record = future.result()
        except loky.BrokenProcessPool as error:  # a second try tells a run that crashes from a process that was killed
            return self.perform(*task, again=False) if again else failure(task[1], error)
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


def _perform_apart(*task: Any) -> Record:
    """A Dask worker's own threads draw from `random`, which would change a run that shared their process."""
    return _processes_of_this_worker().perform(*task)


@functools.cache
def _processes_of_this_worker() -> _Processes:
    # Under a nanny, a worker is a daemon, which may have no children. At its exit it would wait for them.
    multiprocessing.current_process().daemon = False
    processes = _Processes()
    multiprocessing.util.Finalize(None, processes.close, exitpriority=100)
    return processes


class _Cluster:
    """A Dask cluster, which is sent each argument that tasks share only once."""

    def __init__(self, scheduler: Any, stack: contextlib.ExitStack) -> None:
        try:
            import distributed
        except ImportError:
            raise OptionError("A scheduler needs Dask: pip install 'dask[distributed]'.") from None
        self.distributed, self.scheduler, self.stack = distributed, scheduler, stack
        self.sent: dict[int, tuple[object, Any]] = {}  # by id, which the argument keeps for as long as it is held here
        self.said_waiting = False
        stack.callback(self.sent.clear)

    @functools.cached_property
    def client(self) -> Any:
        scheduler = self.scheduler
        if isinstance(scheduler, self.distributed.Client):
            return scheduler
        if not isinstance(scheduler, str) and not hasattr(scheduler, "scheduler_address"):
            raise OptionError(
                f"scheduler must be an address, a Dask client or cluster, or an executor, not {scheduler!r}."
            )
        try:
            return self.stack.enter_context(self.distributed.Client(scheduler, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:  # the last two are for missing credentials
            raise OptionError(
                f"No Dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`, or check the "
                "TLS credentials if it has them."
            ) from None

    def records(self, tasks: Sequence[Task]) -> Results:
        """Dask gives a run up when it has lost four workers, which may be no fault of the run's.

        It is submitted again, and a last time on its own, where no other run can be what kills the worker.
        """
        left, lost = dict(enumerate(tasks)), {}
        try:
            for width in (self._width, self._width, lambda: min(self._width(), 1)):
                with contextlib.closing(_finished(self._submit, width, left.copy())) as finished:
                    for index, future in finished:
                        try:
                            yield index, future.result()
                            del left[index]
                        except self.distributed.KilledWorker as error:
                            lost[index] = error
        except (OSError, futures.CancelledError) as error:
            raise DeapxError(f"The Dask cluster failed: {error}. Mend it and give the same command again.") from error
        yield from ((index, failure(task[1], lost[index])) for index, task in left.items())

    def _width(self) -> int:
        """Asked again and again, since a batch system's workers come and go."""
        threads: int = sum(self.client.nthreads().values())
        if not threads and not self.said_waiting:
            self.said_waiting = True
            tqdm.write(f"deapx: waiting for workers to join {self.client.scheduler.address}...", sys.stderr)
        return 2 * threads + 2

    def _submit(self, *task: Any) -> Any:
        return self.client.get_executor(pure=False).submit(_perform_apart, *map(self._shared, task))

    def _shared(self, argument: Any) -> Any:
        """As a task's result, which the scheduler can make again. Scattered data would be lost with its worker."""
        if argument is None or isinstance(argument, int | float):
            return argument
        if id(argument) not in self.sent or self.sent[id(argument)][1].status == "error":
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # Inside a partial, Dask does not look through it for tasks of its own.
                self.sent[id(argument)] = argument, self.client.submit(functools.partial(_same, argument), pure=False)
        return self.sent[id(argument)][1]


def _same(argument: object) -> object:
    return argument

"""The numbers do not depend on who does the runs."""

import functools
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

import deapx
from deapx.study import compare, workers

from toys import numbers


class Saboteur:
    """Kills its process once, in the middle of a run, and the Dask worker above it. No worker can import it."""

    def __init__(self, armed, workers):
        self.armed, self.workers = armed, workers

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        if run.generation == 2:
            try:
                self.armed.unlink()
            except FileNotFoundError:
                return
            if os.getppid() in self.workers:
                os.kill(os.getppid(), signal.SIGKILL)
            os.kill(os.getpid(), signal.SIGKILL)


def outcome(armed, workers=(), **where):
    methods = {
        "pop": {"controller": "pop"},
        "ge": {"encoding": "ge"},
        "watched": {"plugins": [Saboteur(armed, workers)]},
    }
    study = compare(
        ["keijzer6", "parity"], methods, seeds=4, algorithm="generational:population=30", generations=5, **where
    )
    assert study.failures.empty
    return numbers(study)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return outcome(tmp_path_factory.mktemp("alone") / "never", jobs=1)


def test_spawned_processes(tmp_path, expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        spawned = outcome(tmp_path / "never", scheduler=pool)
    assert_frame_equal(spawned, expected, check_exact=True)


def test_a_local_worker_that_is_killed_costs_no_run(tmp_path, expected):
    (armed := tmp_path / "armed").touch()
    survived = outcome(armed, jobs=2)
    assert not armed.exists()
    assert_frame_equal(survived, expected, check_exact=True)


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers with two threads each, on loopback."""
    distributed = pytest.importorskip("distributed")
    contact, processes = tmp_path / "scheduler.json", []
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        contact,
    ]
    worker = ["worker", "--nthreads", "2", "--no-nanny"]
    try:
        for command in (["scheduler", "--port", "0"], worker, worker):
            processes.append(subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=tmp_path))
        with distributed.Client(scheduler_file=str(contact), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield json.loads(contact.read_text())["address"], client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_dask_cluster_that_loses_a_worker(tmp_path, expected, cluster):
    address, client, processes = cluster
    (tmp_path / "armed").touch()
    assert_frame_equal(
        outcome(tmp_path / "armed", [each.pid for each in processes], scheduler=address), expected, check_exact=True
    )
    assert sorted(str(worker.poll()) for worker in processes) == ["-9", "None"]
    assert_frame_equal(outcome(tmp_path / "armed", scheduler=client), expected, check_exact=True)


def test_processes_stay_warm_between_calls_and_end_with_the_block(monkeypatch):
    monkeypatch.setattr(workers, "perform", lambda package, seed: {"seed": seed, "process": os.getpid()})
    with workers.workers(2, None) as perform_all:
        [(_, first)], [(_, second)] = perform_all([(b"", 1)]), perform_all([(b"", 2)])
    assert (first["seed"], second["seed"]) == (1, 2) and first["process"] == second["process"] != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(first["process"], 0)


def test_no_connection_is_made_while_there_is_nothing_to_do():
    pytest.importorskip("distributed")
    with workers.workers(1, 8786) as perform_all:
        assert not list(perform_all([]))
        with pytest.raises(deapx.OptionError, match="must be an address"):
            list(perform_all([(b"", 0)]))


@pytest.fixture
def empty_cluster(monkeypatch):
    """A scheduler without workers, which gives a run up at its first lost worker. A run is a call of its package."""
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_perform_apart", lambda package, seed: {"seed": seed, "result": package(seed)})
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"allowed_failures": 0}}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, silence_logs=60, **options) as cluster:
        yield cluster


def test_a_run_that_loses_workers_is_submitted_again_and_one_that_kills_them_fails(tmp_path, empty_cluster, capsys):
    def unlucky(seed):
        if not (tmp_path / "lost").exists():
            (tmp_path / "lost").touch()
            os._exit(1)
        return "done"

    def deadly(seed):
        with (tmp_path / "tries").open("a") as tries:
            tries.write("x")
        os._exit(1)

    threading.Timer(0.5, empty_cluster.scale, [1]).start()
    with workers.workers(1, empty_cluster) as perform_all:
        records = dict(perform_all([(unlucky, 5), (deadly, 6), (str, 7)]))
    assert (records[0], records[2]) == ({"seed": 5, "result": "done"}, {"seed": 7, "result": "7"})
    assert records[1]["seed"] == 6 and records[1]["error"].startswith("KilledWorker")
    assert 1 <= len((tmp_path / "tries").read_text()) <= 3
    assert capsys.readouterr().err.count("waiting for workers") == 1


def test_a_package_is_sent_once_however_many_tasks_and_calls_share_it(empty_cluster):
    pickled = []

    class Package:
        def __reduce__(self):
            pickled.append(1)
            return functools.partial, (pow, 2)

    package = Package()
    empty_cluster.scale(1)
    with workers.workers(1, empty_cluster) as perform_all:
        assert list(perform_all([(package, 0)])) == [(0, {"seed": 0, "result": 1})]
        for_one = len(pickled)
        records = dict(perform_all([(package, seed) for seed in range(12)]))
    assert [records[seed]["result"] for seed in range(12)] == [2**seed for seed in range(12)]
    assert len(pickled) == for_one

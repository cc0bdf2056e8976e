"""The numbers do not depend on who does the runs."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

import deapx
from deapx.persistence.serialization import pack
from deapx.study import compare, trial
from deapx.study.plan import NamedProblem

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
    address, client, workers = cluster
    (tmp_path / "armed").touch()
    assert_frame_equal(
        outcome(tmp_path / "armed", [workers[0].pid, workers[1].pid], scheduler=address), expected, check_exact=True
    )
    assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]
    assert_frame_equal(outcome(tmp_path / "armed", scheduler=client), expected, check_exact=True)


def test_a_worker_with_other_data_refuses_the_run():
    record = trial.perform(pack((NamedProblem("quartic", "another digest"), {"evaluations": 10}), "test"), 0)
    assert "other data" in record["error"]

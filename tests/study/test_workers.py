"""The numbers do not depend on who does the runs."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

import deapx
from deapx.study import compare, trial
from deapx.study.plan import NamedProblem
from deapx.study.shipping import pack


class Saboteur:
    """Kills the worker that it runs in, once, in the middle of a run. It is not importable by any worker."""

    def __init__(self, armed):
        self.armed = armed

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        if run.generation == 2:
            try:
                self.armed.unlink()
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def numbers(armed, **where):
    methods = {"pop": {"controller": "pop"}, "ge": {"encoding": "ge"}, "watched": {"plugins": [Saboteur(armed)]}}
    study = compare(
        ["keijzer6", "parity"], methods, seeds=4, algorithm="generational:population=30", generations=5, **where
    )
    assert study.failures.empty
    return study.runs.drop(columns="seconds")


def test_spawned_processes(tmp_path):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        spawned = numbers(tmp_path / "never", scheduler=pool)
    assert_frame_equal(spawned, numbers(tmp_path / "never", jobs=1), check_exact=True)


def test_a_local_worker_that_is_killed_costs_no_run(tmp_path):
    (armed := tmp_path / "armed").touch()
    survived = numbers(armed, jobs=2)
    assert not armed.exists()
    assert_frame_equal(survived, numbers(armed, jobs=1), check_exact=True)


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


def test_a_dask_cluster_that_loses_a_worker(tmp_path, cluster):
    address, client, workers = cluster
    expected = numbers(tmp_path / "armed", jobs=1)
    (tmp_path / "armed").touch()
    assert_frame_equal(numbers(tmp_path / "armed", scheduler=address), expected, check_exact=True)
    time.sleep(0.1)
    assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]
    assert_frame_equal(numbers(tmp_path / "armed", scheduler=client), expected, check_exact=True)


def test_a_worker_with_other_data_refuses_the_run():
    record = trial.perform(pack((NamedProblem("quartic", "another digest"), {"evaluations": 10}), "test"), 0)
    assert "other data" in record["error"]

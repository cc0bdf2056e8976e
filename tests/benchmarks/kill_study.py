"""Kills a study with SIGKILL at random moments, resumes it, and compares the result with an unbroken study's.

    python tests/benchmarks/kill_study.py [KILLS]

Each attempt resumes what the last one left. Once a study is complete it is compared, and a new one begins.
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deapx.study import Study

STUDY = """
import sys, deapx
methods = {"pop": {"controller": "pop"}, "lahc": {"algorithm": "lahc", "encoding": "ge"}}
deapx.compare(["keijzer6", "parity"], methods, seeds=15, algorithm="generational:population=50", evaluations=500,
              jobs=int(sys.argv[2]), out=sys.argv[1])
"""


def start(folder, jobs):
    return subprocess.Popen([sys.executable, "-c", STUDY, folder, str(jobs)], stderr=subprocess.DEVNULL)


def stored(folder):
    return len(list(folder.glob("runs/*/*.json")))


def results(folder):
    return [{**record, "seconds": None, "cpu_seconds": None} for record in Study.load(folder).records]


def main(kills):
    scratch = tempfile.TemporaryDirectory()
    root, chance = Path(scratch.name), random.Random(0)
    assert start(root / "unbroken", 1).wait() == 0
    expected = results(root / "unbroken")
    killed = compared = 0
    while killed < kills:
        folder = root / str(compared)
        while True:
            before, process = stored(folder), start(folder, chance.choice([1, 2]))
            if killed < kills:
                # Most of a short process is its start-up, so four kills in five wait until runs are being stored.
                if early := chance.random() < 0.2:
                    time.sleep(chance.uniform(0, 2))
                while not early and stored(folder) == before and process.poll() is None:
                    time.sleep(0.001)
                time.sleep(chance.uniform(0, 0.15))
                process.kill()
            if process.wait() != -signal.SIGKILL:
                break
            killed += 1
        assert process.returncode == 0
        assert results(folder) == expected, folder
        compared += 1
    print(f"{killed} kills in {compared} studies of {len(expected)} runs: all equal to the unbroken study")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)

"""kill -9 runs at 50 random moments, resume them, and compare with the unbroken runs.

python tests/benchmarks/kill_run.py
"""

import itertools
import os
import random
import signal
import tempfile
import time
from pathlib import Path

import deapx
from deapx.runner import checkpoint

KILLS = 50
SETTINGS = [
    {"algorithm": "generational:population=100", "encoding": "tree", "controller": "davis"},
    {"algorithm": "lahc:block=100", "encoding": "ge", "controller": "pop"},
    {"algorithm": "easimple:population=100", "encoding": "multitree", "controller": "ind"},
    {"algorithm": "dlas:block=100", "encoding": "tree"},
]


def outcome(seed, settings, **options):
    result = deapx.run("pagie1", evaluations=4000, seed=seed, **settings, **options)
    return result.formula, list(result.logbook), list(map(str, result.population))


def main():
    # Writing after every generation makes most kills fall inside a write.
    checkpoint._PERIOD, checkpoint._SHARE_OF_TIME = 0, float("inf")
    kills = 0
    for seed, settings in enumerate(itertools.cycle(SETTINGS)):
        expected = outcome(seed, settings)
        with tempfile.TemporaryDirectory() as folder:
            path, killed = Path(folder, "run"), True
            while killed and kills < KILLS:
                if (child := os.fork()) == 0:
                    outcome(seed, settings, checkpoint=path)
                    os._exit(0)
                time.sleep(random.uniform(0, 0.6))
                os.kill(child, signal.SIGKILL)
                status = os.waitpid(child, 0)[1]
                assert status in (0, signal.SIGKILL), "a resume failed"
                kills += (killed := status != 0)
            assert outcome(seed, settings, checkpoint=path) == expected, settings
        if kills >= KILLS:
            print(f"{kills} kills fell in {seed + 1} runs, and each ended as the unbroken run does.")
            return


if __name__ == "__main__":
    main()

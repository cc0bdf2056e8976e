"""Quadratic assignment."""

import math
import os

import numpy as np

import deapx


class QAP(deapx.QuadraticAssignment):
    """Quadratic assignment: the facilities and locations of a QAPLIB file, or random flows on a grid.

    There are 30 `facilities` unless given. Each `instance` has its own flows, the same for every seed of a run.
    """

    def __init__(
        self, *, facilities: int | None = None, instance: int = 0, path: str | os.PathLike[str] | None = None
    ) -> None:
        if path is None:
            count = deapx.check_count("facilities", 30 if facilities is None else facilities, 2, 1000)
            random = np.random.default_rng(deapx.check_count("instance", instance, 0))
            flows = np.triu(random.choice([0, 0, 0, 1, 2, 5, 10], (count, count)), 1)
            grid = np.column_stack(np.divmod(np.arange(count), math.ceil(math.sqrt(count))))
            super().__init__(flows + flows.T, np.abs(grid[:, None] - grid).sum(axis=2))
        elif facilities is not None or instance:
            raise deapx.OptionError("A file has its own facilities. Give path, or else facilities and instance.")
        else:
            super().__init__(*deapx.read_qaplib(path))


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:QAP")

"""The travelling salesman."""

import os

import numpy as np

import deapx


class TSP(deapx.TravellingSalesman):
    """The shortest round trip through the cities of a TSPLIB file, or through random ones in the unit square.

    There are 200 `cities` unless given. Each `instance` has its own, which are the same for every seed of a run.
    """

    def __init__(
        self, *, cities: int | None = None, instance: int = 0, path: str | os.PathLike[str] | None = None
    ) -> None:
        if path is None:
            count = deapx.check_count("cities", 200 if cities is None else cities, 2, 10**6)
            super().__init__(np.random.default_rng(deapx.check_count("instance", instance, 0)).random((count, 2)))
        elif cities is not None or instance:
            raise deapx.OptionError("A file has its own cities. Give path, or else cities and instance.")
        else:
            super().__init__(*deapx.read_tsplib(path))


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:TSP")

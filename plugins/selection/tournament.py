from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import deapx


@dataclass(kw_only=True)
class Tournament:
    """Each parent is the best of `size` random individuals. Between equally fit trees, the smaller wins."""

    size: int = 5

    def __post_init__(self) -> None:
        deapx.check_count("size", self.size, 1, 10_000)

    def parents(self, run: deapx.Run) -> Iterator[Any]:
        return run.tournaments(self.size)

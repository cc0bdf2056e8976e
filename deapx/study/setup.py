"""One method on one problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deapx.persistence.changes import this_release
from deapx.persistence.identity import digest
from deapx.study.schema import Entry


@dataclass
class Setup:
    problem: str
    method: str
    common: dict[str, Any]
    """The description of what all methods on this problem share: its data and the study's budget."""
    settings: dict[str, Any]
    """The description of everything that decides a run's result, apart from its seed."""
    shown: dict[str, str]
    package: bytes
    """The snapshot that every run starts from."""
    paired: bool = False

    def __post_init__(self) -> None:
        self.key = self.first_key = digest(self.settings)

    def pass_over(self, stale: set[str]) -> None:
        """Take the next key for the same settings, since the runs under this one no longer come out alike."""
        stale.add(self.key)
        self.key = self.first_key
        while self.key in stale:
            self.key = digest(self.key)

    def entry(self, seeds: Sequence[int]) -> Entry:
        return Entry(
            problem=self.problem,
            method=self.method,
            key=self.key,
            seeds=list(seeds),
            shown=self.shown,
            common=self.common,
            settings=self.settings,
            described_by=this_release(),
            paired=self.paired,
        )

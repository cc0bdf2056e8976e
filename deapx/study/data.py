"""The runs of a study, and their statistics."""

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from deapx.core.errors import check_choice
from deapx.study.store import Entry, Store

if TYPE_CHECKING:
    import pandas as pd

    from deapx.study.statistics import Samples

_NUMBERS = ("train", "test", "size", "seconds", "evaluations")
_TEXTS = ("stop_reason", "formula", "error")


class StudyData:
    """What the tables, figures and verdict are made from."""

    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        self._store = store
        self.folder = store.folder
        self.setups = list(entries)
        self.problems: list[str] = list(dict.fromkeys(entry["problem"] for entry in entries))
        self.methods: list[str] = list(dict.fromkeys(entry["method"] for entry in entries))
        self.records: list[dict[str, Any]] = [
            {"problem": entry["problem"], "method": entry["method"], **record}
            for entry in entries
            for seed in entry["seeds"]
            if (record := store.record(entry["key"], seed))
        ]
        """Each run as it is stored, curves included."""
        self.missing = sum(len(entry["seeds"]) for entry in entries) - len(self.records)
        """How many of the planned runs have not been done yet."""
        self._pairs: dict[str, pd.DataFrame] = {}

    def select(self, problems: Sequence[str] | None = None, methods: Sequence[str] | None = None) -> Self:
        """A part of the study. Corrections for multiple tests then count only its pairs."""
        problems = [check_choice("problem", name, self.problems) for name in problems or self.problems]
        methods = [check_choice("method", name, self.methods) for name in methods or self.methods]
        chosen = [entry for entry in self.setups if entry["problem"] in problems and entry["method"] in methods]
        return type(self)(self._store, chosen)

    def balanced(self) -> Self:
        """The study with only those seeds that every method has done on every problem."""
        done = [{seed for seed in entry["seeds"] if self._store.record(entry["key"], seed)} for entry in self.setups]
        seeds = sorted(set.intersection(*done))
        return type(self)(self._store, [{**entry, "seeds": seeds} for entry in self.setups])

    def finished(self, problem: str, method: str | None = None) -> list[dict[str, Any]]:
        """The records of a problem's runs, or of one method's, without those that failed."""
        own = (record for record in self.records if record["problem"] == problem and "error" not in record)
        return [record for record in own if method in (None, record["method"])]

    @functools.cached_property
    def runs(self) -> "pd.DataFrame":
        """Columns: problem, method, seed, train, test, size, seconds, evaluations, stop_reason, formula, error."""
        import pandas as pd

        rows = [
            [record["problem"], record["method"], record["seed"]]
            + [math.nan if record.get(name) is None else float(record[name]) for name in _NUMBERS]
            + [record.get(name) for name in _TEXTS]
            for record in self.records
        ]
        return pd.DataFrame(rows, columns=["problem", "method", "seed", *_NUMBERS, *_TEXTS])

    @property
    def failures(self) -> "pd.DataFrame":
        """The runs that raised: problem, method, seed, error, traceback."""
        import pandas as pd

        failed = [record for record in self.records if "error" in record]
        return pd.DataFrame(failed, columns=["problem", "method", "seed", "error", "traceback"])

    def samples(self, on: str = "test") -> "list[Samples]":
        """Each problem's results as costs, which is what the statistics work on."""
        from deapx.study import statistics

        check_choice("value of on:", on, ("test", "train"))
        maximise = {record["problem"]: record["maximise"] for record in self.records if "error" not in record}
        runs = self.runs.assign(tested=[record.get("test") is not None for record in self.records])
        return list(statistics.samples(runs, maximise, on))

    def summary(self, on: str = "test") -> "pd.DataFrame":
        """For each problem and method: the counts of runs, median, quartiles, rank and the Kruskal-Wallis p-value."""
        from deapx.study import statistics

        return statistics.summary(self.samples(on))

    def pairs(self, on: str = "test") -> "pd.DataFrame":
        """For each problem and pair of methods: the better one, A12, and the p-value before and after Holm."""
        from deapx.study import statistics

        if on not in self._pairs:
            self._pairs[on] = statistics.pairs(self.samples(on))
        return self._pairs[on].copy()

    def ranks(self, on: str = "test") -> "pd.DataFrame":
        """For each method, the best first: its mean rank across problems, and its significant wins and losses."""
        from deapx.study import statistics

        return statistics.ranks(self.samples(on), self.pairs(on))

    def baselines(self, problem: str, on: str = "test") -> dict[str, float]:
        """The constant's and the linear model's score: the median over the seeds, whose splits may differ."""
        import numpy as np

        by_seed = {record["seed"]: record["baselines"] for record in self.finished(problem)}.values()
        scores = {name: [pairs[name].get(on) for pairs in by_seed] for name in next(iter(by_seed), {})}
        return {name: float(np.median(np.array(own, dtype=float))) for name, own in scores.items() if None not in own}

    def side(self, on: str) -> str:
        """`on`, unless no problem has test rows."""
        return on if self.runs.test.notna().any() else "train"

    def metric(self, problem: str) -> str:
        """What `train` and `test` measure on this problem."""
        name: str = next((record["metric"] for record in self.finished(problem)), "fitness")
        return "RMSE" if name == "rmse" else name

"""`Study`: the runs of a comparison, and the way to its statistics, figures and report."""

import functools
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deapx.core.errors import StorageError, check_choice
from deapx.persistence.files import write_file
from deapx.study.store import MANIFEST, Entry, Store

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from deapx.study.statistics import Samples

_NUMBERS = ("train", "test", "size", "seconds", "evaluations")
_TEXTS = ("stop_reason", "formula", "error")


class Study:
    """What `deapx.compare` returns and `Study.load` reads.

    Where a method takes `on`, that is "test" or "train". A problem without test rows is always judged on training.
    """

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

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Study":
        """All that a study folder holds so far. It may be read while the study is running."""
        store = Store(folder)
        if not store.entries:
            inside = ", ".join(str(path.parent) for path in sorted(Path(folder).glob(f"*/{MANIFEST}")))
            mend = f"Choose from: {inside}." if inside else "Give the folder that was `out` to `compare`."
            raise StorageError(f"{folder} is not a study: it has no {MANIFEST}. {mend}")
        return cls(store, store.entries)

    def select(self, problems: Sequence[str] | None = None, methods: Sequence[str] | None = None) -> "Study":
        """A part of the study. Corrections for multiple tests then count only its pairs."""
        problems = [check_choice("problem", name, self.problems) for name in problems or self.problems]
        methods = [check_choice("method", name, self.methods) for name in methods or self.methods]
        chosen = [entry for entry in self.setups if entry["problem"] in problems and entry["method"] in methods]
        return Study(self._store, chosen)

    def balanced(self) -> "Study":
        """The study with only those seeds that every method has done on every problem."""
        done = [{seed for seed in entry["seeds"] if self._store.record(entry["key"], seed)} for entry in self.setups]
        seeds = sorted(set.intersection(*done))
        return Study(self._store, [{**entry, "seeds": seeds} for entry in self.setups])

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

    def verdict(self, on: str = "test") -> str:
        """The outcome in plain words."""
        from deapx.study.report.verdict import verdict

        return str(verdict(self, on))

    def figure(self, kind: str = "boxes", problem: str | None = None, on: str = "test") -> "Figure":
        """A matplotlib figure: "ranks", or one problem's "boxes", "convergence" or "probabilities"."""
        from deapx.study.report import figures

        if check_choice("figure", kind, ("ranks", *figures.OF_A_PROBLEM)) == "ranks":
            return figures.ranks(self, on)
        return figures.OF_A_PROBLEM[kind](self, check_choice("problem", problem or self.problems[0], self.problems))

    def latex(self, on: str = "test") -> str:
        """The medians and quartiles as a LaTeX table, for the booktabs package."""
        from deapx.study.report import markup, tables

        return markup.latex(tables.medians(self, self.side(on)))

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the runs and every table as CSV, and the tables as LaTeX too."""
        from deapx.study.report import tables

        return tables.export(self, Path(folder))

    def report(self, path: str | os.PathLike[str] | None = None, on: str = "test") -> Path:
        """Write one self-contained HTML page, by default `report.html` in the study's folder."""
        from deapx.study.report import page

        return write_file(path or (self.folder or Path()) / "report.html", page.report(self, on))

    def __repr__(self) -> str:
        from deapx.study.report import terminal

        return terminal.plain(terminal.summary(self))

    def _repr_html_(self) -> str:
        from deapx.study.report import page

        return page.fragment(self)

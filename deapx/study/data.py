"""The runs of a study, and their statistics. pandas and SciPy load when needed, since workers import this too."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from deapx.core.errors import check_choice
from deapx.study.fronts import hypervolumes
from deapx.study.record import Record
from deapx.study.schema import Entry
from deapx.study.store import Store
from deapx.study.sweeps import Curves, find_sweeps

if TYPE_CHECKING:
    import pandas as pd

    from deapx.study.statistics import Friedman, Samples

MARKER = "reproduction.json"
_NUMBERS = ("train", "test", "size", "seconds", "cpu_seconds", "evaluations")
_TEXTS = ("stop_reason", "formula", "error")
_COLUMNS = ("problem", "method", "seed", *_NUMBERS, *_TEXTS)


class StudyData:
    """What the tables, figures and verdict are made from."""

    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        self._store = store
        self.folder = store.folder
        self.setups = list(entries)
        self.problems: list[str] = list(dict.fromkeys(entry["problem"] for entry in entries))
        self.methods: list[str] = list(dict.fromkeys(entry["method"] for entry in entries))
        self.records: list[Record] = [
            {**record, "problem": entry["problem"], "method": entry["method"]}
            for entry in entries
            for seed in entry["seeds"]
            if (record := store.record(entry["key"], seed))
        ]
        """Each run as it is stored, curves included."""
        self.with_fronts: list[str] = []
        """The problems on which some method traded several objectives."""
        for problem in self.problems:
            volumes = hypervolumes(finished := self.finished(problem))
            for record, volume in zip(finished, volumes, strict=True):
                record["hypervolume"] = None if math.isnan(volume) else volume
            self.with_fronts += [problem] * (not all(map(math.isnan, volumes)))
        self.missing = sum(len(entry["seeds"]) for entry in entries) - len(self.records)
        """How many of the planned runs have not been done yet."""
        self.reproduces = self.folder is not None and _is_reproduction(self.folder.resolve())
        """Whether this is a paper's experiment, which is judged by the paper's test."""
        self._samples: dict[str, list[Samples]] = {}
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

    def finished(self, problem: str, method: str | None = None) -> list[Record]:
        """The records of a problem's runs, or of one method's, without those that failed."""
        own = (record for record in self.records if record["problem"] == problem and "error" not in record)
        return [record for record in own if method in (None, record["method"])]

    @functools.cached_property
    def runs(self) -> "pd.DataFrame":
        """A row for each run.

        Columns: problem, method, seed, train, test, size, seconds, cpu_seconds, evaluations, stop_reason, formula,
        error, hypervolume if there are fronts, and the last value of each `run.log` column, with `log_` before a name
        that is taken.
        """
        import pandas as pd

        rows = [
            [record["problem"], record["method"], record["seed"]]
            + [math.nan if record.get(name) is None else float(record[name]) for name in _NUMBERS]
            + [record.get(name) for name in _TEXTS]
            for record in self.records
        ]
        columns = dict(pd.DataFrame(rows, columns=_COLUMNS).items())
        if self.with_fronts:
            columns["hypervolume"] = pd.Series([record.get("hypervolume") for record in self.records], dtype=float)
        logged = _logged(self.records)
        for name in logged:
            column = name
            while column in columns or (column != name and column in logged):
                column = f"log_{column}"
            columns[column] = pd.Series([last_logged(record, name) for record in self.records])
        return pd.DataFrame(columns)

    @property
    def failures(self) -> "pd.DataFrame":
        """The runs that raised: problem, method, seed, error, traceback."""
        import pandas as pd

        failed = [record for record in self.records if "error" in record]
        return pd.DataFrame(failed, columns=["problem", "method", "seed", "error", "traceback"])

    def samples(self, on: str = "test") -> "list[Samples]":
        """Each problem's results as costs, which is what the statistics work on."""
        if check_choice("value of on:", on, ("test", "train", "hypervolume")) not in self._samples:
            begun = dict.fromkeys(record["problem"] for record in self.records)
            self._samples[on] = [self._samples_of(problem, on) for problem in begun]
        return list(self._samples[on])

    def _samples_of(self, problem: str, on: str) -> "Samples":
        from deapx.study.statistics import Samples, as_costs

        finished = self.finished(problem)
        if on != "train":
            has_test = any(record["test"] is not None for record in finished)
            # A toolbox's first objective alone would say little about a search for a front.
            by_front = problem in self.with_fronts and (on == "hypervolume" or self.metric(problem) == "fitness")
            on = "hypervolume" if by_front else "test" if has_test else "train"
        sign = -1 if on == "hypervolume" or (finished and finished[0]["maximise"]) else 1
        methods: dict[str, list[Record]] = {}
        for record in (record for record in self.records if record["problem"] == problem):
            methods.setdefault(record["method"], []).append(record)
        costs, failed, evidence = {}, {}, {}
        for method, records in methods.items():
            costs[method] = as_costs([math.nan if "error" in record else record[on] for record in records], sign)
            failed[method] = sum("error" in record for record in records)
            distinct: dict[str, tuple[int, float]] = {}
            for record, cost in zip(records, costs[method], strict=True):
                distinct.setdefault(_course(record), (record["seed"], cost))
            evidence[method] = dict(distinct.values())
        return Samples(problem, on, sign, costs, failed, evidence, self._is_paired(problem), self.reproduces)

    def _is_paired(self, problem: str) -> bool:
        """Whether the data depend on the seed. Format 1 does not say so, but then the baselines do too."""
        declared = any(entry.get("paired") for entry in self.setups if entry["problem"] == problem)
        baselines = {(record["method"], repr(record["baselines"])) for record in self.finished(problem)}
        return not self.reproduces and (declared or len(baselines) > len(dict(baselines)))

    def summary(self, on: str = "test") -> "pd.DataFrame":
        """For each problem and method: the counts of runs, median, quartiles, rank and the Kruskal-Wallis p-value."""
        from deapx.study import statistics

        return statistics.summary(self.samples(on))

    def pairs(self, on: str = "test") -> "pd.DataFrame":
        """For each problem and pair of methods: the better one, by how much, and the p-value before and after Holm."""
        from deapx.study import statistics

        if on not in self._pairs:
            self._pairs[on] = statistics.pairs(self.samples(on))
        return self._pairs[on].copy()

    def ranks(self, on: str = "test") -> "pd.DataFrame":
        """For each method, the best first: its mean rank across problems, and its significant wins and losses."""
        from deapx.study import statistics

        return statistics.ranks(self.samples(on), self.pairs(on))

    def friedman(self, on: str = "test") -> "Friedman | None":
        """The test across problems: `p`, `mean_ranks` and `critical_difference`. None without two of each."""
        from deapx.study import statistics

        return statistics.friedman(self.samples(on))

    def baselines(self, problem: str, on: str = "test") -> dict[str, float]:
        """The constant's and the linear model's score: the median over the seeds, whose splits may differ."""
        from deapx.study.significance import quantile

        by_seed = {record["seed"]: record["baselines"] for record in self.finished(problem)}.values()
        scores = {name: [own.get(name, {}).get(on) for own in by_seed] for name in next(iter(by_seed), {})}
        return {name: float(quantile(np.array(own, float), 0.5)) for name, own in scores.items() if None not in own}

    def logged(self, problem: str) -> list[str]:
        """The names of the `run.log` columns on this problem."""
        return _logged(self.finished(problem))

    def sweeps(self, problem: str) -> dict[str, Curves]:
        """The options in which alone some of this problem's methods differ."""
        begun = {record["method"] for record in self.finished(problem)}
        own = (entry for entry in self.setups if entry["problem"] == problem and entry["method"] in begun)
        return find_sweeps({entry["method"]: entry["shown"] for entry in own})

    def side(self, on: str) -> str:
        """`on`, unless no problem can be judged by that."""
        judged = {sample.on for sample in self.samples(on)}
        return on if on in judged else "hypervolume" if judged == {"hypervolume"} else "train"

    def metric(self, problem: str) -> str:
        """What `train` and `test` measure on this problem."""
        name: str = next((record["metric"] for record in self.finished(problem)), "fitness")
        return "RMSE" if name == "rmse" else name


def last_logged(record: Record, name: str) -> float | str | None:
    value: Any = record.get("log", {}).get(name)
    return float(value) if value in ("inf", "-inf", "nan") else value


def _logged(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.get("log", ())))


def _course(record: Record) -> str:
    """Equal for two seeds that gave the very same run. Each failure counts for itself."""
    if "error" in record:
        return str(record["seed"])
    curves = [record["curves"][name] for name in ("evaluations", "train", "test", "size")]
    return repr([curves, *(record[name] for name in ("formula", "train", "test", "baselines"))])


def _is_reproduction(folder: Path) -> bool:
    return (folder / MARKER).exists() or (folder.name.startswith("experiment-") and (folder.parent / MARKER).exists())

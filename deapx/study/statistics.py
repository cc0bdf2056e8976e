"""Rank statistics over a table of runs.

A run that failed or gave NaN counts as the worst possible: it stays in every sample, tied with the infinite ones.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from deapx.engine.table import Floats

ALPHA = 0.01


@dataclass(frozen=True)
class Samples:
    """One problem's results as costs, where lower is better whichever way its metric goes."""

    problem: str
    on: str
    sign: int
    costs: dict[str, Floats]
    failed: dict[str, int]

    @property
    def medians(self) -> dict[str, float]:
        return {method: float(quantile(costs, 0.5)) for method, costs in self.costs.items()}

    @property
    def p(self) -> float:
        return kruskal(*self.costs.values())

    @property
    def decisive(self) -> bool:
        """Whether there are enough seeds for a pair that does not overlap at all to differ significantly."""
        sizes = sorted(map(len, self.costs.values()))
        if len(sizes) < 2:
            return False
        apart = kruskal(np.arange(sizes[-1]), -1.0 - np.arange(sizes[-2]))
        return apart * math.comb(len(sizes), 2) < ALPHA


def samples(runs: pd.DataFrame, maximise: dict[str, bool], on: str) -> Iterator[Samples]:
    """Each problem's samples. A problem without test rows is judged on training."""
    for problem, rows in runs.groupby("problem", sort=False):
        column = on if rows["tested"].any() else "train"
        sign = -1 if maximise.get(problem) else 1
        methods = rows.groupby("method", sort=False)
        costs = {method: as_costs(own[column], sign) for method, own in methods}
        yield Samples(problem, column, sign, costs, {method: int(own.error.notna().sum()) for method, own in methods})


def as_costs(values: ArrayLike, sign: int) -> Floats:
    costs = sign * np.asarray(values, dtype=float)
    return np.where(np.isnan(costs), np.inf, costs)


def quantile(costs: Floats, share: float) -> Any:
    """NumPy's default quantile along the first axis, which by itself gives NaN next to an infinity."""
    ordered = np.sort(costs, axis=0)
    place = share * (len(ordered) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    with np.errstate(invalid="ignore", over="ignore"):
        between = low + (high - low) * (place % 1)
    return np.where(np.isinf(high), high, np.where(np.isinf(low), low, between))


def kruskal(*groups: ArrayLike) -> float:
    """The Kruskal-Wallis p-value. Samples that are all one value do not differ, where SciPy gives NaN."""
    if len(groups) < 2 or len(np.unique(np.concatenate(groups))) < 2:
        return 1.0
    return float(stats.kruskal(*groups).pvalue)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def a12(first: Floats, second: Floats) -> float:
    """Vargha and Delaney's effect size: the chance that a run of the first has the lower cost, a tie counting half."""
    ranks = stats.rankdata(np.concatenate([second, first]))[: len(second)]
    return float((ranks.mean() - (len(second) + 1) / 2) / len(first))


def summary(problems: Sequence[Samples]) -> pd.DataFrame:
    rows = []
    for sample in problems:
        ranks, p = stats.rankdata(list(sample.medians.values())), sample.p
        for (method, costs), rank in zip(sample.costs.items(), ranks, strict=True):
            q1, median, q3 = sorted(sample.sign * float(quantile(costs, share)) for share in (0.25, 0.5, 0.75))
            failed = sample.failed[method]
            counts = len(costs), failed, int(np.isinf(costs).sum()) - failed
            rows.append((sample.problem, method, sample.on, *counts, median, q1, q3, rank, p))
    columns = ["problem", "method", "on", "runs", "failed", "nonfinite", "median", "q1", "q3", "rank", "kruskal_p"]
    return pd.DataFrame(rows, columns=columns)


def pairs(problems: Sequence[Samples]) -> pd.DataFrame:
    rows = []
    for sample in problems:
        names = list(itertools.combinations(sample.costs, 2))
        raw = [kruskal(sample.costs[first], sample.costs[second]) for first, second in names]
        overall = sample.p
        for (first, second), p, corrected in zip(names, raw, holm(raw), strict=True):
            effect = a12(sample.costs[first], sample.costs[second])
            better, worse = (first, second) if effect >= 0.5 else (second, first)
            significant = bool(overall < ALPHA and corrected < ALPHA)
            rows.append((sample.problem, sample.on, better, worse, max(effect, 1 - effect), p, corrected, significant))
    columns = ["problem", "on", "better", "worse", "a12", "p", "p_holm", "significant"]
    return pd.DataFrame(rows, columns=columns).astype({"significant": bool, "p": float, "p_holm": float})


def rank_table(problems: Sequence[Samples]) -> pd.DataFrame:
    """The rank of each method's median (columns) on each problem (rows) that all the methods have run on."""
    medians = pd.DataFrame([sample.medians for sample in problems], index=[sample.problem for sample in problems])
    medians = medians.dropna()
    return pd.DataFrame(stats.rankdata(medians, axis=1), medians.index, medians.columns) if len(medians) else medians


def ranks(problems: Sequence[Samples], tests: pd.DataFrame) -> pd.DataFrame:
    table, won = rank_table(problems), tests[tests.significant]
    rows = [
        (method, table[method].mean(), len(table), int((won.better == method).sum()), int((won.worse == method).sum()))
        for method in table.columns
    ]
    frame = pd.DataFrame(rows, columns=["method", "mean_rank", "problems", "wins", "losses"])
    return frame.sort_values("mean_rank", kind="stable", ignore_index=True)

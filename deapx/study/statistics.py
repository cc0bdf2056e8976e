"""A study's statistics: the test that fits each problem's design, and the tables of results.

A run that failed or gave NaN counts as the worst possible: it stays in every sample, tied with the infinite ones.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from deapx.engine.table import Floats
from deapx.study import significance
from deapx.study.significance import ALPHA, a12, differences, holm, kruskal, quantile, wilcoxon

WILCOXON, KRUSKAL = "Wilcoxon signed-rank", "Kruskal-Wallis"


@dataclass(frozen=True)
class Samples:
    """One problem's results as costs, where lower is better whichever way its metric goes."""

    problem: str
    on: str
    sign: int
    costs: dict[str, Floats]
    failed: dict[str, int]
    evidence: dict[str, dict[int, float]]
    """What the tests see: each method's costs by seed, without the runs that are copies of an earlier seed's."""
    paired: bool
    """Whether the methods share each seed's data, and are to be compared seed by seed."""
    reproduces: bool
    """Whether to use the papers' test, just as it is."""

    @property
    def medians(self) -> dict[str, float]:
        return {method: float(quantile(costs, 0.5)) for method, costs in self.costs.items()}

    @property
    def copies(self) -> dict[str, int]:
        counts = {method: len(costs) - len(self.evidence[method]) for method, costs in self.costs.items()}
        return {method: count for method, count in counts.items() if count}

    @property
    def kruskal_p(self) -> float:
        return kruskal(*(list(costs.values()) for costs in self.evidence.values()))

    @property
    def decisive(self) -> bool:
        """Whether there are enough seeds for a pair that does not overlap at all to differ significantly."""
        duels = (self.duel(*names) for names in itertools.combinations(self.costs, 2))
        return any(self._can_differ(len(first), len(second), paired) for first, second, paired in duels)

    @property
    def seeds_needed(self) -> int:
        return next(seeds for seeds in itertools.count(1) if self._can_differ(seeds, seeds, self.paired))

    def duel(self, first: str, second: str) -> tuple[Floats, Floats, bool]:
        """Two methods' costs, and whether they are paired: they are not if they share under half of their seeds."""
        one, other = self.evidence[first], self.evidence[second]
        shared = [seed for seed in one if seed in other]
        if self.paired and 2 * len(shared) >= min(len(one), len(other)):
            return np.array([one[seed] for seed in shared]), np.array([other[seed] for seed in shared]), True
        return np.array([*one.values()]), np.array([*other.values()]), False

    def _can_differ(self, one: int, other: int, paired: bool) -> bool:
        least = 2 * 0.5**one if paired else kruskal(np.arange(one), -1.0 - np.arange(other))
        return least * math.comb(len(self.costs), 2) < ALPHA


@dataclass(frozen=True)
class Friedman:
    """The test across problems, on the ranks of the methods' medians."""

    p: float
    critical_difference: float
    problems: int
    mean_ranks: dict[str, float]
    """The best first."""

    def behind(self, method: str) -> list[str]:
        """The methods that rank significantly worse than this one."""
        bar = self.mean_ranks[method] + self.critical_difference
        return [other for other, rank in self.mean_ranks.items() if rank > bar and self.p < ALPHA]


def as_costs(values: ArrayLike, sign: int) -> Floats:
    costs = sign * np.asarray(values, dtype=float)
    return np.where(np.isnan(costs), np.inf, costs)


def summary(problems: Sequence[Samples]) -> pd.DataFrame:
    rows = []
    for sample in problems:
        ranks, p, copies = stats.rankdata(list(sample.medians.values())), sample.kruskal_p, sample.copies
        for (method, costs), rank in zip(sample.costs.items(), ranks, strict=True):
            q1, median, q3 = sorted(sample.sign * float(quantile(costs, share)) for share in (0.25, 0.5, 0.75))
            failed = sample.failed[method]
            counts = len(costs), failed, int(np.isinf(costs).sum()) - failed
            rows.append((sample.problem, method, sample.on, *counts, median, q1, q3, rank, p, copies.get(method, 0)))
    columns = ["problem", "method", "on", "runs", "failed", "nonfinite", "median", "q1", "q3", "rank", "kruskal_p"]
    return pd.DataFrame(rows, columns=[*columns, "copies"])


def pairs(problems: Sequence[Samples]) -> pd.DataFrame:
    rows = []
    for sample in problems:
        tests = [_compared(sample, *names) for names in itertools.combinations(sample.costs, 2)]
        # Holm's correction holds the level by itself. Kruskal-Wallis over all methods is blind to pairing.
        methods_differ = sample.paired or sample.kruskal_p < ALPHA
        for test, corrected in zip(tests, holm([test["p"] for test in tests]), strict=True):
            rows.append({**test, "p_holm": corrected, "significant": methods_differ and corrected < ALPHA})
    columns = ["problem", "on", "better", "worse", "a12", "p", "p_holm", "significant"]
    frame = pd.DataFrame(rows, columns=[*columns, "difference", "low", "high", "test"])
    return frame.astype({"significant": bool, "p": float, "p_holm": float})


def _compared(sample: Samples, first: str, second: str) -> dict[str, Any]:
    one, other, paired = sample.duel(first, second)
    if paired:
        gains = differences(one, other)
        p, lead = wilcoxon(gains), significance.signed_ranks(gains).sum()
    else:
        p, lead = (kruskal if sample.reproduces else significance.rank_sum)(one, other), a12(one, other) - 0.5
    if lead < 0:
        first, second, one, other = second, first, other, one
    names = {"problem": sample.problem, "on": sample.on, "better": first, "worse": second}
    size = dict(zip(("difference", "low", "high"), significance.hodges_lehmann(one, other, paired), strict=True))
    return {**names, **size, "a12": a12(one, other), "p": p, "test": WILCOXON if paired else KRUSKAL}


def beyond_chance(tests: pd.DataFrame) -> pd.DataFrame:
    """The significant pairs that still stand when each problem is counted as one more chance of a false difference.

    They survive Holm's correction over all problems at once, or they recur on far more problems than chance allows.
    """
    wins = tests.groupby(["better", "worse"]).significant.transform("sum").to_numpy(int)
    duels = math.perm(len({*tests.better, *tests.worse}), 2)
    recurring = duels * stats.binom.sf(wins - 1, tests.problem.nunique(), ALPHA / 2) < ALPHA / 10
    return tests[tests.significant & (recurring | (holm(tests.p.tolist()) < ALPHA))]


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


def friedman(problems: Sequence[Samples]) -> Friedman | None:
    table = rank_table(problems)
    if min(table.shape) < 2:
        return None
    p, gap = significance.friedman(table.to_numpy()), significance.critical_difference(*table.shape)
    return Friedman(p, gap, len(table), table.mean().sort_values(kind="stable").to_dict())

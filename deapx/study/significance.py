"""Rank tests, effect sizes and intervals on costs, which may be tied or infinite.

SciPy's exact tests allow no ties, and its approximations are too bold on few or unequal samples with many of them.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from deapx.engine.table import Floats

ALPHA = 0.01
_EXACT_PAIRS = 200  # beyond these, the normal approximation is as good as counting
_EXACT_PRODUCT = 2_500
_INTERVAL_SEEDS = 2_000  # an interval takes memory by the square of this


def quantile(costs: Floats, share: float) -> Any:
    """NumPy's default quantile along the first axis, which by itself gives NaN next to an infinity."""
    ordered = np.sort(costs, axis=0)
    place = share * (len(ordered) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    with np.errstate(invalid="ignore", over="ignore"):
        between = low + (high - low) * (place % 1)
    return np.where(np.isinf(high), high, np.where(np.isinf(low), low, between))


def differences(first: Floats, second: Floats) -> Floats:
    """By how much the first is lower. Equal infinities do not differ."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(first == second, 0.0, second - first)


def kruskal(*groups: ArrayLike) -> float:
    """The Kruskal-Wallis p-value. Samples that are all one value do not differ, where SciPy gives NaN."""
    if len(groups) < 2 or len(np.unique(np.concatenate(groups))) < 2:
        return 1.0
    return float(stats.kruskal(*groups).pvalue)


def rank_sum(first: Floats, second: Floats) -> float:
    """Kruskal-Wallis on two samples. If ties may be what made it significant, it is no less than the exact p-value."""
    p, both = kruskal(first, second), np.concatenate(sorted([first, second], key=len))
    if p >= ALPHA or len(np.unique(both)) == len(both) or len(first) * len(second) > _EXACT_PRODUCT:
        return p
    ranks, fewer = (2 * stats.rankdata(both)).astype(int), min(len(first), len(second))
    chances, middle = _sums_of_draws(tuple(sorted(ranks)), fewer), fewer * (len(both) + 1)
    as_extreme = np.abs(np.arange(len(chances)) - middle) >= abs(ranks[:fewer].sum() - middle)
    return max(p, float(chances[as_extreme].sum()))


def signed_ranks(gains: Floats) -> Floats:
    """The rank of each difference's size, with its sign. Zeros are left out."""
    gains = gains[gains != 0]
    return np.asarray(np.sign(gains) * stats.rankdata(np.abs(gains)))


def wilcoxon(gains: Floats) -> float:
    """The two-sided p-value of the signed-rank test on paired differences."""
    ranks = signed_ranks(gains)
    if len(ranks) > _EXACT_PAIRS:
        return float(2 * stats.norm.sf(abs(ranks.sum()) / np.linalg.norm(ranks)))
    doubled = (2 * ranks).astype(int)
    lesser = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    return min(1.0, float(2 * _sums_of_subsets(tuple(sorted(np.abs(doubled))))[: lesser + 1].sum()))


def friedman(ranks: Floats) -> float:
    """The p-value for methods (columns) ranked on problems (rows). For two methods, it is the exact sign test."""
    methods = ranks.shape[1]
    if methods == 2:
        return wilcoxon(ranks[:, 0] - ranks[:, 1])
    centred = ranks - (methods + 1) / 2
    if not centred.any():
        return 1.0
    return float(stats.chi2.sf((methods - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum(), methods - 1))


@functools.cache
def critical_difference(problems: int, methods: int) -> float:
    """Nemenyi's: the least significant gap between two mean ranks (Demšar, JMLR 7, 2006)."""
    spread = math.sqrt(methods * (methods + 1) / (12 * problems))
    return float(stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) * spread)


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


def hodges_lehmann(first: Floats, second: Floats, paired: bool) -> tuple[float, float, float]:
    """By how much the first is typically lower, and the ends of the interval that the rank test does not reject."""
    first, second = first[:_INTERVAL_SEEDS], second[:_INTERVAL_SEEDS]
    if paired:
        halves = differences(first, second) / 2
        shifts = differences(-halves[:, None], halves)[np.triu_indices(len(halves))]  # the mean of every two
    else:
        shifts = differences(first[:, None], second).ravel()
    ends = np.concatenate([[-np.inf], np.sort(shifts), [np.inf]])
    rejected = _rejected(*sorted([len(first), len(second)]), paired)
    return float(quantile(shifts, 0.5)), float(ends[rejected]), float(ends[-1 - rejected])


@functools.cache
def _rejected(fewer: int, more: int, paired: bool) -> int:
    """How many of the test statistic's lowest values are significant, without ties."""
    if paired and more <= _EXACT_PAIRS:
        chances = _sums_of_subsets(tuple(range(1, more + 1)))
    elif not paired and fewer * more <= _EXACT_PRODUCT:
        chances = _sums_of_draws(tuple(range(fewer + more)), fewer)[math.comb(fewer, 2) :]
    else:
        count = more * (more + 1) / 2 if paired else fewer * more
        deviation = math.sqrt(count * (fewer + more + 1) / 12)
        return max(0, math.floor(stats.norm.ppf(ALPHA / 2, count / 2, deviation) + 0.5))
    return int((np.cumsum(chances) < ALPHA / 2).sum())


def _sums_of_subsets(ranks: tuple[int, ...]) -> Floats:
    """The chance of each sum, if a coin decides whether each rank counts."""
    ways = np.zeros(sum(ranks) + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] += ways[:-rank]
    return ways / 2.0 ** len(ranks)


def _sums_of_draws(ranks: tuple[int, ...], drawn: int) -> Floats:
    """The chance of each sum of so many of the ranks, which are in rising order."""
    width = sum(ranks[-drawn:]) + 1
    ways = np.zeros((drawn + 1, width))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, : width - rank]
    return np.asarray(ways[drawn] / ways[drawn].sum())

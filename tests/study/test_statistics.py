import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from deapx.study.significance import (
    a12,
    critical_difference,
    hodges_lehmann,
    holm,
    kruskal,
    quantile,
    rank_sum,
    wilcoxon,
)

INF, NAN = math.inf, math.nan
SAMPLES = st.lists(st.sampled_from([-INF, 0.0, 1.0, 2.0, 2.5, INF]), min_size=1, max_size=12).map(np.array)


def test_holm_by_hand():
    # Sorted: 0.005 × 4, 0.01 × 3, 0.03 × 2, and 0.04 × 1, which is raised to the one before it.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_kruskal_by_hand_with_ties_and_infinities():
    # Ranks 1, 2.5, 2.5 against 4, 5.5, 5.5: H = 12/42 × (36 + 225)/3 − 21, over a tie correction of 1 − 12/210.
    h = (12 / 42 * 87 - 21) / (1 - 12 / 210)
    assert kruskal([1, 2, 2], [3, INF, INF]) == pytest.approx(math.erfc(math.sqrt(h / 2)))
    assert kruskal([4, 4], [4, 4, 4]) == kruskal([INF], [INF]) == 1


@given(SAMPLES, SAMPLES)
def test_a12_counts_pairs(first, second):
    wins = [1 if a < b else 0.5 if a == b else 0 for a, b in itertools.product(first, second)]
    assert a12(first, second) == pytest.approx(np.mean(wins))


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=20), st.sampled_from([0.25, 0.5, 0.75]))
def test_quantiles_are_numpys(values, share):
    assert quantile(np.array(values), share) == pytest.approx(np.quantile(values, share), abs=1e-6)


def test_quantiles_next_to_infinity():
    assert [quantile(np.array([1, 2, 3, INF, INF]), share) for share in (0.25, 0.5, 0.75)] == [2, 3, INF]
    assert quantile(np.array([1, INF]), 0.5) == INF


@pytest.mark.parametrize("maximise", [False, True])
def test_tables_agree_with_scipy(made_up, maximise):
    rng = np.random.default_rng(0)
    scores = {name: rng.normal(mean, 1, 30).round(1) for name, mean in {"a": 0, "b": 0.2, "c": 2}.items()}
    study = made_up({"p": scores}, maximise=maximise)
    summary = study.summary().set_index("method")
    for name, values in scores.items():
        assert summary.loc[name, ["q1", "median", "q3"]].tolist() == pytest.approx(np.percentile(values, [25, 50, 75]))
    assert summary.kruskal_p.tolist() == pytest.approx([stats.kruskal(*scores.values()).pvalue] * 3, rel=1e-9, abs=0)
    for row in study.pairs().itertuples():
        test = stats.mannwhitneyu(scores[row.better], scores[row.worse], use_continuity=False)
        assert row.p == pytest.approx(test.pvalue, rel=1e-9, abs=0)
        assert row.a12 == pytest.approx(test.statistic / 900 if maximise else 1 - test.statistic / 900)
        assert row.significant == ("c" in (row.better, row.worse))
    assert study.ranks().method.tolist().index("c") == (0 if maximise else 2)


@pytest.mark.parametrize(("maximise", "worst"), [(False, INF), (True, -INF)])
def test_failures_and_nan_stay_in_as_the_worst(made_up, maximise, worst):
    study = made_up({"p": {"frail": [1, None, None, NAN, worst], "sound": [1, 1, 1, 1, 1]}}, maximise=maximise)
    frail = study.summary().iloc[0]
    assert (frail.runs, frail.failed, frail.nonfinite, frail["median"], frail["rank"]) == (5, 2, 2, worst, 2)
    assert study.pairs().iloc[0][["better", "a12"]].tolist() == ["sound", 0.9]
    assert "2 runs failed" in study.verdict()
    assert "2 runs ended with a score that is not finite" in study.verdict()


def test_mean_ranks_share_ties_and_use_only_problems_that_all_methods_have(made_up):
    study = made_up({"p": {"a": [1], "b": [1], "c": [2]}, "q": {"a": [3], "b": [1], "c": [2]}, "r": {"c": [0]}})
    assert study.ranks()[["method", "mean_rank", "problems"]].values.tolist() == [
        ["b", 1.25, 2],
        ["a", 2.25, 2],
        ["c", 2.5, 2],
    ]


def test_training_and_test_are_judged_apart(made_up):
    scores = {"p": {"overfit": [(0, 9)] * 10, "plain": [(1, 2)] * 10}}
    assert made_up(scores).pairs("test").better.tolist() == ["plain"]
    assert made_up(scores).pairs("train").better.tolist() == ["overfit"]
    assert made_up(scores, tested=False).pairs("test")[["on", "better"]].values.tolist() == [["train", "overfit"]]


@given(st.lists(st.sampled_from([-INF, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, INF]), max_size=9).map(np.array))
def test_wilcoxon_counts_the_ways_to_flip_signs(gains):
    moved = gains[gains != 0]
    ranks = stats.rankdata(np.abs(moved))
    sums = [abs(ranks @ np.array(signs)) for signs in itertools.product([-1, 1], repeat=len(ranks))]
    assert wilcoxon(gains) == pytest.approx(np.mean(np.array(sums) >= abs(ranks @ np.sign(moved))))


@pytest.mark.parametrize(("seeds", "method"), [(8, "exact"), (30, "exact"), (300, "approx")])
def test_wilcoxon_is_scipys(seeds, method):
    gains = np.random.default_rng(seeds).normal(0.3, 1, seeds)
    assert wilcoxon(gains) == pytest.approx(stats.wilcoxon(gains, method=method).pvalue, rel=1e-9, abs=0)


def test_ties_do_not_make_a_few_runs_significant():
    assert kruskal([0], [1] * 30) < 1e-7
    assert rank_sum(np.zeros(1), np.ones(30)) == pytest.approx(1 / 31)
    assert rank_sum(np.ones(30), np.array([0.0, 1.0])) == pytest.approx(2 / 32)
    assert rank_sum(np.zeros(4), np.ones(4)) == pytest.approx(2 / math.comb(8, 4))


@pytest.mark.parametrize("seeds", [9, 30, 250])
@pytest.mark.parametrize("paired", [False, True])
def test_an_interval_ends_where_scipys_test_begins_to_reject(seeds, paired):
    first, second = np.random.default_rng(0).normal([[0], [1]], 1, (2, seeds))
    size, low, high = hodges_lehmann(first, second, paired)

    def p(shift):
        test = stats.wilcoxon if paired else stats.mannwhitneyu
        exact = {"method": "exact"} if seeds < 50 else {"correction": True} if paired else {}
        return test(first + shift, second, **exact).pvalue

    assert p(low - 1e-9) < 0.01 < p(low + 1e-9)
    assert p(high + 1e-9) < 0.01 < p(high - 1e-9)
    assert p(size) > 0.95


@given(SAMPLES, SAMPLES, st.booleans())
def test_a_difference_lies_in_its_interval_whatever_is_infinite(first, second, paired):
    shared = min(len(first), len(second)) if paired else None
    size, low, high = hodges_lehmann(first[:shared], second[:shared], paired)
    assert low <= size <= high


SPLITS = np.random.default_rng(0).normal(10, 1, 30)
GAINS = np.linspace(-0.01, 0.2, 30)


@pytest.mark.parametrize("maximise", [False, True])
def test_seeds_that_share_a_split_are_compared_seed_by_seed(made_up, maximise):
    scores = {"p": {"b": SPLITS, "a": SPLITS + (GAINS if maximise else -GAINS)}}
    pair = made_up(scores, paired=True, maximise=maximise).pairs().iloc[0]
    assert (pair.better, pair.significant, pair["test"]) == ("a", True, "Wilcoxon signed-rank")
    assert (pair.p, pair.difference) == pytest.approx((stats.wilcoxon(GAINS).pvalue, 0.095), rel=1e-6, abs=0)
    assert not made_up(scores, maximise=maximise).pairs().significant.item()


@pytest.mark.parametrize(("marked", "paired"), [(None, True), (".", False), ("experiment-1", False)])
def test_format_1_is_paired_if_its_baselines_vary_unless_it_reproduces_a_paper(made_up, tmp_path, marked, paired):
    def split(method, record):
        record["baselines"] = {"constant": {"train": record["seed"], "test": 1}}

    if marked:
        (tmp_path / "reproduction.json").write_text("{}")
    study = made_up({"p": {"a": SPLITS - GAINS, "b": SPLITS}}, edit=split, folder=tmp_path / (marked or "."))
    expected = stats.wilcoxon(GAINS) if paired else stats.kruskal(SPLITS - GAINS, SPLITS)
    assert study.select(["p"]).pairs().p.item() == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("start", "paired"), [(5, True), (18, False)])
def test_only_shared_seeds_are_paired_and_only_if_most_are_shared(made_up, start, paired):
    first, second = SPLITS[:20], (SPLITS - GAINS)[start:]
    pair = made_up({"p": {"a": first, "b": dict(enumerate(second, start))}}, paired=True).pairs().iloc[0]
    assert pair.p == pytest.approx((stats.wilcoxon(GAINS[start:20]) if paired else stats.kruskal(first, second)).pvalue)


def test_a_failed_run_loses_its_pair_and_two_are_level(made_up):
    study = made_up({"p": {"frail": [None] * 12, "sound": [None, INF, *range(10)]}}, paired=True)
    assert study.pairs()[["better", "p", "difference"]].values.tolist() == [["sound", 2 / 2**10, INF]]


def test_friedman_is_scipys_and_the_critical_difference_demsars(made_up):
    medians = np.random.default_rng(0).normal([0, 0.5, 3], 1, (12, 3)).round()
    scores = {
        f"p{index}": {name: [value] for name, value in zip("abc", row, strict=True)}
        for index, row in enumerate(medians)
    }
    study = made_up(scores)
    assert study.friedman().p == pytest.approx(stats.friedmanchisquare(*medians.T).pvalue)
    assert study.friedman().behind("a") == ["c"]
    assert critical_difference(12, 3) == pytest.approx(4.120 / 2**0.5 * (3 * 4 / 6 / 12) ** 0.5, rel=1e-3)
    assert study.select(methods=["a", "c"]).friedman().p == 2 / 2**12
    assert study.select(["p0"]).friedman() is None


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("methods", "seeds"), [(2, 10), (3, 20)])
def test_equal_methods_are_seldom_called_different(made_up, paired, methods, seeds):
    rng = np.random.default_rng(0)
    draws = rng.lognormal(size=(200, methods, seeds)).round(1) + paired * rng.integers(9, size=(200, 1, seeds))
    scores = {f"p{index}": dict(zip("abc", runs, strict=False)) for index, runs in enumerate(draws)}
    tests = made_up(scores, paired=paired).pairs()
    assert tests[tests.significant].problem.nunique() <= 5  # of 200; at a level of 5% it would be about 10
    assert 0.03 < (tests.p < 0.1).mean() < 0.15

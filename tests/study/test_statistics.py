import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from deapx.study.statistics import a12, holm, kruskal, quantile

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

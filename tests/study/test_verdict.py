import numpy as np
import pytest

LOW, HIGH = list(range(10)), list(range(20, 30))


@pytest.mark.parametrize(
    ("scores", "headline"),
    [
        ({"p": {"a": LOW, "b": HIGH}}, "a ranks best. It significantly beats b."),
        ({"p": {"a": LOW, "b": LOW}}, "No method is significantly better than another on p."),
        ({"p": {"a": LOW[:3], "b": HIGH[:3]}}, "There are too few seeds"),
        (
            {"p": {"a": LOW, "b": HIGH}, "q": {"a": HIGH, "b": LOW}},
            "No method wins everywhere. a ranks best, level with b",
        ),
        ({"p": {"a": LOW}}, "There is only one method"),
        ({"p": {"a": [None], "b": [None]}}, "Every run failed."),
    ],
)
def test_the_verdict_claims_no_more_than_the_tests_show(made_up, scores, headline):
    assert made_up(scores).verdict().startswith(headline)


def test_the_verdict_says_when_methods_only_learnt_a_constant(made_up):
    study = made_up({"p": {"a": [5 - 1e-13] * 3, "b": [5] * 3}}, baselines={"constant": 5})
    assert "No method's median beats a constant (5)" in study.verdict()


@pytest.mark.parametrize(("methods", "paired", "needed"), [(2, False, 5), (5, False, 8), (2, True, 8), (5, True, 11)])
def test_too_few_seeds_is_said_exactly_when_nothing_could_be_significant(made_up, methods, paired, needed):
    def verdict(seeds):
        scores = {f"m{index}": 100 * index + np.arange(seeds) for index in range(methods)}
        return made_up({"p": scores}, paired=paired).verdict()

    assert verdict(needed - 1).startswith(
        f"There are too few seeds to tell the methods apart at p = 0.01: that takes {needed}."
    )
    assert verdict(needed).startswith("m0 ranks best. It significantly beats m1")


def test_a_difference_has_its_size_and_no_difference_says_what_could_be_missed(made_up):
    gains = np.array([-4, 4, -3, 3, -2, 2, -1, 1])
    assert (
        "A difference of up to 4 could have been missed."
        in made_up({"p": {"a": [9] * 8, "b": 9 + gains}}, paired=True).verdict()
    )
    assert "worse: b by 5 [1, 9]." in made_up({"p": {"a": [9] * 8, "b": 14 + gains}}, paired=True).verdict()


@pytest.mark.parametrize("paired", [False, True])
def test_copies_of_one_run_are_no_evidence(made_up, paired):
    def copy(method, record):
        if record["seed"] >= 2:
            record["formula"] = "x"

    scores = {"p": {"a": [1] * 30, "b": [2] * 30}}
    assert made_up(scores, paired=paired).pairs().significant.item()  # other formulas, so other runs
    study = made_up(scores, paired=paired, edit=copy)
    assert study.pairs().p.item() > 0.01
    assert study.verdict().startswith("There are too few seeds")
    assert "the very same run as another: 27 of a and 27 of b" in study.verdict()


def test_one_narrow_win_among_many_problems_makes_no_headline(made_up):
    level = {f"p{index}": {"a": LOW, "b": LOW} for index in range(19)}
    study = made_up({**level, "lucky": {"a": LOW[:6], "b": HIGH[:6]}})
    assert study.pairs().significant.sum() == 1
    assert study.verdict().startswith("No method is clearly better than another. Some differ on 1 problem of 20")
    clear = made_up({**level, "clear": {"a": LOW, "b": HIGH}}).verdict()
    assert clear.startswith("a ranks best. It significantly beats b on 1 of the 20 problems")
    assert "Across the 20 problems the mean ranks do not differ significantly" in clear


def test_the_best_median_may_lose_seed_by_seed(made_up):
    splits = np.arange(31.0)
    study = made_up({"p": {"a": splits, "b": splits - 0.5 + 0.6 * (splits == 15)}}, paired=True)
    assert study.verdict().startswith("a ranks best by its median, but is significantly worse than b.")
    assert "Yet b significantly beats a, by 0.5 [0.5, 0.5]." in study.verdict()


def test_a_narrow_win_that_recurs_does_make_the_headline(made_up):
    study = made_up({name: {"a": LOW[:8], "b": HIGH[:8]} for name in "pqr"}, paired=True)
    assert study.verdict().startswith("a ranks best. It significantly beats b on 3 of the 3 problems")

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

from deapx.study.plan import combinations


def test_flags_combine_into_methods_named_by_what_differs():
    assert list(combinations(algorithm=["lahc"], controller=["rand", "pop"])) == ["rand", "pop"]
    assert list(combinations(algorithm=["lahc"], controller=["ucb"])) == ["ucb"]
    assert list(combinations(algorithm=["lahc", "schc"], encoding=["ge", "tree"])) == [
        "lahc ge",
        "lahc tree",
        "schc ge",
        "schc tree",
    ]

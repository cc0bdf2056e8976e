import pytest

from deapx.core.errors import OptionError
from deapx.study.sweeps import expand, find_sweeps

MINE = """
from collections.abc import Sequence

class Mine:
    def __init__(self, weights: Sequence[float] | None = None, steps=(1, 2), sizes: "list[int]" = None, rate=1): ...
"""


def test_a_list_is_a_method_for_each_value():
    spec = "lahc:block=5,history=[10, 100,1000]"
    specs = [f"lahc:block=5,history={history}" for history in (10, 100, 1000)]
    assert expand({spec: {"algorithm": spec}}) == {each: {"algorithm": each} for each in specs}


def test_several_swept_options_give_their_product_and_other_methods_stay():
    swept = {"algorithm": "lahc:history=[1,2]", "encoding": "ge:grammar=['a, b.bnf', c.bnf]", "evaluations": 9}
    methods = expand({"first": {"controller": object}, "L": swept, "F": {"controller": "fixed:mate=[1,2],mutate=1"}})
    assert list(methods) == [
        "first",
        *(f"L history={history} grammar={name}" for history in (1, 2) for name in ("'a, b.bnf'", "c.bnf")),
        "F mate=1",
        "F mate=2",
    ]
    last = {"algorithm": "lahc:history=2", "encoding": "ge:grammar=c.bnf", "evaluations": 9}
    assert methods["L history=2 grammar=c.bnf"] == last


def test_an_option_that_takes_a_list_is_no_sweep(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    spec = f"{tmp_path / 'mine.py'}:Mine:weights=[1,2],steps=[3,4],sizes=[],rate="
    assert expand({"m": {"controller": f"{spec}[5,6]"}}) == {
        f"m rate={rate}": {"controller": f"{spec}{rate}"} for rate in (5, 6)
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("history=[]", "no values"),
        ("history=[1,1]", "Two methods"),
        (",".join(f"{name}={list(range(1000))}" for name in "abcd"), "makes it 1,000,000,000,000"),
    ],
    ids=["empty", "repeated", "huge"],
)
def test_bad_sweeps_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        expand({"m": {"algorithm": f"lahc:{options}"}})


def test_sweeps_are_found_among_methods_that_differ_in_one_option():
    shown = {
        f"{name}{history}": {"algorithm": f"{name}:history={history}", "evaluations": "9"}
        for name in ("lahc", "schc")
        for history in (1, 2)
    }
    shown["longer"] = {"algorithm": "lahc:history=3", "evaluations": "99"}
    shown["object"] = {"algorithm": "Mine({1: 2})"}
    curves = {name: {"1": f"{name}1", "2": f"{name}2"} for name in ("lahc", "schc")}
    assert find_sweeps(shown) == {"algorithm history": curves}

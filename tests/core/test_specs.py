import pytest

import deapx
from deapx.core.specs import parse_spec


@pytest.mark.parametrize(
    ("spec", "name", "options"),
    [
        ("lahc-s", "lahc-s", {}),
        (" lahc : history = 100 , ", "lahc", {"history": 100}),
        (
            "a:x=0.5,y=1e3,z=False,w=none,v=sensible",
            "a",
            {"x": 0.5, "y": 1000.0, "z": False, "w": None, "v": "sensible"},
        ),
        (r"ge:grammar=C:\my files\a.bnf", "ge", {"grammar": r"C:\my files\a.bnf"}),
        (
            "table:path=a.csv,target='a, b',primitives=[add, sin]",
            "table",
            {"path": "a.csv", "target": "a, b", "primitives": ["add", "sin"]},
        ),
        ("a:x=['b, c' , it's,, 2],y=[]", "a", {"x": ["b, c", "it's", 2], "y": []}),
        ("table:path=a.csv", "table", {"path": "a.csv"}),
        (r"C:\code\mine.py:Greedy:rate=2", r"C:\code\mine.py:Greedy", {"rate": 2}),
        (r"C:\data\A.CSV:target='7'", r"C:\data\A.CSV", {"target": "7"}),
    ],
)
def test_specs(spec, name, options):
    assert parse_spec(spec) == (name, options)


@pytest.mark.parametrize("spec", ["", ":a=1", "lahc:100", "lahc:a=", "lahc:a=1,a=2", "lahc:a='x", "a" * 200_000])
def test_malformed_specs_are_refused(spec):
    with pytest.raises(deapx.OptionError):
        parse_spec(spec)

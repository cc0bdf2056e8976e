import contextlib
import importlib.metadata
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import deapx
import deapx_plugins
from deapx.core.names import KINDS

VALUES = ["0", "1", "-1", "0.5", "1e999", "nan", "true", "none", "x", "''", "[]", "[1,a]", "9" * 30]


@st.composite
def specs(draw):
    registry = deapx.default_registry()
    kind = draw(st.sampled_from(KINDS[1:]))
    name = draw(st.sampled_from(registry.names(kind)))
    keys = st.sampled_from([*getattr(registry.factory(kind, name), "__dataclass_fields__", ()), "mutate"])
    options = draw(st.dictionaries(keys, st.sampled_from(VALUES), max_size=2))
    return kind, f"{name}:{','.join(f'{key}={value}' for key, value in options.items())}"


@given(st.one_of(specs(), st.tuples(st.sampled_from(KINDS), st.text(":=,'\"[] .py1a\n\0"))))
@example(("controller", "davis:floor=[]"))
@example(("controller", "a" * 5000 + ".py:Mine"))
@example(("encoding", "~nobody here.py:Mine"))
@example(("encoding", "ge:grammar=a\0"))
@example(("problem", "table:path=-inf"))
@example(("problem", "table:path=a.csv,separator=12"))
def test_any_spec_runs_or_gets_our_own_error(selection):
    kind, spec = selection
    with contextlib.suppress(deapx.DeapxError):
        assert (
            deapx.run(**{"problem": "quartic", "algorithm": "lahc:block=4", kind: spec}, evaluations=12).evaluations
            == 12
        )


def test_a_spec_gives_the_typed_class():
    assert deapx.default_registry().create("algorithm", "lahc:history=7") == deapx_plugins.LAHC(history=7)


def test_a_class_in_a_file_is_read_again_once_it_is_edited(tmp_path):
    path, registry = tmp_path / "mine.py", deapx.default_registry()
    for value in (1, 2):
        path.write_text(
            f"from dataclasses import dataclass\n@dataclass\nclass Mine:\n    a: int = {value}\n    b: int = 0\n"
        )
        assert vars(registry.create("controller", f"{path}:Mine:b=5")) == {"a": value, "b": 5}
    with pytest.raises(deapx.OptionError, match="Did you mean 'Mine'"):
        registry.create("controller", f"{path}:Mien")
    with pytest.raises(deapx.OptionError, match="Name the class too"):
        registry.create("controller", str(path))


@pytest.mark.parametrize("ending", ["1 / 0", "registry.add_controller('pop', dict)", "raise SystemExit"])
def test_a_broken_plugin_is_named_and_left_out_whole(ending, tmp_path, monkeypatch):
    body = f"def deapx_register(registry):\n    registry.add_controller('half', dict)\n    {ending}"
    source = f"import deapx\n@deapx.hookimpl\n{body}"
    (tmp_path / "faulty.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "faulty", raising=False)
    registry = deapx.Registry()
    registry.load(importlib.metadata.EntryPoint("own", "deapx_plugins", "deapx"))
    with pytest.warns(UserWarning, match="faulty.*is broken"):
        registry.load(importlib.metadata.EntryPoint("theirs", "faulty", "deapx"))
    assert registry.factory("controller", "pop") is deapx_plugins.Pop
    with pytest.raises(deapx.OptionError, match=r"Unknown controller 'half'.*theirs \(faulty\) is broken"):
        registry.factory("controller", "half")


def test_nothing_heavy_is_loaded_until_it_is_needed():
    script = """
import sys, deapx
def heavy():
    return {"numba", "pandas", "scipy", "sklearn", "matplotlib", "sympy", "pooch", "rich"} & set(sys.modules)
assert not heavy() and "numpy" not in sys.modules
import deapx.cli
deapx.default_registry(), deapx.run, deapx.eaSimple
print(heavy())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

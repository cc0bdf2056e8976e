import functools
import itertools
import json
import math
import operator
import os
import random
import subprocess
import sys
import textwrap
import types
from collections import defaultdict, deque
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deapx
from deapx import Regression
from deapx.core.errors import OptionError
from deapx.persistence.changes import differences
from deapx.persistence.identity import describe, digest

SCRIPT = """
import functools, operator, random
import numpy as np
from deap import base, creator, gp, tools

POINTS = [x / 10 for x in range(-10, 10)]
SCALE = 2
NOISE = np.random.default_rng()
calls, log, counts, cache = 0, [], [0], {}

def helper(x):
    return SCALE * x if x not in {"a", "b", "c"} else 0

def target(x):
    return helper(x) + 1

class Simulator:
    made = 0
    greed = 0.25
    def __init__(self, steps):
        self.steps, self.table, self.moves, self.path = steps, np.arange(3), 0, []
        Simulator.made += 1
    def move(self):
        self.moves += 1
        self.path.append(self.greed)
        self.last = NOISE.random()

simulator = Simulator(600)

def evaluate(individual, power=2):
    "Squared error."
    global calls
    calls += 1
    counts[0] += 1
    log.append(calls)
    cache[str(individual)] = calls
    simulator.move()
    Simulator(1)
    function = gp.compile(individual, pset)
    return (sum((function(x) - target(x)) ** power for x in POINTS),)

pset = gp.PrimitiveSet("main", 1)
pset.addPrimitive(operator.add, 2)
pset.addPrimitive(lambda x: -x, 1, name="neg")
pset.addEphemeralConstant("constant", functools.partial(random.uniform, -1, 1))
creator.create("Fit", base.Fitness, weights=(-1.0,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Fit)
toolbox = base.Toolbox()
toolbox.register("expr", gp.genFull, pset=pset, min_=1, max_=2)
toolbox.register("individual", tools.initIterate, creator.Tree, toolbox.expr)
toolbox.register("evaluate", evaluate)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("mate", gp.cxOnePoint)
toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 17))
toolbox.decorate("evaluate", tools.DeltaPenalty(lambda tree: len(tree) < 50, 7.0))
"""

pytestmark = pytest.mark.filterwarnings("ignore:A class named")


@pytest.fixture
def load(tmp_path):
    import runpy

    def load(text):
        (path := tmp_path / "script.py").write_text(textwrap.dedent(text))
        return runpy.run_path(str(path), run_name="script")

    return load


def test_a_toolbox_is_described_alike_in_other_processes(tmp_path, load):
    ending = "import json; from deapx.persistence.identity import describe; print(json.dumps(describe(toolbox)))"
    (tmp_path / "main.py").write_text(SCRIPT + ending)
    for hash_seed in "12":
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment)
        assert json.loads(printed) == describe(load(SCRIPT)["toolbox"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range(-10, 10)", "range(-10, 11)"),
        ("SCALE = 2", "SCALE = 3"),
        ("SCALE * x", "SCALE + x"),
        ("helper(x) + 1", "helper(x) + 2"),
        ("power=2", "power=4"),
        ("Simulator(600)", "Simulator(400)"),
        ("np.arange(3)", "np.arange(4)"),
        ("greed = 0.25", "greed = 0.5"),
        ("operator.add", "operator.mul"),
        ("operator.add", "np.add"),
        ("lambda x: -x", "lambda x: +x"),
        ("uniform, -1, 1", "uniform, -1, 2"),
        ("random.uniform", "random.gauss"),
        ("(-1.0,)", "(1.0,)"),
        ("tournsize=3", "tournsize=4"),
        ("gp.cxOnePoint", "tools.cxOnePoint"),
        ('"height"), 17', '"height"), 18'),
        ('"height"', '"root"'),
        ("< 50", "< 60"),
        ("7.0", "8.0"),
        ("calls, log, counts, cache = 0,", "calls, log, counts, cache = 1,"),
        ("default_rng()", "default_rng(1)"),
        ("self.moves += 1", "self.moves += 1.0"),
    ],
)
def test_every_change_of_setting_data_or_code_shows(load, old, new):
    assert old in SCRIPT
    before = describe(load(SCRIPT)["toolbox"])
    assert differences(before, describe(load(SCRIPT.replace(old, new))["toolbox"]))


def test_layout_comments_and_docstrings_do_not_show(load):
    before = describe(load(SCRIPT)["toolbox"])
    edited = "\n\n# moved down\n" + SCRIPT.replace("Squared error.", "Better.").replace(
        "(x) + 1", "(\n x\n) + 1  # why"
    )
    edited = edited.replace("def helper(x):", "def helper(x):\n    'New.'").replace(
        "    made = 0", "    'New.'\n    made = 0"
    )
    assert describe(load(edited)["toolbox"]) == before


def test_a_created_class_counts_where_only_code_refers_to_it(load):
    script = (
        "from deap import base, creator\ncreator.create('Own', base.Fitness, weights=(%s,))\nf = lambda: creator.Own()"
    )
    assert describe(load(script % 1)["f"]) != describe(load(script % -1)["f"])


@pytest.mark.parametrize("make", [random.Random, np.random.default_rng, np.random.RandomState])
def test_a_generator_counts_by_its_seed_if_it_was_given_one(make):
    assert describe(make()) == describe(make()) != describe(make(1)) == describe(make(1)) != describe(make(2))


def test_functions_of_a_users_other_module_count(tmp_path, load, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    found = []
    for value in (1, 1, 22):
        (tmp_path / "own_helpers.py").write_text(f"def bonus():\n    return {value}\n")
        found.append(describe(load("import own_helpers\ndef f():\n    return own_helpers.bonus()")["f"]))
        del sys.modules["own_helpers"]
    assert found[0] == found[1] != found[2]


@dataclass
class Options:
    history: int = 100
    costs: list = field(default_factory=list, init=False)


def test_a_change_is_told_in_words():
    assert differences(describe({"a": Options()}), describe({"a": Options(5)})) == ["a.history was 100 and is now 5"]


def test_options_that_a_subclass_adds_count():
    class Longer(Options):
        def __init__(self, factor):
            super().__init__()
            self.factor = factor

    class Penalised(Regression):
        def __init__(self, penalty):
            super().__init__(np.eye(3), np.arange(3))
            self.penalty = penalty

    for kind in (Longer, Penalised):
        assert describe(kind(1)) == describe(kind(1)) != describe(kind(2))


def test_our_own_classes_count_by_name_alone():
    moved = [type("LAHC", (), {"__module__": f"deapx_plugins.{name}", "step": lambda self: 1}) for name in "ab"]
    assert describe(moved[0]) == describe(moved[1]) == {"(name)": "LAHC"}


def test_an_object_may_speak_for_itself():
    class Problem:
        def __init__(self, rows, scratch):
            self.rows, self.scratch = rows, scratch

        def fingerprint(self):
            return {"rows": self.rows}

    assert describe(Problem(np.ones(3), 1)) == describe(Problem(np.ones(3), 2))
    changed = differences(describe(Problem(np.ones(3), 1)), describe(Problem(np.zeros(3), 1)))
    assert changed == ["the data of rows has changed"]


def test_arrays_count_by_content_and_not_by_layout():
    cells = np.arange(6.0).reshape(2, 3)
    assert describe(cells) == describe(np.asfortranarray(cells))
    assert describe(cells) != describe(cells.reshape(3, 2))


def test_wrapped_functions_count_by_what_they_wrap():
    for wrap in (functools.cache, np.vectorize, functools.partial):
        assert describe(wrap(lambda x: x + 1)) == describe(wrap(lambda x: x + 1)) != describe(wrap(lambda x: x + 2))


def test_cycles_end_and_bottomless_nesting_is_refused():
    loop = [operator.add, random.Random()]
    loop.append(loop)
    assert describe(loop)[2] == {"(same as)": 0}
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(OptionError, match="fingerprint"):
        describe(deep)


def test_two_names_on_one_list_are_not_two_lists():
    shared = [1]
    assert describe([shared, shared]) != describe([[1], [1]])


class Holder:
    def __init__(self, given):
        self.kept_under_another_name = [given]

    def add(self, more):
        self.kept_under_another_name.append(more)


class Slotted:
    __slots__ = ("held",)

    def __init__(self, held):
        self.held = held


def with_attribute(value):
    def function():
        pass

    function.held = value
    return function


def with_global(value):
    return types.FunctionType((lambda: SCRIPT).__code__, {"SCRIPT": value, "__name__": "__main__"})


def in_array(value):
    cells = np.empty(2, object)
    cells[1] = value
    return cells


HIDING_PLACES = [
    Holder,
    Slotted,
    in_array,
    with_attribute,
    with_global,
    lambda value: [0] * 70 + [value],
    lambda value: (value,),
    lambda value: {"(name)": value},
    lambda value: {1: value},
    lambda value: deque([value], 3),
    lambda value: defaultdict(list, a=value),
    lambda value: types.SimpleNamespace(a=value),
    lambda value: lambda: value,
    lambda value: lambda default=value: default,
    lambda value: functools.cache(lambda: value),
    lambda value: functools.partial(max, value),
    lambda value: Holder(value).add,
    lambda value: type("Made", (), {"held": value})(),
    lambda value: itertools.repeat(value),
    lambda value: (each for each in [value]),
    lambda value: pd.Series([0, [value]]),
]
VALUES = [
    *(0, 1, 1.0, True, None, "1", b"1", -0.0, 0.0, 1 + 2**-52, math.nan, math.inf, 1j, 2**70, (), [], {1}, range(2)),
    *(
        {"a": 1, "b": 2},
        {"b": 2, "a": 1},
        Fraction(1, 3),
        Path("a"),
        Path("b"),
        np.float32(1),
        np.ones(2),
        np.ones(2, int),
    ),
    *(
        np.polynomial.Polynomial([1]),
        np.polynomial.Polynomial([2]),
        random.Random(1),
        random.Random(2),
        np.sin,
        math.sin,
    ),
]
TWO_VALUES = st.lists(st.sampled_from(range(len(VALUES))), min_size=2, max_size=2, unique=True)


def hidden(value, places):
    return functools.reduce(lambda inner, place: place(inner), places, VALUES[value])


@settings(max_examples=300)
@given(TWO_VALUES, st.lists(st.sampled_from(HIDING_PLACES), max_size=4))
def test_any_one_value_anywhere_tells_two_set_ups_apart(values, places):
    first, again, second = (describe(hidden(value, places)) for value in (values[0], *values))
    assert digest(first) == digest(again) != digest(second)
    assert differences(*json.loads(json.dumps([first, second], allow_nan=False)))


class Carrier:
    def __init__(self, held):
        self.held = held

    @deapx.hookimpl
    def deapx_run_end(self):
        pass


@settings(max_examples=20)
@given(TWO_VALUES, st.lists(st.sampled_from(HIDING_PLACES[:-2]), max_size=3))
def test_such_set_ups_never_share_runs_in_a_study_a_folder_or_a_checkpoint(tmp_path_factory, values, places):
    first, second = (Carrier(hidden(value, places)) for value in values)
    small, folder = {"algorithm": "generational:population=4", "generations": 0}, tmp_path_factory.mktemp("study")
    study = deapx.compare("quartic", {"a": first, "b": second}, seeds=1, jobs=1, out=folder, **small)
    assert study.failures.empty and len({record["key"] for record in study.records}) == 2
    with pytest.raises(deapx.StorageError, match="other settings"):
        deapx.compare("quartic", {"a": second}, seeds=1, jobs=1, out=folder, **small)
    deapx.run("quartic", controller=first, checkpoint=folder / "run", **small)
    with pytest.raises(deapx.StorageError, match="other settings"):
        deapx.run("quartic", controller=second, checkpoint=folder / "run", **small)

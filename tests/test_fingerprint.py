import functools
import json
import operator
import os
import random
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx import Regression
from deapx.core.errors import OptionError
from deapx.fingerprint import describe, differences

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
    ending = "import json; from deapx.fingerprint import describe; print(json.dumps(describe(toolbox)))"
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
    assert describe(load(edited)["toolbox"]) == before


def test_counters_logs_caches_and_generators_do_not_show(load):
    toolbox = load(SCRIPT)["toolbox"]
    before = describe(toolbox)
    for _ in range(3):
        toolbox.evaluate(toolbox.individual())
    assert describe(toolbox) == before


def test_closures_count_by_their_constants_and_not_their_counters():
    def make(limit):
        calls, seen = 0, []

        def evaluate(x):
            nonlocal calls
            calls += 1
            seen.append(x)
            return min(x, limit)

        return evaluate

    used = make(1)
    used(5)
    assert describe(used) == describe(make(1))
    assert differences(describe(used), describe(make(2))) == ["limit was 1 and is now 2"]


def test_functions_of_a_users_other_module_count(tmp_path, load, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    found = []
    for value in (1, 1, 22):
        (tmp_path / "own_helpers.py").write_text(f"def bonus():\n    return {value}\n")
        found.append(describe(load("import own_helpers\ndef f():\n    return own_helpers.bonus()")["f"]))
        del sys.modules["own_helpers"]
    assert found[0] == found[1] != found[2]


class Stateful:
    def __init__(self, rate, *, floor=0):
        self._rate, self.floor, self.wins = rate, floor, {}

    def win(self, name):
        self.wins[name] = 3


@dataclass
class Options:
    history: int = 100
    costs: list = field(default_factory=list, init=False)


def test_state_is_left_out_on_request():
    used = Stateful(0.5)
    used.win("mate")
    assert describe(used) != describe(Stateful(0.5))
    assert describe(used, state=False) == describe(Stateful(0.5), state=False)
    assert describe(used, state=False) != describe(Stateful(0.6), state=False)
    assert describe(used, state=False) != describe(Stateful(0.5, floor=1), state=False)


def test_dataclasses_count_by_their_options():
    used = Options()
    used.costs.append(1.0)
    assert describe(used) == describe(Options())
    assert differences(describe({"a": used}), describe({"a": Options(5)})) == ["a.history was 100 and is now 5"]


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
    assert describe(moved[0]()) == describe(moved[1]()) == {"(name)": "LAHC"}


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
    assert describe(loop)[2] == "(itself)"
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(OptionError, match="fingerprint"):
        describe(deep)


DATA = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text("ab"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xy"), inner, max_size=3),
    max_leaves=6,
)


@given(DATA, DATA)
def test_plain_data_differs_exactly_when_it_is_unequal(a, b):
    first, second = (json.loads(json.dumps(describe(side), allow_nan=False)) for side in (a, b))
    assert bool(differences(first, second)) == (a != b)

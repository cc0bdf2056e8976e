import errno
import functools
import json
import operator
import os
import random
import shutil
import threading
from collections import Counter
from concurrent.futures import Executor
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from deap import base, creator, gp, tools
from pandas.testing import assert_frame_equal

import deapx
from deapx.core.errors import OptionError, StorageError
from deapx.study import RunsFailed, Study, compare, trial, workers
from deapx_plugins import Pop

from toys import numbers

SMALL = {"algorithm": "generational:population=20", "evaluations": 100, "jobs": 1}
METHODS = {"fixed": {"controller": "fixed"}, "rand": {"controller": "rand"}}
SAMPLE = Path(__file__).parents[1] / "samples" / "study"


@pytest.fixture
def performed(monkeypatch):
    """The seeds of the runs that are really done, replays aside."""
    seeds = []

    def perform(package, seed, *replay):
        seeds.extend([] if replay else [seed])
        return trial.perform(package, seed, *replay)

    monkeypatch.setattr(workers, "perform", perform)
    return seeds


class Greedy:
    wins: ClassVar = Counter()  # shared by all instances, as people write it by mistake

    def __init__(self, bonus=1):
        self.bonus = bonus
        self.generations = 0

    @deapx.hookimpl
    def deapx_after_generation(self, run):
        self.generations += 1
        self.wins.update(birth.operator for birth in run.births if birth.improved)
        assert self.generations == run.generation + 1
        assert sum(self.wins.values()) <= run.evaluations
        run.probabilities = {name: self.bonus + self.wins[name] for name in run.operators}


def one_max(seed):
    creator.create("StudyFitness", base.Fitness, weights=(1.0,))
    creator.create("StudyBits", list, fitness=creator.StudyFitness)
    weights = np.random.rand(20) + seed
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initRepeat, creator.StudyBits, functools.partial(random.randint, 0, 1), 20)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda bits: (float(weights @ bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


@pytest.fixture
def tutorial():
    """A toolbox as DEAP's tutorial has it, with all that plain pickle refuses or gets wrong."""
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(lambda a, b: a * b, 2, name="mul")
    pset.addEphemeralConstant("study_uniform", functools.partial(random.uniform, -1, 1))
    with pytest.warns(RuntimeWarning):
        pset.addEphemeralConstant("study_lambda", lambda: random.randint(-1, 1))
    creator.create("StudyMin", base.Fitness, weights=(-1.0,))
    creator.create("StudyTree", gp.PrimitiveTree, fitness=creator.StudyMin)
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=2)
    toolbox.register("individual", lambda: creator.StudyTree(toolbox.expr()))
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lambda tree: (sum(abs(gp.compile(tree, pset)(x) - x**3 - 0.3) for x in (-1, 0.5, 2)),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr, pset=pset)
    toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 6))
    yield toolbox
    del creator.StudyMin, creator.StudyTree


@pytest.mark.parametrize("method", [{"controller": "pop"}, {"algorithm": "lahc:history=5", "encoding": "ge"}])
def test_each_row_is_what_run_gives(method):
    settings = {"algorithm": "generational:population=20", "evaluations": 1210, **method}
    study = compare("keijzer6", {"m": settings}, seeds=[3, 7], jobs=1)
    assert study.runs.seed.tolist() == [3, 7]
    for row, record in zip(study.runs.itertuples(), study.records, strict=True):
        result = deapx.run("keijzer6", seed=row.seed, **settings)
        assert (row.train, row.test, row.size, row.formula) == (result.train, result.test, result.size, result.formula)
        assert study.baselines("keijzer6")["linear"] == result.baselines["linear"]["test"]
        curves = record["curves"]
        assert curves["evaluations"] == result.logbook.select("evaluations")
        assert curves["train"][0] == pytest.approx(result.logbook[0]["best"])  # later models may be pruned
        shorter = deapx.run("keijzer6", seed=row.seed, **{**settings, "evaluations": curves["evaluations"][1]})
        assert (curves["test"][1], curves["test"][-1]) == (shorter.test, result.test)
        assert (curves["train"][1], curves["train"][-1]) == (shorter.train, result.train)


def test_warming_up_for_a_time_limit_changes_no_result():
    timed, untimed = (compare("quartic", METHODS, seeds=2, seconds=limit, **SMALL) for limit in (1e6, None))
    assert_frame_equal(numbers(timed), numbers(untimed))


def test_a_long_run_keeps_about_a_hundred_points():
    study = compare("quartic", {"m": {"algorithm": "generational:population=6"}}, seeds=1, generations=333, jobs=1)
    curves = study.records[0]["curves"]
    assert 50 < len(curves["train"]) == len(curves["probabilities"]["mate"]) <= 102
    assert curves["evaluations"][-1] == study.runs.evaluations[0]


def test_a_users_toolbox_runs_as_it_does_alone(tutorial):
    kind = creator.StudyTree
    study = compare(tutorial, METHODS, seeds=2, **SMALL)
    assert creator.StudyTree is kind
    for row in study.runs.itertuples():
        result = deapx.run(tutorial, SMALL["algorithm"], controller=row.method, evaluations=100, seed=row.seed)
        assert (row.train, row.formula) == (result.train, result.formula)


@pytest.mark.filterwarnings("ignore:A class named")
def test_each_run_has_its_own_plugins_and_the_callers_are_untouched():
    mine, state = Greedy(), random.getstate()
    study = compare(["quartic", one_max], {"mine": {"controller": mine}}, seeds=8, **SMALL)
    alone = compare(["quartic", one_max], {"mine": {"controller": mine}}, seeds=[7], **SMALL)
    assert_frame_equal(numbers(study).query("seed == 7").reset_index(drop=True), numbers(alone))
    assert (mine.generations, Greedy.wins, random.getstate()) == (0, {}, state)
    assert study.runs.query("problem == 'one_max'").train.iloc[-1] > 7 * 10  # the factory was given the seed


def test_one_and_two_jobs_agree_on_local_classes_and_toolboxes(tutorial):
    problems = {"named": "keijzer6", "toolbox": tutorial, "factory": one_max, "object": table(1)}
    methods = {"mine": {"controller": Greedy()}, "lahc": {"algorithm": "lahc:history=5"}}
    one, two = (compare(problems, methods, seeds=3, **{**SMALL, "jobs": jobs}) for jobs in (1, 2))
    assert_frame_equal(numbers(one), numbers(two), check_exact=True)
    assert [record["curves"] for record in one.records] == [record["curves"] for record in two.records]


def test_only_missing_runs_are_done_seed_by_seed(tmp_path, performed):
    compare("quartic", METHODS, seeds=2, out=tmp_path, **SMALL)
    compare("quartic", METHODS, seeds=2, out=tmp_path, **SMALL)
    assert performed == [0, 0, 1, 1]
    more = {**METHODS, "pop": {"controller": "pop"}}
    extended = compare("quartic", more, seeds=3, out=tmp_path, **SMALL)
    assert performed[4:] == [0, 1, 2, 2, 2]
    assert_frame_equal(numbers(extended), numbers(compare("quartic", more, seeds=3, **SMALL)))
    assert len(compare("quartic", METHODS, seeds=1, out=tmp_path, **SMALL).runs) == 2
    assert_frame_equal(Study.load(tmp_path).runs, extended.runs)


def test_a_renamed_method_keeps_its_runs(tmp_path, performed):
    compare("quartic", {"old": METHODS["rand"]}, seeds=2, out=tmp_path, **SMALL)
    compare("quartic", {"new": METHODS["rand"]}, seeds=2, out=tmp_path, **SMALL)
    assert (performed, Study.load(tmp_path).methods) == ([0, 1], ["new"])


def table(slope):
    x = np.linspace(0, 1, 20)
    return deapx.Regression(x[:, None], np.sin(slope * x))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"evaluations": 120}, "evaluations was 100 and is now 120"),
        ({"evaluations": 120, "methods": {"other": {}}}, "evaluations was 100 and is now 120"),
        ({"algorithm": "generational:population=30"}, "population was 20 and is now 30"),
        ({"methods": {"mine": {"controller": Greedy(2)}}}, "bonus was 1 and is now 2"),
        ({"operators": ["mutate", "mate"]}, "operators"),
        ({"slope": 2}, "data"),
    ],
)
def test_other_settings_or_data_are_never_mixed_in(tmp_path, change, message):
    def attempt(slope=1, **arguments):
        return compare(
            {"t": table(slope)}, **{**SMALL, "methods": {"mine": {"controller": Greedy()}}, "seeds": 2, **arguments}
        )

    first = attempt(out=tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.json")}
    with pytest.raises(StorageError, match=message):
        attempt(out=tmp_path, **change)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.json")} == files

    attempt(out=tmp_path, replace=True, **change)
    assert_frame_equal(numbers(Study.load(tmp_path)), numbers(attempt(**change)))
    assert_frame_equal(attempt(out=tmp_path, replace=True).runs, first.runs)  # the old runs were kept, timings and all


def test_an_edited_grammar_file_is_noticed(tmp_path):
    grammar = tmp_path / "g.bnf"
    methods = {"ge": {"encoding": f"ge:grammar={grammar}"}}
    grammar.write_text("<e> ::= (<e> + <e>) | x[0]\n")
    assert compare("keijzer6", methods, seeds=1, out=tmp_path / "out", **SMALL).failures.empty
    grammar.write_text("<e> ::= (<e> * <e>) | x[0]\n")
    with pytest.raises(StorageError, match="encoding"):
        compare("keijzer6", methods, seeds=1, out=tmp_path / "out", **SMALL)


def test_a_file_that_a_factory_reads_is_noticed(tmp_path):
    def factory():
        return table(float((tmp_path / "slope").read_text()))

    (tmp_path / "slope").write_text("1")
    for _ in range(2):
        compare(factory, {"m": {}}, seeds=1, out=tmp_path / "out", **SMALL)
    (tmp_path / "slope").write_text("2")
    with pytest.raises(StorageError, match="data"):
        compare(factory, {"m": {}}, seeds=1, out=tmp_path / "out", **SMALL)


class Trap:
    """Springs in a run with a given seed, as long as a file exists."""

    def __init__(self, armed, action):
        self.armed, self.action = armed, action

    def __call__(self, seed):
        if seed == 1 and self.armed.exists():
            self.action()
        return one_max(seed)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("action", "jobs", "error"), [(lambda: 1 / 0, 1, "ZeroDivisionError"), (lambda: os._exit(3), 2, "TerminatedWorker")]
)
def test_a_run_that_fails_is_recorded_and_tried_again_later(tmp_path, action, jobs, error):
    (armed := tmp_path / "armed").touch()
    arguments = {
        **SMALL,
        "problems": {"p": Trap(armed, action)},
        "methods": {"m": {}},
        "seeds": 3,
        "out": tmp_path / "out",
    }
    with pytest.warns(RunsFailed, match="1 of 3 runs failed"):
        study = compare(**{**arguments, "jobs": jobs})
    assert study.runs.train.isna().tolist() == [False, True, False]
    assert error in Study.load(tmp_path / "out").failures.traceback.item()
    armed.unlink()
    assert compare(**arguments).failures.empty


def test_ctrl_c_keeps_the_finished_runs(tmp_path, performed):
    (armed := tmp_path / "armed").touch()
    arguments = {**SMALL, "problems": {"p": Trap(armed, interrupt)}, "methods": METHODS, "seeds": 2}
    with pytest.raises(KeyboardInterrupt) as caught:
        compare(**arguments, out=tmp_path / "out")
    assert (len(caught.value.result.runs), caught.value.result.missing) == (2, 2)
    assert "lacks 2 runs" in Study.load(tmp_path / "out").verdict()
    armed.unlink()
    resumed = compare(**arguments, out=tmp_path / "out")
    assert performed == [0, 0, 1, 1, 1]
    assert_frame_equal(numbers(resumed), numbers(compare(**arguments)))


@pytest.mark.parametrize("room", [0, 3])
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, room):
    writes = iter(range(room))

    def fsync(descriptor):
        if next(writes, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        compare("quartic", METHODS, seeds=2, out=tmp_path, **SMALL)
    assert len([path for path in tmp_path.rglob("*") if path.is_file() and path.name != ".lock"]) == room
    resumed = compare("quartic", METHODS, seeds=2, out=tmp_path, **SMALL)
    assert_frame_equal(numbers(resumed), numbers(compare("quartic", METHODS, seeds=2, **SMALL)))


def test_a_lone_part_stands_for_its_method():
    parts = {"rand": {"controller": "rand"}, "lahc:block=20": {"algorithm": "lahc:block=20"}, "ge": {"encoding": "ge"}}
    spelt_out = compare("quartic", parts | {"Pop": {"controller": Pop()}}, seeds=2, **SMALL)
    short = compare("quartic", {**{name: name for name in parts}, "Pop": Pop()}, seeds=2, **SMALL)
    assert_frame_equal(numbers(short), numbers(spelt_out))
    assert_frame_equal(numbers(compare("quartic", list(parts), seeds=2, **SMALL)), numbers(spelt_out)[:6])


def test_a_run_with_a_wrong_type_is_done_again(tmp_path):
    compare("quartic", ["rand"], seeds=1, out=tmp_path, **SMALL)
    [path] = tmp_path.glob("runs/*/*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"train": [1]}))
    assert Study.load(tmp_path).missing == 1


def test_damaged_or_misplaced_runs_are_done_again(tmp_path, performed):
    whole = compare("quartic", {"m": {}}, seeds=4, out=tmp_path, **SMALL)
    first, second, third, _ = sorted(tmp_path.glob("runs/*/*.json"))
    second.write_text(second.read_text()[:50])
    shutil.copy(first, third)
    assert Study.load(tmp_path).missing == 2
    assert_frame_equal(numbers(compare("quartic", {"m": {}}, seeds=4, out=tmp_path, **SMALL)), numbers(whole))
    assert performed[4:] == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"), [("{", "damaged"), ('{"format": 1, "setups": [3]}', "damaged"), ('{"format": 3}', "Upgrade")]
)
def test_an_unreadable_study_is_refused_and_left_alone(tmp_path, text, message):
    (tmp_path / "study.json").write_text(text)
    with pytest.raises(StorageError, match=message):
        compare("quartic", METHODS, out=tmp_path, **SMALL)
    assert (tmp_path / "study.json").read_text() == text


def test_the_frozen_sample_opens_and_extends(tmp_path, performed):
    shutil.copytree(SAMPLE, tmp_path / "study")
    study = Study.load(tmp_path / "study")
    stored = json.loads((SAMPLE / "runs" / study.setups[0]["key"] / "0.json").read_text())
    assert study.runs.iloc[0][["problem", "method", "test"]].tolist() == ["keijzer6", "fixed", stored["test"]]
    assert "keijzer6" in study.report().read_text(encoding="utf-8")
    with pytest.raises(deapx.StorageError, match=r'primitives was .*"div".* and is now .*"aq"'):
        compare(["keijzer6"], METHODS, seeds=3, out=tmp_path / "study", **SMALL)
    former = {"keijzer6": "keijzer6:primitives=[add,sub,mul,div],grammar=lahc"}
    compare(former, METHODS, seeds=3, out=tmp_path / "study", **SMALL)
    assert performed == [2, 2]


class Locked:
    def __init__(self):
        self.lock = threading.Lock()

    @deapx.hookimpl
    def deapx_run_start(self, run):
        pass


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problems": ["quartik"]}, "quartic"),
        ({"problems": []}, "at least one problem"),
        ({"problems": ["quartic", "quartic"]}, "Two problems"),
        ({"problems": [3]}, "A problem is a name"),
        ({"methods": ["rnd"]}, "Did you mean 'rand'"),
        ({"methods": ["rand", "rand"]}, "Two methods"),
        ({"methods": []}, "at least one method"),
        ({"methods": {"m": {"controler": "rand"}}}, "Did you mean 'controller'"),
        ({"methods": {"m": {"controller": "rnd"}}}, "rand"),
        ({"methods": {"m": {"plugins": [Locked()]}}}, "cannot be copied"),
        ({"evaluations": -5}, "evaluations"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"jobs": 0}, "jobs"),
        ({"scheduler": Executor()}, "not both"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(OptionError, match=message):
        compare(**{**SMALL, "problems": ["quartic"], "methods": METHODS, "out": tmp_path / "out", **change})
    assert not (tmp_path / "out").exists()

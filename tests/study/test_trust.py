"""A study never shows a result that its set-up would not give."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import deapx
from deapx.study import RunsFailed, Study, replay
from deapx_plugins import Rand

from toys import DEAPX, numbers, onemax

SMALL = {"algorithm": "generational:population=20", "evaluations": 200, "jobs": 1}

CONTROLLER = """
import functools, itertools, random, types
import numpy as np, pandas as pd
import deapx
{before}
class Mine:
    {member}
    @deapx.hookimpl
    def deapx_after_generation(self, run):
        {step}
        run.probabilities = dict(mate={weight}, mutate=1)
"""


def controller(tmp_path, weight, before="", member="pass", step="pass", value=""):
    source = CONTROLLER.format(before=before, member=member, step=step, weight=weight)
    (tmp_path / "mine.py").write_text(source.replace("VALUE", str(value)))
    return f"{tmp_path / 'mine.py'}:Mine"


@pytest.mark.parametrize(
    "parts",
    [
        {"weight": "R", "before": "R = VALUE", "step": "global R; R *= 0.99"},
        {"weight": "C['rate']", "before": "C = dict(rate=VALUE, calls=0)", "step": "C['calls'] += 1"},
        {"weight": "self.w[0]", "member": "w = [VALUE]", "step": "self.w[0] += 1"},
        {"weight": "self.t", "member": "def __init__(self, t0=VALUE): self.t = t0", "step": "self.t *= 0.99"},
        {"weight": "f()", "before": "@functools.cache\ndef f(): return VALUE"},
        {"weight": "f(1)", "before": "f = functools.singledispatch(lambda x: 1); f.register(int, lambda x: VALUE)"},
        {"weight": "globals()['R']", "before": "R = VALUE"},
        {"weight": "rng.random()", "before": "rng = np.random.default_rng(VALUE)"},
        {"weight": "S.index[0]", "before": "S = pd.Series([1], index=[VALUE])"},
        {"weight": "next(F)", "before": "F = iter([VALUE] * 99)"},
    ],
    ids=lambda parts: parts["weight"],
)
def test_an_edited_constant_is_refused_wherever_it_is_kept(parts, tmp_path):
    def study(value):
        return deapx.compare(
            "quartic", {"m": controller(tmp_path, **parts, value=value)}, seeds=1, out=tmp_path, **SMALL
        )

    def run(value):
        options = {"controller": controller(tmp_path, **parts, value=value), "checkpoint": tmp_path / "run"}
        deapx.run("quartic", SMALL["algorithm"], evaluations=60, **options)

    if "singledispatch" in parts.get("before", ""):  # it cannot be copied, so a study imports it
        study = run
    for attempt in (study, run):
        attempt(9)
        with pytest.raises(deapx.StorageError, match="other settings"):
            attempt(1)


def test_a_split_that_is_fixed_is_another_problem(tmp_path):
    write_table(tmp_path / "t.csv", 1)
    study = deapx.compare(
        {"free": tmp_path / "t.csv", "fixed": f"{tmp_path / 't.csv'}:seed=0"}, ["rand"], seeds=2, **SMALL
    )
    assert [entry["paired"] for entry in study.setups] == [True, False]
    assert study.runs.test[0] == study.runs.test[2] and study.runs.test[1] != study.runs.test[3]


def write_table(path, scale):
    path.write_text("x,y\n" + "".join(f"{x},{scale * np.sin(x)}\n" for x in np.linspace(1, 5, 40)))


class Saver:
    """Saves another version of a table during the first run."""

    def __init__(self, path):
        self.path = path

    @deapx.hookimpl
    def deapx_run_end(self):
        write_table(self.path, 1000)


def test_a_table_that_is_saved_during_a_study_changes_nothing(tmp_path):
    write_table(path := tmp_path / "t.csv", 1)
    expected = deapx.compare(path, {"m": {}}, seeds=[11, 12], **SMALL)
    study = deapx.compare(path, {"m": {"plugins": [Saver(path)]}}, seeds=[13, 11, 12], **SMALL)
    assert study.runs.test.max() < 10 and study.runs.test.tolist()[1:] == expected.runs.test.tolist()


def test_a_file_that_a_factory_reads_is_never_mixed_in_during_a_study(tmp_path):
    write_table(path := tmp_path / "t.csv", 1)
    with pytest.warns(RunsFailed, match="2 of 3.*other data"):
        study = deapx.compare(lambda seed: deapx.table_problem(path, seed=seed), [Saver(path)], seeds=3, **SMALL)
    assert study.runs.test.max() < 10


def from_file(path):
    toolbox = onemax()
    toolbox.register("evaluate", lambda bits: (sum(bits) * int(path.read_text()),))
    return toolbox


@pytest.mark.parametrize("most_seconds", [10, 1e-9], ids=["whole", "in part"])
def test_a_replay_notices_a_file_that_a_run_opens(most_seconds, tmp_path, monkeypatch):
    def study(scale, **options):
        (tmp_path / "scale").write_text(str(scale))
        return deapx.compare(from_file(tmp_path / "scale"), ["rand"], seeds=2, out=tmp_path / "out", **SMALL, **options)

    monkeypatch.setattr(replay, "MOST_SECONDS", most_seconds)
    first = study(1)
    assert_frame_equal(study(1).runs, first.runs)
    with pytest.raises(deapx.StorageError, match=r"rand on toolbox: seed 0 had train = \d"):
        study(2)
    assert_frame_equal(study(2, replay=False).runs, first.runs)
    assert study(2, replace=True).runs.train.tolist() == study(2).runs.train.tolist() == list(2 * first.runs.train)
    assert_frame_equal(study(1, replace=True).runs, first.runs)


def test_a_replay_notices_that_a_built_in_has_changed(tmp_path, monkeypatch):
    deapx.compare("quartic", ["rand"], seeds=1, out=tmp_path, **SMALL)
    upgraded = deapx.hookimpl(lambda self, run: setattr(run, "probabilities", [1, 0]))
    monkeypatch.setattr(Rand, "deapx_after_generation", upgraded)
    with pytest.raises(deapx.StorageError, match="by an upgrade"):
        deapx.compare("quartic", ["rand"], seeds=2, out=tmp_path, **SMALL)


def test_runs_that_the_clock_ended_are_replayed_in_part(tmp_path):
    for seeds in (1, 2):
        study = deapx.compare("quartic", ["lahc:block=20"], seeds=seeds, out=tmp_path, seconds=0.05, jobs=1)
    assert study.runs.stop_reason.tolist() == ["seconds"] * 2


@pytest.mark.parametrize(
    "parts",
    [
        {"before": "rng = np.random.default_rng()"},
        {"before": "rng = np.random.default_rng(3)"},
        {"before": "rng = np.random.RandomState()"},
        {"before": "rng = random.Random()"},
        {"before": "rng = random.Random(3)"},
        {"before": "rng = types.SimpleNamespace(random=random.Random().random)"},
        {"step": "rng = np.random.default_rng()"},
        {"step": "rng = random.Random()"},
    ],
    ids=str,
)
def test_a_users_generator_gives_each_seed_its_own_repeatable_stream(parts, tmp_path):
    def draws(comment):
        logging = parts | {"step": f"{parts.get('step', 'pass')}; run.log(draw=rng.random())  # {comment}"}
        study = deapx.compare("quartic", {"m": controller(tmp_path, 1, **logging)}, seeds=4, **SMALL)
        return [record["log"]["draw"] for record in study.records], study.setups[0]["key"]

    assert draws("first") == draws("imported anew") and len(set(draws("again")[0])) == 4
    assert random.Random().random() != random.Random().random()


def test_a_generator_that_cannot_be_copied_is_refused(tmp_path):
    before = "import threading\nlock, rng = threading.Lock(), random.Random(1)"
    with pytest.raises(deapx.OptionError, match=r"cannot be copied.*lock"):
        deapx.compare("quartic", [controller(tmp_path, "lock and rng.random()", before)], **SMALL)


def test_commands_that_share_a_folder_keep_each_others_methods(tmp_path):
    script = """
import sys, deapx
for number in range(8):
    method = {f"{sys.argv[1]}{number}": f"fixed:mate={sys.argv[1]},mutate={number + 1}"}
    deapx.compare("parity", method, seeds=1, evaluations=2, jobs=1, out=sys.argv[2])
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, name, tmp_path]) for name in "123"]
    assert [process.wait() for process in processes] == [0] * 3
    assert (len(Study.load(tmp_path).methods), Study.load(tmp_path).missing) == (24, 0)


def test_a_received_folder_cannot_make_a_study_write_elsewhere(tmp_path):
    deapx.compare("quartic", ["rand"], seeds=1, out=tmp_path / "out", **SMALL)
    (tmp_path / "thesis").write_text("precious")
    [runs] = (tmp_path / "out" / "runs").iterdir()
    for link in (runs / "1.json", tmp_path / "out" / ".lock"):
        link.unlink(missing_ok=True)
        link.symlink_to(tmp_path / "thesis")
    assert deapx.compare("quartic", ["rand"], seeds=2, out=tmp_path / "out", **SMALL).missing == 0
    assert (tmp_path / "thesis").read_text() == "precious"


@pytest.mark.parametrize(
    "damage",
    [
        {"train": "abc"},
        {"train": None},
        {"size": 10**400},
        {"seconds": -1},
        {"formula": "\ud800"},
        {"seed": False},
        {"operators": {"mate": {}}},
        {"curves": {"evaluations": [1, 2], "train": [1], "test": [1], "size": [1], "probabilities": {}}},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_a_damaged_run_counts_as_missing(damage, tmp_path):
    whole = deapx.compare("quartic", ["rand"], seeds=2, out=tmp_path, **SMALL)
    [path] = tmp_path.glob("runs/*/0.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    assert "lacks 1 run" in Study.load(tmp_path).verdict()
    assert_frame_equal(numbers(deapx.compare("quartic", ["rand"], seeds=2, out=tmp_path, **SMALL)), numbers(whole))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"evaluations": 120}, "was 100 and is now 120"), ({"encoding": "tree:max_size=999"}, "encoding")],
)
def test_a_folder_of_version_1_refuses_other_settings(change, message, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "samples" / "study", tmp_path / "study")
    with pytest.raises(deapx.StorageError, match=message):
        former = {"keijzer6": "keijzer6:primitives=[add,sub,mul,div],grammar=lahc"}
        deapx.compare(former, ["rand"], seeds=3, out=tmp_path / "study", **SMALL | {"evaluations": 100} | change)


def test_a_sweep_is_several_methods_on_the_command_line(tmp_path):
    flags = ["--algorithm", "lahc:history=[1,5],block=9", "--seeds", "1", "--evaluations", "30", "--jobs", "1"]
    subprocess.run([*DEAPX, "compare", "parity", *flags, "--out", tmp_path], check=True, capture_output=True)
    assert Study.load(tmp_path).methods == ["lahc:history=1,block=9", "lahc:history=5,block=9"]


def test_the_frozen_folder_of_version_2_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "samples" / "study-2", tmp_path / "study")
    study = Study.load(folder)
    stored = [
        json.loads((folder / "runs" / each["key"] / f"{seed}.json").read_text())
        for each in study.setups
        for seed in (0, 1)
    ]
    columns = study.runs[["train", "cpu_seconds", "distinct"]].to_numpy().tolist()
    assert columns == [[run["train"], run["cpu_seconds"], run["log"]["distinct"]] for run in stored]
    assert study.runs.hypervolume.gt(0).all() and "nsga2" in study.report().read_text("utf-8")

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from pandas.testing import assert_frame_equal

from deapx.study import Study

from toys import DEAPX, numbers

CONTROLLER = """
import deapx

def weight(wins):
    return 1 + wins

class Greedy:
    @deapx.hookimpl
    def deapx_after_generation(self, run):
        wins = [birth.operator for birth in run.births if birth.improved]
        run.probabilities = {name: weight(wins.count(name)) for name in run.operators}
"""
SMALL = "--algorithm generational:population=20 --evaluations 100"


@pytest.fixture
def deapx(tmp_path, monkeypatch, capsys):
    """Gives a command in this process; returns its exit status and all that it printed."""
    from deapx.cli import main

    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["deapx", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, " ".join("".join(capsys.readouterr()).split())

    return command


def test_a_controller_in_a_file_is_compared_and_an_edit_is_noticed(deapx, tmp_path):
    line = f"compare quartic --controller rand --controller mine.py:Greedy --seeds 2 --jobs 1 {SMALL}"
    (tmp_path / "mine.py").write_text(CONTROLLER)
    status, printed = deapx(line)
    assert (status, "too few seeds" in printed) == (0, True)
    assert "mine.py:Greedy" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "results/tables/medians-train.tex").exists()

    (tmp_path / "mine.py").write_text(CONTROLLER.replace("1 + wins", "22 + wins"))
    status, printed = deapx(line)
    assert (status, "the code of controller has changed" in printed, "Traceback" in printed) == (2, True, False)

    (tmp_path / "mine.py").write_text(CONTROLLER.replace("1 + wins", "wins / 0"))
    status, printed = deapx(line + " --replace")
    assert (status, "ZeroDivisionError" in printed) == (1, True)
    assert numbers(Study.load("results")).error.notna().tolist() == [False, False, True, True]


def test_a_study_file_gives_what_the_flags_give(deapx, tmp_path):
    text = 'problems = ["keijzer6"]\nseeds = 9\nevaluations = 100\nout = "file"\n'
    text += 'algorithm = "generational:population=20"\noperators = ["mate", "point"]\n'
    (tmp_path / "s.toml").write_text(f'{text}[methods.pop]\ncontroller = "pop"\n', encoding="utf-8-sig", newline="\r\n")
    assert deapx("compare s.toml --seeds 2 --jobs 1")[0] == 0
    flags = f"--controller pop --operators mate,point --seeds 2 --jobs 1 --out flags {SMALL}"
    assert deapx(f"compare keijzer6 {flags}")[0] == 0
    assert list(Study.load("flags").records[0]["operators"]) == ["mate", "point"]
    assert_frame_equal(numbers(Study.load("file")), numbers(Study.load("flags")))
    status, printed = deapx("report file --on train --out page.html")
    assert (status, "median training RMSE" in printed, (tmp_path / "page.html").exists()) == (0, True, True)


def test_a_study_file_sweeps_and_turns_the_replay_off_unless_a_flag_turns_it_on(deapx, tmp_path):
    text = 'problems = ["parity"]\nseeds = 1\njobs = 1\nevaluations = 30\nreplay = false\n'
    (tmp_path / "s.toml").write_text(f'{text}[methods.L]\nalgorithm = "lahc:history=[1,5]"\n')
    assert deapx("compare s.toml")[0] == 0
    assert Study.load("results").methods == ["L history=1", "L history=5"]
    assert 'alt="parity: sweep"' in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    for path in tmp_path.glob("results/runs/*/0.json"):
        record = json.loads(path.read_text())
        record["curves"]["train"][0] += 1
        path.write_text(json.dumps(record))
    assert (deapx("compare s.toml")[0], deapx("compare s.toml --replay")[0]) == (0, 2)


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("compare s.toml", "problems = [", "not valid TOML"),
        ("compare s.toml", "seed = 3", "Did you mean 'seeds'"),
        ("compare s.toml", "seeds = 3", "needs problems"),
        ("compare s.toml quartic", "", "no others"),
        ("compare absent.toml", "", "Cannot read"),
        ("report nowhere", "", "is not a study"),
        ("reproduce lach", "", "Did you mean 'lahc'"),
        ("reproduce operators --experiment 6", "", "Choose from: 1, 2, 3, 4, 5"),
    ],
)
def test_bad_input_gets_a_message(deapx, tmp_path, line, text, message):
    (tmp_path / "s.toml").write_text(text)
    status, printed = deapx(line)
    assert (status, message in printed) == (2, True), printed


def test_a_quick_reproduction_of_one_experiment(deapx, tmp_path):
    status, printed = deapx("reproduce operators --quick --experiment 1 --seeds 1 --jobs 1 --out paper")
    assert (status, "0 confirmed, 1 not confirmed, 0 contradicted and 9 not run" in printed) == (0, True), printed
    assert len(numbers(Study.load("paper/experiment-1"))) == 4 * 3
    assert "DAVIS's mean probabilities" in (tmp_path / "paper/results.md").read_text(encoding="utf-8")
    assert 'href="experiment-1/report.html"' in (tmp_path / "paper/report.html").read_text(encoding="utf-8")
    assert deapx("reproduce operators --experiment 1 --out paper")[0] == 2  # the full form is not mixed in


def test_a_study_survives_ctrl_c_and_kill_9(deapx, tmp_path):
    line = "compare keijzer6 --controller rand --seeds 30 --algorithm generational:population=50 --evaluations 600"
    for ending, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = len(list(tmp_path.glob("cut/runs/*/*.json")))
        process = subprocess.Popen([*DEAPX, *line.split(), "--jobs", "2", "--out", "cut"], start_new_session=True)
        try:
            while len(list(tmp_path.glob("cut/runs/*/*.json"))) == before:
                assert process.poll() is None
                time.sleep(0.002)
            os.killpg(process.pid, ending)  # as a terminal does: the workers get it too
            assert process.wait(60) == status
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        assert Study.load("cut").missing
        assert Study.load("cut").failures.empty
    assert deapx(f"{line} --jobs 1 --out cut")[0] == deapx(f"{line} --jobs 1 --out whole")[0] == 0
    assert_frame_equal(numbers(Study.load("cut")), numbers(Study.load("whole")), check_exact=True)

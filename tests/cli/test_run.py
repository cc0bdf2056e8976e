import json
import os
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

import deapx
from deapx.cli import app

from toys import DEAPX, ROOT


def invoke(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_json_is_what_python_gives():
    printed = json.loads(
        invoke("run pagie1 --encoding ge --algorithm lahc:history=9 --evaluations 600 --seed 3 --json")
    )
    expected = deapx.run("pagie1", "lahc:history=9", encoding="ge", evaluations=600, seed=3).summary()
    assert printed | {"seconds": 0} == expected | {"seconds": 0}
    assert {"formula", "train", "test", "baselines", "evaluations", "seconds", "stop_reason"} <= set(printed)


@pytest.mark.parametrize(
    "line",
    [
        "run housing --encoding ge --algorithm lahc:history=100 --evaluations 25000 --seed 1",
        "run concrete --controller pop --generations 50 --seed 1",
    ],
)
def test_the_papers_methods_beat_the_constant_on_real_data(line, real_data):
    printed = json.loads(invoke(f"{line} --json"))
    assert printed["test"] < printed["baselines"]["constant"]["test"]


def test_a_script_is_its_command():
    options = ["--seed", "1", "--evaluations", "700"]
    printed = subprocess.check_output([sys.executable, ROOT / "problems" / "pagie1.py", *options], text=True)
    assert printed.splitlines()[:-1] == invoke(f"run pagie1 {' '.join(options)}").splitlines()[:-1]
    assert "constant" in printed and "linear" in printed


def test_target_names_a_tables_column(tmp_path):
    (tmp_path / "t.csv").write_text("2020,side\n" + "".join(f"{side * side},{side}\n" for side in range(30)))
    printed = json.loads(invoke(f"run {tmp_path}/t.csv:header=1 --target 2020 --evaluations 1000 --json"))
    assert printed["test"] < 1e-9 and "side" in printed["formula"]


def test_list_shows_every_name_and_help_gives_examples():
    registry, listed = deapx.default_registry(), invoke("list").split()
    for kind in ("problem", "algorithm", "encoding", "controller"):
        assert set(registry.names(kind)) <= set(listed)
    for command in app.registered_commands:
        name = command.name or command.callback.__name__
        assert f"deapx {name}" in " ".join(invoke(f"{name} --help").split("Example")[1].split())


def test_an_error_is_one_line_without_a_traceback():
    failed = subprocess.run([*DEAPX, "run", "pagie"], capture_output=True, text=True)
    assert (failed.returncode, failed.stderr) == (2, "Error: Unknown problem 'pagie'. Did you mean 'pagie1'?\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_the_best_so_far_and_keeps_the_checkpoint(number, tmp_path):
    path = tmp_path / "run"
    command = [*DEAPX, "run", "pagie1", "--algorithm", "lahc", "--seconds", "200", "--json", "--checkpoint", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while not path.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        printed = json.loads(process.communicate(timeout=100)[0])
    assert (process.returncode, printed["stop_reason"]) == (130, "interrupted")
    options = {"evaluations": printed["evaluations"] + 700, "seed": 0}
    assert (
        deapx.run("pagie1", "lahc", checkpoint=path, **options).logbook
        == deapx.run("pagie1", "lahc", **options).logbook
    )


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar():
    import pty
    import termios

    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    with subprocess.Popen(
        [*DEAPX, "run", "quartic", "--generations", "3"],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ):
        os.close(terminal)
        shown = b""
        while b"evaluations, best" not in shown:
            shown += os.read(reader, 4096)
    os.close(reader)
    assert b"generation 0, 500 evaluations" in shown

"""deapx and the example plugin, installed with pip and run from another folder."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from toys import ROOT

PARITY = "import deapx; print(deapx.__file__, deapx.run('parity', evaluations=900, seed=1).formula)"
OWN_ENCODING = """
import numpy as np
import deapx

X = np.random.default_rng(0).uniform(1, 2, (50, 2))
problem = deapx.Regression(X, 3 * X[:, 0] ** 2 / X[:, 1])
options = {"encoding": "monomials:terms=1", "seed": 1, "checkpoint": "saved"}
for budget in 600, 1500:
    result = deapx.run(problem, "lahc:history=5", evaluations=budget, **options)
print(result.formula, result.train < 1e-9)
"""


def install(source, target):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*pip, "--target", target, source], check=True, capture_output=True)


def start(site, *arguments, **environment):
    options = {"cwd": site.parent, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    return subprocess.Popen(
        [sys.executable, *arguments], env=inherited | {"PYTHONPATH": str(site)} | environment, **options
    )


def finish(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return output, errors


def test_the_example_plugin_shows_in_the_list_and_runs_by_name(tmp_path):
    site = tmp_path / "site"
    install(shutil.copytree(ROOT / "docs" / "example-plugin", tmp_path / "source"), site)
    names = {"greedy", "steady-state", "monomials", "pendulum"}
    assert names <= set(finish(start(site, "-m", "deapx", "list"))[0].split())
    listed = set(finish(start(site, "-m", "deapx", "list", DEAPX_NO_AUTOLOAD="1"))[0].split())
    assert "lahc" in listed and not names & listed
    line = "run pendulum:rows=50 --algorithm steady-state --controller greedy:prior=2 --evaluations 3000 --json"
    printed = json.loads(finish(start(site, "-m", "deapx", *line.split()))[0])
    assert printed["test"] < printed["baselines"]["linear"]["test"]
    assert finish(start(site, "-c", OWN_ENCODING))[0].strip() == "3*x0**2/x1 True"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_install_from_git_works_on_a_cold_cache_and_with_nowhere_to_write(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("deapx", "plugins", "problems"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm copy"):
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    install(f"git+{source.as_uri()}", site)
    assert {path.name for path in site.glob("*/")} >= {"deapx", "deapx_plugins", "deapx_problems"}
    assert not (site / "plugins").exists() and not (site / "problems").exists()
    shipped = {path.relative_to(site / "deapx") for path in (site / "deapx").rglob("*")}
    assert shipped == {path.relative_to(source / "deapx") for path in (source / "deapx").rglob("*")}

    # A file where a folder is needed stops even root from writing.
    (site / "deapx/engine/kernels/__pycache__").touch()
    home = tmp_path / "home"
    nowhere = start(site, "-c", PARITY, HOME=os.devnull)
    together = [start(site, "-c", PARITY, HOME=str(home)) for _ in range(3)]
    outputs, notices = zip(*map(finish, together), strict=True)
    [expected] = set(outputs)
    assert "".join(notices).count("compiling") == 1
    assert expected.startswith(str(site))
    output, errors = finish(nowhere)
    assert output == expected and "NUMBA_CACHE_DIR" in errors
    assert finish(start(site, "-c", PARITY, HOME=str(home))) == (expected, "")  # compiled once

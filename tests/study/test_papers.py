"""The rules for claims, on made-up results whose outcome is plain, and the set-ups against the papers."""

import json

import numpy as np
import pytest

from deapx.core.errors import StorageError
from deapx.study.papers import Reproduction, lahc
from deapx.study.papers.operators import OPERATORS
from deapx.study.plan import plan

CONFIRMED, OPEN, CONTRADICTED = "confirmed", "not confirmed", "contradicted"
SPREAD = np.linspace(0, 1, 30)
EXPERIMENTS = {experiment.name: experiment for experiment in [*OPERATORS.experiments, *lahc.LAHC.experiments]}


def scores_of(name, shift, seeds=30):
    """`shift(problem, method)` moves a method's errors: a number, or one for training and one for test."""
    experiment = EXPERIMENTS[name]
    return {
        problem: {
            method: [tuple(error + np.broadcast_to(shift(problem, method), 2)) for error in SPREAD[:seeds]]
            for method in experiment.design(problem, False)[1]
        }
        for problem in experiment.problems
    }


def statuses(study, name):
    return [claim.judge(study)[0] for claim in EXPERIMENTS[name].claims]


def test_lahc_claims_are_confirmed_by_the_papers_picture_and_contradicted_by_its_opposite(made_up):
    def picture(problem, method):
        return {"GE": 2, "100": 2, "50": 2.1, "500": 2.1, "1": 9}.get(method.rpartition("-")[2], 5)

    def opposite(problem, method):
        return -9 if method == "GE" else 3 * ("-S-" in method) - picture(problem, method)

    baselines = {"constant": 8, "linear": 2}
    assert statuses(made_up(scores_of("lahc", picture), baselines=baselines), "lahc") == [CONFIRMED] * 7
    assert statuses(made_up(scores_of("lahc", opposite), baselines=baselines), "lahc") == [CONTRADICTED] * 7


@pytest.mark.parametrize(
    ("name", "shifts", "expected"),
    [
        ("1", {}, [CONFIRMED]),
        ("1", {"RAND": 2}, [CONTRADICTED]),
        ("1", {"RAND": 0.245}, [OPEN]),  # p is below 0.01, but not after Holm's correction
        ("2", {}, [OPEN, CONFIRMED]),
        ("2", {"FIXED found": (-0.15, 0), "DAVIS": (0.15, 0)}, [CONFIRMED, CONFIRMED]),
        ("2", {"DAVIS": -2}, [CONTRADICTED, CONTRADICTED]),
        ("3", {}, [OPEN, OPEN, CONFIRMED]),
        ("3", {"FIXED": 2, "RAND": -2}, [CONFIRMED, CONFIRMED, CONTRADICTED]),
        ("3", {"FIXED": -2, "RAND": 2}, [CONTRADICTED] * 3),
        ("4", {"FIXED 90/10": 2}, [CONFIRMED, CONFIRMED, CONTRADICTED]),
        ("4", {"FIXED 90/10": -2, "POP": 2}, [CONTRADICTED, CONTRADICTED, CONFIRMED]),
        ("5", {}, [OPEN]),
        ("5", {"RAND": -2}, [CONFIRMED]),
        ("5", {"POP": -2}, [CONTRADICTED]),
    ],
)
def test_operator_claims(made_up, name, shifts, expected):
    assert statuses(made_up(scores_of(name, lambda problem, method: shifts.get(method, 0))), name) == expected


def test_a_partial_reproduction_counts_whole_seeds_and_few_seeds_confirm_nothing(made_up, tmp_path):
    (tmp_path / "reproduction.json").write_text(json.dumps({"format": 1, "name": "operators", "quick": False}))
    scores = scores_of("1", lambda *_: 0)
    study = made_up(scores, folder=tmp_path / "experiment-1")
    first, *others = Reproduction(tmp_path).findings
    assert (first.status, first.seeds) == (CONFIRMED, 30)
    assert {(finding.status, finding.seeds) for finding in others} == {("not run", 0)}

    for seed in range(3, 30):
        (study.folder / "runs" / study.setups[5]["key"] / f"{seed}.json").unlink()
    partial = Reproduction(tmp_path)
    assert (partial.findings[0].status, partial.findings[0].seeds) == (OPEN, 3)
    assert "From 3 seeds, too few to decide" in partial.markdown()
    assert "| quartic | mate | 90 | 50 | 50 to 50 |" in partial.markdown()


@pytest.mark.parametrize(
    ("problem", "evaluations", "population"), [("pagie1", 25_000, 500), ("vladislavleva4", 50_000, 1000)]
)
def test_lahc_set_ups_follow_table_1(problem, evaluations, population):
    settings, methods = lahc.design(problem, False)
    setups = {setup.method: setup.settings for setup in plan({problem: settings}, methods, {})}
    assert len(setups) == 17
    assert {own["evaluations"] for own in setups.values()} == {evaluations}
    expected = {"population": population, "tournament": population / 100, "elite": population / 100, "cxpb": 0.5}
    assert setups["GE"]["algorithm"].items() >= expected.items()
    assert setups["LAHC-S-50"]["algorithm"].items() >= {"history": 50, "sample": population}.items()


def test_a_reproduction_writes_nothing_through_links_out_of_its_folder(made_up, tmp_path):
    folder, outside = (
        tmp_path / "received",
        made_up(scores_of("2", lambda *_: 0, 1), folder=tmp_path / "outside").folder,
    )
    folder.mkdir()
    (folder / "reproduction.json").write_text(json.dumps({"format": 1, "name": "operators", "quick": False}))
    (folder / "results.md").symlink_to(outside / "study.json")
    before = {path: path.read_bytes() for path in outside.rglob("*.*")}
    assert "10 not run" in Reproduction(folder).report().read_text(encoding="utf-8")
    (folder / "experiment-2").symlink_to(outside)
    for write in (Reproduction(folder).report, Reproduction(folder).export):
        with pytest.raises(StorageError, match="leads out of"):
            write()
    assert {path: path.read_bytes() for path in outside.rglob("*.*")} == before

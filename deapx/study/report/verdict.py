"""A study's outcome in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deapx.core.messages import counted, enumerated
from deapx.study.data import StudyData
from deapx.study.report.tables import BASELINES, ROWS, number
from deapx.study.statistics import ALPHA, Samples

_UNEQUAL = 1.25  # budgets in generations or seconds give evaluations that differ a little by themselves


@dataclass(frozen=True)
class Verdict:
    headline: str
    problems: dict[str, str]
    cautions: list[str]

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"{name}: {text}" for name, text in self.problems.items()), *self.cautions])


def verdict(study: StudyData, on: str) -> Verdict:
    problems, tests = study.samples(on), study.pairs(on)
    won = tests[tests.significant]
    return Verdict(
        _headline(problems, won, study.ranks(on)),
        {sample.problem: _of_problem(study, sample, won[won.problem == sample.problem]) for sample in problems},
        _cautions(study, problems),
    )


def extent(study: StudyData) -> str:
    """How large the study is."""
    sizes = study.runs.groupby(["problem", "method"]).size().tolist()
    sizes += [0] * (len(study.setups) - len(sizes))
    seeds = counted(max(sizes), "seed") if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)} seeds"
    seconds = study.runs.seconds.sum()
    time = f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
    shape = f"{counted(len(study.problems), 'problem')}, {counted(len(study.methods), 'method')}, {seeds}"
    return f"{shape}: {counted(len(study.runs), 'run')}, which add up to {time}"


def _headline(problems: list[Samples], won: pd.DataFrame, ranks: pd.DataFrame) -> str:
    if not problems:
        return "No run has finished yet."
    if all(sample.failed[method] == len(costs) for sample in problems for method, costs in sample.costs.items()):
        return "Every run failed."
    if all(len(sample.costs) < 2 for sample in problems):
        return "There is only one method, so there is nothing to compare it with but the baselines."
    if won.empty and not any(sample.decisive for sample in problems):
        return f"There are too few seeds to tell the methods apart at p = {ALPHA}."
    if won.empty:
        where = {1: problems[0].problem, 2: "either problem"}.get(len(problems), f"any of the {len(problems)} problems")
        return f"No method is significantly better than another on {where}."
    if ranks.empty:
        return "The methods differ, but there is no problem that all of them have run on."
    leader = ranks.sort_values(["mean_rank", "losses", "wins"], ascending=[True, True, False]).iloc[0]
    tied = ranks.method[(ranks.mean_rank == leader.mean_rank) & (ranks.method != leader.method)].tolist()
    lead = f"{leader.method} ranks best" + f", level with {enumerated(tied)}" * bool(tied)
    if leader.losses:
        record = f"{counted(leader.wins, 'significant win')} and {counted(leader.losses, 'loss')}"
        return f"No method wins everywhere. {lead}, with {record}."
    wins = won[won.better == leader.method]
    if wins.empty:
        return f"{lead}, but is not significantly better than any other method."
    beaten = [method for method in ranks.method if method in set(wins.worse)]
    where = " on at least one problem, and never loses" * (len(problems) > 1)
    rest = [method for method in ranks.method if method not in {*beaten, leader.method}]
    level = f" It does not differ significantly from {_few(rest)}." * bool(rest)
    return f"{lead}. It significantly beats {_few(beaten)}{where}.{level}"


def _few(methods: list[str]) -> str:
    return enumerated(methods) if len(methods) <= 4 else f"{len(methods)} other methods"


def _of_problem(study: StudyData, sample: Samples, won: pd.DataFrame) -> str:
    if not study.finished(sample.problem):
        return "Every run failed."
    medians = sample.medians
    least = min(medians.values())
    leaders = [method for method, median in medians.items() if median == least]
    score = f"median {ROWS[sample.on]} {study.metric(sample.problem)}"
    if len(leaders) == len(medians):
        text = f"The {score} is {number(sample.sign * least)}{' for every method' * (len(medians) > 1)}."
    else:
        who = f"{leaders[0]} has" if len(leaders) == 1 else f"{enumerated(leaders)} have"
        text = f"{who} the best {score}, {number(sample.sign * least)}."
    if beaten := list(dict.fromkeys(won.worse[won.better.isin(leaders)])):
        text += f" Significantly worse: {enumerated(beaten) if len(beaten) <= 8 else _few(beaten)}."
    elif len(medians) > 1:
        text += " No difference is significant." if won.empty else " Its lead is not significant."
    for name, baseline in study.baselines(sample.problem, sample.on).items():
        # A learnt constant may be a rounding error ahead of the baseline's, which is no gain.
        bar = sample.sign * baseline - 1e-9 * abs(baseline)
        behind, what = [method for method in medians if not medians[method] < bar], BASELINES.get(name, name)
        if len(behind) == len(medians):
            text += f" No method's median beats {what} ({number(baseline)})."
        elif behind:
            who = enumerated(behind) if len(behind) <= 4 else f"{len(behind)} methods"
            text += f" No better than {what} ({number(baseline)}): {who}."
    return text


def _cautions(study: StudyData, problems: list[Samples]) -> list[str]:
    cautions = []
    if study.missing:
        cautions.append(f"The study is not complete: it lacks {counted(study.missing, 'run')}. Its command resumes it.")
    if failed := len(study.failures):
        cautions.append(f"{counted(failed, 'run')} failed. A failed run counts as the worst result.")
    if nonfinite := sum(int(np.isinf(costs).sum()) for sample in problems for costs in sample.costs.values()) - failed:
        cautions.append(f"{counted(nonfinite, 'run')} ended with a score that is not finite. NaN counts as the worst.")
    spent = study.runs[study.runs.stop_reason != "target"].groupby(["problem", "method"]).evaluations.median()
    if unequal := [name for name, own in spent.groupby(level=0) if own.max() > _UNEQUAL * own.min()]:
        cautions.append(f"On {enumerated(unequal)} the methods did not use the same number of evaluations.")
    for package, versions in packages(study).items():
        if len(versions) > 1:
            cautions.append(f"The runs used different versions of {package}: {enumerated(versions)}.")
    return cautions


def packages(study: StudyData) -> dict[str, list[str]]:
    """The versions that the finished runs used."""
    found: dict[str, set[str]] = {}
    for record in study.records:
        for package, version in record["versions"].items() if "error" not in record else ():
            found.setdefault(package, set()).add(version)
    return {package: sorted(versions) for package, versions in found.items()}

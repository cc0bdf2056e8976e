"""A study's outcome in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deapx.core.messages import counted, enumerated
from deapx.study.data import StudyData
from deapx.study.report.tables import BASELINES, difference, missed, number, p_value, score_name
from deapx.study.significance import ALPHA
from deapx.study.statistics import Friedman, Samples, beyond_chance

_UNEQUAL = 1.25  # budgets in generations or seconds give evaluations that differ a little by themselves


@dataclass(frozen=True)
class Verdict:
    headline: str
    problems: dict[str, str]
    across: str
    """Empty unless there are several problems and methods."""
    cautions: list[str]

    def __str__(self) -> str:
        problems = (f"{name}: {text}" for name, text in self.problems.items())
        return "\n".join(filter(None, [self.headline, *problems, self.across, *self.cautions]))


def verdict(study: StudyData, on: str) -> Verdict:
    problems, tests = study.samples(on), study.pairs(on)
    return Verdict(
        _headline(problems, tests, study.ranks(on)),
        {sample.problem: _of_problem(study, sample, tests[tests.problem == sample.problem]) for sample in problems},
        _across(study.friedman(on)),
        _cautions(study, problems),
    )


def extent(study: StudyData) -> str:
    """How large the study is."""
    sizes = study.runs.groupby(["problem", "method"]).size().tolist()
    sizes += [0] * (len(study.setups) - len(sizes))
    seeds = counted(max(sizes), "seed") if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)} seeds"
    time = _duration(study.runs.seconds.sum())
    if study.runs.cpu_seconds.count() == study.runs.seconds.count() > 0:
        time += f", or {_duration(study.runs.cpu_seconds.sum())} of CPU time"
    shape = f"{counted(len(study.problems), 'problem')}, {counted(len(study.methods), 'method')}, {seeds}"
    return f"{shape}: {counted(len(study.runs), 'run')}, which add up to {time}"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def _headline(problems: list[Samples], tests: pd.DataFrame, ranks: pd.DataFrame) -> str:
    won = tests[tests.significant]
    if not problems:
        return "No run has finished yet."
    if all(sample.failed[method] == len(costs) for sample in problems for method, costs in sample.costs.items()):
        return "Every run failed."
    if all(len(sample.costs) < 2 for sample in problems):
        return "There is only one method, so there is nothing to compare it with but the baselines."
    if won.empty and not any(sample.decisive for sample in problems):
        needed = min(sample.seeds_needed for sample in problems if len(sample.costs) > 1)
        distinct = " that give different runs" * any(sample.copies for sample in problems)
        return f"There are too few seeds to tell the methods apart at p = {ALPHA}: that takes {needed}{distinct}."
    if won.empty:
        where = {1: problems[0].problem, 2: "either problem"}.get(len(problems), f"any of the {len(problems)} problems")
        short = sum(not sample.decisive for sample in problems)
        caveat = f" On {short} of them there are too few seeds to tell." * bool(short)
        return f"No method is significantly better than another on {where}.{caveat}"
    sure = beyond_chance(tests)
    if sure.empty:
        found = f"Some differ on {counted(won.problem.nunique(), 'problem')} of {len(problems)}"
        return f"No method is clearly better than another. {found}, which among so many may be chance."
    if ranks.empty:
        return "The methods differ, but there is no problem that all of them have run on."
    return _of_leader(ranks, sure, len(problems))


def _of_leader(ranks: pd.DataFrame, won: pd.DataFrame, problems: int) -> str:
    leader = ranks.sort_values(["mean_rank", "losses", "wins"], ascending=[True, True, False]).iloc[0]
    tied = ranks.method[(ranks.mean_rank == leader.mean_rank) & (ranks.method != leader.method)].tolist()
    lead = f"{leader.method} ranks best" + f", level with {enumerated(tied)}" * bool(tied)
    wins, losses = won[won.better == leader.method], won[won.worse == leader.method]
    if wins.empty and len(losses):
        return f"{lead} by its median, but is significantly worse than {_few(list(dict.fromkeys(losses.better)))}."
    if len(losses):
        record = f"{counted(len(wins), 'significant win')} and {counted(len(losses), 'loss')}"
        return f"No method wins everywhere. {lead}, with {record}."
    if wins.empty:
        return f"{lead}, but is not clearly better than any other method."
    counts = wins.worse.value_counts()
    beaten = [method for method in ranks.method if method in counts]
    often = f"{counts.min()}" + f" to {counts.max()}" * bool(counts.max() > counts.min())
    where = f" on {often} of the {problems} problems{', and never loses' * (not leader.losses)}" * (problems > 1)
    rest = [method for method in ranks.method if method not in {*beaten, leader.method}]
    level = f" It does not clearly differ from {_few(rest)}." * bool(rest)
    return f"{lead}. It significantly beats {_few(beaten)}{where}.{level}"


def _across(test: Friedman | None) -> str:
    if test is None:
        return ""
    opening, leader = f"Across the {test.problems} problems", next(iter(test.mean_ranks))
    evidence = f"(Friedman's test, p = {p_value(test.p)})"
    if behind := test.behind(leader):
        return f"{opening}, {leader} ranks significantly better than {_few(behind)} {evidence}."
    if test.p < ALPHA:
        return f"{opening} the ranks differ {evidence}, but no two methods are far enough apart to say which."
    too_few = " With so few problems, no two methods could." * (test.critical_difference >= len(test.mean_ranks) - 1)
    return f"{opening} the mean ranks do not differ significantly {evidence}.{too_few}"


def _few(methods: list[str]) -> str:
    return enumerated(methods) if len(methods) <= 4 else f"{len(methods)} other methods"


def _of_problem(study: StudyData, sample: Samples, tests: pd.DataFrame) -> str:
    if not study.finished(sample.problem):
        return "Every run failed."
    medians = sample.medians
    least = min(medians.values())
    leaders = [method for method, median in medians.items() if median == least]
    score = f"median {score_name(study, sample.problem, sample.on)}"
    if len(leaders) == len(medians):
        text = f"The {score} is {number(sample.sign * least)}{' for every method' * (len(medians) > 1)}."
    else:
        who = f"{leaders[0]} has" if len(leaders) == 1 else f"{enumerated(leaders)} have"
        text = f"{who} the best {score}, {number(sample.sign * least)}."
    if len(medians) > 1:
        text += _of_leaders(sample, leaders, tests)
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


def _of_leaders(sample: Samples, leaders: list[str], tests: pd.DataFrame) -> str:
    """How those with the best median stand against the others."""
    if not tests.significant.any() and not sample.decisive:
        return f" There are too few seeds for a significant difference: that takes {sample.seeds_needed}."
    own = tests[tests.better.isin(leaders) | tests.worse.isin(leaders)]
    won, undecided = own[own.significant].drop_duplicates("worse"), own[~own.significant]
    beaten = won[won.better.isin(leaders)]
    text = ""
    if 0 < len(beaten) <= 3:
        sizes = [f"{pair.worse} by {difference(pair)}" for pair in beaten.itertuples()]
        text = f" Significantly worse: {enumerated(sizes)}."
    elif len(beaten):
        text = f" Significantly worse: {(enumerated if len(beaten) <= 8 else _few)(beaten.worse.tolist())}."
    for pair in won[~won.better.isin(leaders)].itertuples():
        text += f" Yet {pair.better} significantly beats {pair.worse}, by {difference(pair)}."
    if not tests.significant.any():
        text, undecided = " No difference is significant.", tests
    elif won.empty:
        text = " Its lead is not significant."
    if len(undecided):
        text += (
            f" {'Against the rest, a' if len(won) else 'A'} difference of {missed(undecided)} could have been missed."
        )
    return text


def _cautions(study: StudyData, problems: list[Samples]) -> list[str]:
    cautions = []
    if study.missing:
        cautions.append(f"The study is not complete: it lacks {counted(study.missing, 'run')}. Its command resumes it.")
    if failed := len(study.failures):
        cautions.append(f"{counted(failed, 'run')} failed. A failed run counts as the worst result.")
    if nonfinite := sum(int(np.isinf(costs).sum()) for sample in problems for costs in sample.costs.values()) - failed:
        cautions.append(f"{counted(nonfinite, 'run')} ended with a score that is not finite. NaN counts as the worst.")
    for sample in (sample for sample in problems if sample.copies):
        copies = enumerated([f"{count} of {method}" for method, count in sample.copies.items()])
        cautions.append(
            f"On {sample.problem}, some seeds gave the very same run as another: {copies}. The tests leave these "
            "copies out. Unless the method is deterministic, its random numbers do not depend on the seed."
        )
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

"""The shape of a reproduction, and the rules that most claims are judged by.

A rule confirms on the papers' own test, an uncorrected p below 0.01. It contradicts only on what survives Holm's
correction, since among many pairs some differ by chance. Anything between is "not confirmed".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from deapx.core.messages import counted, enumerated
from deapx.pages.markup import Table
from deapx.study.report.tables import ROWS, missed
from deapx.study.results import Study
from deapx.study.significance import ALPHA
from deapx.study.statistics import Samples, rank_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONFIRMED, NOT_CONFIRMED, CONTRADICTED, NOT_RUN = "confirmed", "not confirmed", "contradicted", "not run"
Outcome = tuple[str, str]
"""A claim's status and the evidence for it."""


@dataclass(frozen=True)
class Claim:
    text: str
    rule: str
    judge: Callable[[Study], Outcome]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    problems: Sequence[str]
    design: Callable[[str, bool], tuple[dict[str, Any], dict[str, dict[str, Any]]]]
    """From a problem's name and whether to be quick: its settings and its methods, as `compare` takes them."""
    claims: Sequence[Claim] = ()
    tables: Sequence[Callable[[Study], Table]] = ()
    figures: Mapping[str, tuple[str, Callable[[Study], "Figure"]]] = field(default_factory=dict)
    """By file name: the caption and the drawing."""


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    experiments: Sequence[Experiment]
    assumptions: Sequence[str]
    borrows: str | None = None
    """The reproduction that has some of the same runs."""


def status(confirmed: bool, contradicted: bool) -> str:
    return CONTRADICTED if contradicted else CONFIRMED if confirmed else NOT_CONFIRMED


def all_pairs(study: Study) -> pd.DataFrame:
    """The pairwise tests on training and on test."""
    both = pd.concat([study.pairs("train"), study.pairs("test")], ignore_index=True)
    return both.drop_duplicates(["problem", "on", "better", "worse"])


def between(tests: pd.DataFrame, these: Sequence[str], those: Sequence[str]) -> pd.DataFrame:
    return tests[
        (tests.better.isin(these) & tests.worse.isin(those)) | (tests.better.isin(those) & tests.worse.isin(these))
    ]


def differing(tests: pd.DataFrame) -> str:
    """Which pairs differ, in words."""
    found = tests[tests.p < ALPHA].sort_values("p")
    if found.empty:
        sizes = [f"{missed(own)} on {problem}" for problem, own in tests.groupby("problem", sort=False)]
        return (
            f"None of {counted(len(tests), 'pair')} differs; the least p is {tests.p.min():.2g}. "
            f"Differences of {enumerated(sizes)} could have been missed."
        )
    cases = [
        f"{row.better} beats {row.worse} on {row.problem} ({ROWS[row.on]}, p = {row.p:.2g})"
        for row in found.itertuples()
    ]
    more = f"; and {len(cases) - 3} more" * (len(cases) > 3)
    return (
        f"Pairs that differ: {len(found)} of {len(tests)}, and {int(found.significant.sum())} after Holm's correction. "
        f"{'; '.join(cases[:3])}{more}."
    )


NO_DIFFERENCE = "Confirmed if no pair differs; contradicted if one does after Holm's correction."


def no_difference(tests: pd.DataFrame) -> Outcome:
    return status(not (tests.p < ALPHA).any(), tests.significant.any()), differing(tests)


def extreme_rule(end: str) -> str:
    does, undoes = ("wins", "losses") if end == "best" else ("losses", "wins")
    return (
        f"Confirmed if it has the {end} mean rank and significant {does} and no significant {undoes}; "
        f"contradicted if after Holm's correction its {undoes} outnumber its {does}."
    )


def extreme(method: str, end: str, study: Study, cases: Sequence[tuple[str, str]]) -> Outcome:
    """Whether `method` is the "best" or the "worst" on these problems and sets of rows."""
    samples: list[Samples] = [study.select([problem]).samples(on)[0] for problem, on in cases]
    tests = all_pairs(study)
    tests = tests[[case in cases for case in zip(tests.problem, tests.on, strict=True)]]
    ranks = rank_table(samples).mean().sort_values(kind="stable")
    wins, losses = tests[tests.better == method], tests[tests.worse == method]
    agreeing, opposing = (wins, losses) if end == "best" else (losses, wins)
    at_end = ranks[method] == (ranks.min() if end == "best" else ranks.max())
    confirmed = at_end and (agreeing.p < ALPHA).any() and not (opposing.p < ALPHA).any()
    evidence = (
        f"Mean ranks: {enumerated([f'{name} {rank:.3g}' for name, rank in ranks.items()])}. {method} wins "
        f"{(wins.p < ALPHA).sum()} and loses {(losses.p < ALPHA).sum()} of {len(wins) + len(losses)} pairs "
        f"({wins.significant.sum()} and {losses.significant.sum()} after Holm's correction)."
    )
    return status(confirmed, opposing.significant.sum() > agreeing.significant.sum()), evidence

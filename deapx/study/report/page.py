"""The HTML report of a study."""

from typing import Any

import numpy as np

from deapx.core.messages import counted
from deapx.pages import markup
from deapx.pages.html import embedded, templates
from deapx.study.data import StudyData
from deapx.study.report import tables
from deapx.study.report.verdict import extent, packages, verdict
from deapx.study.statistics import as_costs

_LONGEST_FORMULA = 5_000


def report(study: StudyData, on: str, **opening: Any) -> str:
    """`opening` adds to or overrides what the template is given."""
    return render(**{**_overview(study, on), **_body(study, on), **opening})


def fragment(study: StudyData) -> str:
    """The verdict and the main tables, for a notebook."""
    return templates("deapx.study.report").get_template("notebook.html").render(_overview(study, "test"))


def render(**content: Any) -> str:
    return templates("deapx.study.report").get_template("report.html").render(content)


def _overview(study: StudyData, on: str) -> dict[str, Any]:
    outcome = verdict(study, on)
    shown = study.side(on)
    return {
        "title": study.folder.resolve().name if study.folder else "Study",
        "extent": extent(study),
        "headline": outcome.headline,
        "verdict": outcome,
        "medians": tables.medians(study, shown) if outcome.problems else None,
        "ranks": tables.ranks(study, shown) if outcome.across else None,
    }


def _body(study: StudyData, on: str) -> dict[str, Any]:
    from deapx.study.report import figures

    problems = []
    for sample in study.samples(on):
        name, tests = sample.problem, study.pairs(on)
        drawn = {kind: figures.draw(study, kind, name, on) for kind in figures.kinds(study, name)}
        problems.append(
            {
                "name": name,
                "table": tables.details(study, name, on),
                "figures": {kind: embedded(figure) for kind, figure in drawn.items()},
                "logged": tables.logged(study, name),
                "pairs": tables.pairs(tests[tests.problem == name], "Pairwise tests"),
                "operators": _operators(study, name),
                "programs": [
                    _best(study, name, method, sample.sign) for method in sample.costs if study.finished(name, method)
                ],
            }
        )
    failures = study.failures.groupby(["method", "error"], sort=False)
    across = figures.ACROSS_PROBLEMS if study.friedman(on) else {}
    return {
        "problems": problems,
        "across": {kind: embedded(draw(study, on)) for kind, draw in across.items()},
        "reproduces": study.reproduces,
        "failures": [{**runs.iloc[0], "count": counted(len(runs), "run")} for _, runs in failures][:50],
        "settings": _settings(study),
        "packages": ", ".join(f"{name} {' and '.join(versions)}" for name, versions in packages(study).items()),
    }


def _best(study: StudyData, problem: str, method: str, sign: int) -> dict[str, Any]:
    """Chosen on training: choosing by the test score would flatter it."""
    records = study.finished(problem, method)
    best = records[int(np.argmin(as_costs([record["train"] for record in records], sign)))]
    scores = [f"{words} {tables.number(float(best[on]))}" for on, words in tables.ROWS.items() if best[on] is not None]
    formula = best["formula"]
    if len(formula) > _LONGEST_FORMULA:
        formula = f"{formula[:_LONGEST_FORMULA]} … ({len(formula):,} characters; runs.csv has all of it)"
    facts = [f"seed {best['seed']}", *scores, f"size {tables.number(float(best['size']))}"]
    return {"method": method, "facts": ", ".join(facts), "formula": formula}


def _operators(study: StudyData, problem: str) -> markup.Table:
    rows = []
    for method in study.methods:
        records = study.finished(problem, method)
        for name in dict.fromkeys(name for record in records for name in record["operators"]):
            counts = [record["operators"][name] for record in records if name in record["operators"]]
            uses, wins = (sum(float(own[total]) for own in counts) for total in ("uses", "successes"))
            if uses:
                rows.append([method, name, tables.number(round(uses / len(records), 0)), f"{wins / uses:.1%}"])
    note = "A success is a child that is strictly better than its parents' mean."
    return markup.Table("Operators", ["method", "operator", "uses a run", "successes"], rows, note, labels=2)


def _settings(study: StudyData) -> markup.Table:
    problems: dict[tuple[str, str], list[str]] = {}
    for entry in study.setups:
        text = "; ".join(f"{name} = {value}" for name, value in entry["shown"].items())
        problems.setdefault((entry["method"], text), []).append(entry["problem"])
    rows = [
        [method, "all" if own == study.problems else ", ".join(own), text] for (method, text), own in problems.items()
    ]
    return markup.Table("Settings", ["method", "problems", "settings"], rows, labels=3)

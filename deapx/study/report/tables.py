"""What a study's tables say."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deapx.core.display import as_csv
from deapx.core.messages import counted, printable
from deapx.pages.markup import Table, latex
from deapx.persistence.files import write_file
from deapx.study.data import StudyData, last_logged
from deapx.study.significance import ALPHA, quantile

ROWS = {"train": "training", "test": "test", "hypervolume": "hypervolume"}
BASELINES = {"constant": "a constant", "linear": "a linear model"}


def number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e7 else f"{value:.{digits}g}"


def score_name(study: StudyData, problem: str, on: str) -> str:
    return on if on == "hypervolume" else f"{ROWS[on]} {study.metric(problem)}"


def known_median(values: Any) -> float:
    """Of those that are not NaN."""
    known = np.array([value for value in values if not math.isnan(value)], dtype=float)
    return float(quantile(known, 0.5)) if len(known) else math.nan


def p_value(p: float) -> str:
    return f"{p:.2g}"


def difference(pair: Any) -> str:
    """A row of `pairs()` as its size and interval."""
    return f"{number(pair.difference, 3)} [{number(pair.low, 3)}, {number(pair.high, 3)}]"


def missed(tests: pd.DataFrame) -> str:
    """How large a difference these pairs' intervals leave room for."""
    gap = max(tests.high.max(), -tests.low.min()) + 0.0
    return "any size" if math.isinf(gap) else f"up to {number(gap, 3)}"


def _test_names(tests: pd.DataFrame) -> str:
    return " or ".join(dict.fromkeys(tests["test"])) or "no test"


def medians(study: StudyData, on: str) -> Table:
    """Methods by problems, as a paper would print it."""
    summary, tests = study.summary(on), study.pairs(on)
    names = [*study.methods, *(f"({name})" for name in BASELINES)]
    rows, strong, header = [[name] for name in names], set(), ["method"]
    for column, (problem, own) in enumerate(summary.groupby("problem", sort=False), 1):
        header.append(problem + f" ({ROWS[own.on.iloc[0]]})" * (own.on.iloc[0] != on))
        leaders = own.method[own["rank"] == own["rank"].min()]
        beaten = set(tests.worse[(tests.problem == problem) & tests.significant & tests.better.isin(leaders)])
        cells = {row.method: number(row.median) + " †" * (row.method in beaten) for row in own.itertuples()}
        cells |= {f"({name})": number(score) for name, score in study.baselines(problem, own.on.iloc[0]).items()}
        for row in rows:
            row.append(cells.get(row[0], ""))
        strong |= {(names.index(method), column) for method in leaders}
    rule = f"{_test_names(tests)}, Holm-corrected p below {ALPHA}"
    note = f"Bold: the best median. †: significantly worse than it ({rule})."
    return Table(f"Medians on {ROWS[on]}", header, [row for row in rows if any(row[1:])], note, strong=strong)


def details(study: StudyData, problem: str, on: str, narrow: bool = False) -> Table:
    """One problem's medians and quartiles, with its baselines. A narrow table has only the quartiles of `on`."""
    part = study.select([problem])
    main = part.summary(on)
    summaries = {own.on.iloc[0]: own.set_index("method") for own in map(part.summary, ROWS)}
    spread = [main.on.iloc[0]] if narrow else list(summaries)
    sides = [ROWS[rows] + " [quartiles]" * (rows in spread) for rows in summaries]
    clocks = ["seconds", "cpu_seconds"] if part.runs.cpu_seconds.notna().any() else ["seconds"]
    header = ["method", "runs", *sides, "size", " / ".join(["time", "CPU"][: len(clocks)])]
    table = Table(f"{problem}: median {study.metric(problem)}", header, [])
    for row in main.itertuples():
        runs = part.runs[part.runs.method == row.method]
        faults = f", {row.failed} failed" * bool(row.failed) + f", {row.nonfinite} not finite" * bool(row.nonfinite)
        scores = {rows: own.loc[row.method] for rows, own in summaries.items()}
        cells = [
            number(score["median"]) + f" [{number(score.q1)}, {number(score.q3)}]" * (rows in spread)
            for rows, score in scores.items()
        ]
        size, *seconds = (number(round(known_median(runs[name]), 2)) for name in ("size", *clocks))
        table.strong |= {
            (len(table.rows), column)
            for column, own in enumerate(summaries.values(), 2)
            if own["rank"][row.method] == own["rank"].min()
        }
        table.rows.append([row.method, f"{row.runs}{faults}", *cells, size, f"{' / '.join(seconds)} s"])
    baselines = [study.baselines(problem, rows) for rows in summaries]
    for name in baselines[0]:
        table.rows.append([f"({name})", "", *(number(own.get(name, math.nan)) for own in baselines), "", ""])
    if len(main) > 1 and part.samples(on)[0].paired:
        table.note = "The methods share each seed's data, so they are compared seed by seed."
    elif len(main) > 1:
        table.note = f"Kruskal-Wallis on {ROWS[main.on.iloc[0]]}: p = {p_value(main.kruskal_p.iloc[0])}."
    return table


def logged(study: StudyData, problem: str) -> Table:
    """The `run.log` columns at the end of a run. It has no rows if there are none."""
    names = study.logged(problem)
    rows = [
        [method, *(_typical([last_logged(record, name) for record in records]) for name in names)]
        for method in study.methods
        if names and (records := study.finished(problem, method))
    ]
    note = "Each run's last value: the median, or the commonest text."
    return Table(f"{problem}: logged columns", ["method", *names], rows, note)


def _typical(values: Sequence[Any]) -> str:
    texts = Counter(value for value in values if isinstance(value, str))
    numbers = [value for value in values if isinstance(value, int | float)]
    if texts.total() <= len(numbers):
        return number(known_median(numbers))
    text = printable(texts.most_common(1)[0][0])
    return text if len(text) <= 40 else f"{text[:39]}…"


def ranks(study: StudyData, on: str) -> Table:
    ranked = study.ranks(on)
    rows = [[row.method, f"{row.mean_rank:.2f}", str(row.wins), str(row.losses)] for row in ranked.itertuples()]
    problems = counted(int(ranked.problems.max()) if len(ranked) else 0, "problem")
    note = f"Medians ranked on {problems}; 1 is best. Wins and losses are significant pairs."
    if test := study.friedman(on):
        note += (
            f" Friedman's test: p = {p_value(test.p)}, with a critical difference of {test.critical_difference:.2f}."
        )
    return Table(f"Ranks on {ROWS[on]}", ["method", "mean rank", "wins", "losses"], rows, note)


def pairs(tests: pd.DataFrame, title: str) -> Table:
    tests = tests.sort_values("p", kind="stable")
    rows = [
        [row.problem, ROWS[row.on], row.better, row.worse, difference(row), f"{row.a12:.2f}", *map(p_value, both)]
        for row, *both in zip(tests.itertuples(), tests.p, tests.p_holm, strict=True)
    ]
    header = ["problem", "on", "better", "worse", f"by [{1 - ALPHA:.0%} interval]", "A12", "p", "p (Holm)"]
    note = (
        f"Tested by {_test_names(tests)}. The difference is Hodges and Lehmann's, in the metric's units. A12 is the "
        "chance that a run of the better method beats a run of the worse. Bold: significant."
    )
    strong = {(index, len(header) - 1) for index, significant in enumerate(tests.significant) if significant}
    return Table(title, header, rows, note, labels=4, strong=strong)


def export(study: StudyData, folder: Path, inside: Path) -> list[Path]:
    files = {"runs.csv": as_csv(study.runs)}
    for on in dict.fromkeys(["train", study.side("test"), *["hypervolume"] * bool(study.with_fronts)]):
        files |= {
            f"summary-{on}.csv": as_csv(study.summary(on)),
            f"pairs-{on}.csv": as_csv(study.pairs(on)),
            f"ranks-{on}.csv": as_csv(study.ranks(on)),
            f"medians-{on}.tex": latex(medians(study, on)),
            f"pairs-{on}.tex": latex(pairs(study.pairs(on), f"Pairwise tests on {ROWS[on]}")),
            f"ranks-{on}.tex": latex(ranks(study, on)),
        }
    problems = [sample.problem for sample in study.samples()]
    files["quartiles.tex"] = latex(*(details(study, problem, "test") for problem in problems))
    if logs := [logged(study, problem) for problem in problems if study.logged(problem)]:
        files["logged.tex"] = latex(*logs)
    return [write_file(folder / name, text, inside=inside) for name, text in files.items()]

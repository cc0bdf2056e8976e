"""What a study's tables say."""

import math
from pathlib import Path

import pandas as pd

from deapx.core.display import as_csv
from deapx.core.messages import counted
from deapx.persistence.files import write_file
from deapx.study.data import StudyData
from deapx.study.report.markup import Table, latex
from deapx.study.statistics import ALPHA

ROWS = {"train": "training", "test": "test"}
BASELINES = {"constant": "a constant", "linear": "a linear model"}


def number(value: float) -> str:
    if math.isnan(value):
        return "–"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e7 else f"{value:.4g}"


def p_value(p: float) -> str:
    return f"{p:.2g}"


def medians(study: StudyData, on: str) -> Table:
    """Methods by problems, as a paper would print it."""
    summary, tests = study.summary(on), study.pairs(on)
    names = [*study.methods, *(f"({name})" for name in BASELINES)]
    rows, strong, header = [[name] for name in names], set(), ["method"]
    for column, (problem, own) in enumerate(summary.groupby("problem", sort=False), 1):
        header.append(problem + " (training)" * (own.on.iloc[0] != on))
        leaders = own.method[own["rank"] == own["rank"].min()]
        beaten = set(tests.worse[(tests.problem == problem) & tests.significant & tests.better.isin(leaders)])
        cells = {row.method: number(row.median) + " †" * (row.method in beaten) for row in own.itertuples()}
        cells |= {f"({name})": number(score) for name, score in study.baselines(problem, own.on.iloc[0]).items()}
        for row in rows:
            row.append(cells.get(row[0], ""))
        strong |= {(names.index(method), column) for method in leaders}
    note = f"Bold: the best median. †: significantly worse than it (Kruskal-Wallis, Holm-corrected p below {ALPHA})."
    return Table(f"Medians on {ROWS[on]}", header, [row for row in rows if any(row[1:])], note, strong=strong)


def details(study: StudyData, problem: str, on: str, narrow: bool = False) -> Table:
    """One problem's medians and quartiles, with its baselines. A narrow table has only the quartiles of `on`."""
    part = study.select([problem])
    main = part.summary(on)
    summaries = {own.on.iloc[0]: own.set_index("method") for own in (part.summary("train"), part.summary("test"))}
    spread = [main.on.iloc[0]] if narrow else list(summaries)
    header = ["method", "runs", *(ROWS[rows] + " [quartiles]" * (rows in spread) for rows in summaries), "size", "time"]
    table = Table(f"{problem}: median {study.metric(problem)}", header, [])
    for row in main.itertuples():
        runs = part.runs[part.runs.method == row.method]
        faults = f", {row.failed} failed" * bool(row.failed) + f", {row.nonfinite} not finite" * bool(row.nonfinite)
        scores = {rows: own.loc[row.method] for rows, own in summaries.items()}
        cells = [
            number(score["median"]) + f" [{number(score.q1)}, {number(score.q3)}]" * (rows in spread)
            for rows, score in scores.items()
        ]
        size, seconds = (number(round(runs[name].dropna().median(), 2)) for name in ("size", "seconds"))
        table.strong |= {
            (len(table.rows), column)
            for column, own in enumerate(summaries.values(), 2)
            if own["rank"][row.method] == own["rank"].min()
        }
        table.rows.append([row.method, f"{row.runs}{faults}", *cells, size, f"{seconds} s"])
    baselines = [study.baselines(problem, rows) for rows in summaries]
    for name in baselines[0]:
        table.rows.append([f"({name})", "", *(number(own.get(name, math.nan)) for own in baselines), "", ""])
    if len(main) > 1:
        table.note = f"Kruskal-Wallis on {ROWS[main.on.iloc[0]]}: p = {p_value(main.kruskal_p.iloc[0])}."
    return table


def ranks(study: StudyData, on: str) -> Table:
    ranked = study.ranks(on)
    rows = [[row.method, f"{row.mean_rank:.2f}", str(row.wins), str(row.losses)] for row in ranked.itertuples()]
    problems = counted(int(ranked.problems.max()) if len(ranked) else 0, "problem")
    note = f"Medians ranked on {problems}; 1 is best. Wins and losses are significant pairs."
    return Table(f"Ranks on {ROWS[on]}", ["method", "mean rank", "wins", "losses"], rows, note)


def pairs(tests: pd.DataFrame, title: str) -> Table:
    tests = tests.sort_values("p", kind="stable")
    rows = [
        [row.problem, ROWS[row.on], row.better, row.worse, f"{row.a12:.2f}", p_value(row.p), p_value(row.p_holm)]
        for row in tests.itertuples()
    ]
    header = ["problem", "on", "better", "worse", "A12", "p", "p (Holm)"]
    note = "A12 is the chance that a run of the better method beats a run of the worse. Bold: significant."
    strong = {(index, len(header) - 1) for index, significant in enumerate(tests.significant) if significant}
    return Table(title, header, rows, note, labels=4, strong=strong)


def export(study: StudyData, folder: Path) -> list[Path]:
    files = {"runs.csv": as_csv(study.runs)}
    for on in dict.fromkeys(["train", study.side("test")]):
        files |= {
            f"summary-{on}.csv": as_csv(study.summary(on)),
            f"pairs-{on}.csv": as_csv(study.pairs(on)),
            f"ranks-{on}.csv": as_csv(study.ranks(on)),
            f"medians-{on}.tex": latex(medians(study, on)),
            f"pairs-{on}.tex": latex(pairs(study.pairs(on), f"Pairwise tests on {ROWS[on]}")),
            f"ranks-{on}.tex": latex(ranks(study, on)),
        }
    files["quartiles.tex"] = "\n".join(latex(details(study, sample.problem, "test")) for sample in study.samples())
    return [write_file(folder / name, text) for name, text in files.items()]

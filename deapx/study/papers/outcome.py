"""What a reproduction has found so far: its claims, tables and figures, for a terminal, a page and a manual."""

import functools
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from deapx.core.errors import check_choice
from deapx.core.messages import counted, enumerated
from deapx.pages import markup
from deapx.pages.html import embedded
from deapx.persistence.files import user_path, write_file
from deapx.study.data import MARKER
from deapx.study.papers.base import CONFIRMED, CONTRADICTED, NOT_CONFIRMED, NOT_RUN, Claim, Experiment, Paper, all_pairs
from deapx.study.papers.lahc import LAHC, LAHC_TREES
from deapx.study.papers.operators import OPERATORS
from deapx.study.report import page, tables, terminal
from deapx.study.report.verdict import extent, verdict
from deapx.study.results import Study
from deapx.study.significance import ALPHA
from deapx.study.store import MANIFEST, read_versioned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPERS = {paper.name: paper for paper in (LAHC, OPERATORS, LAHC_TREES)}
_COLOURS = {CONFIRMED: "green", NOT_CONFIRMED: "yellow", CONTRADICTED: "red", NOT_RUN: "dim"}


def folder_of(folder: Path, paper: Paper, experiment: Experiment) -> Path:
    return folder if len(paper.experiments) == 1 else folder / f"experiment-{experiment.name}"


@dataclass(frozen=True)
class Finding:
    claim: str
    status: str
    evidence: str
    rule: str
    seeds: int


class Reproduction:
    """A reproduction's folder. If it is not complete, each experiment rests on the seeds that all its set-ups have."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = user_path(folder)
        marker = read_versioned(self.folder / MARKER)
        self.paper = PAPERS[check_choice("reproduction", marker.get("name"), PAPERS)]
        self.quick = bool(marker.get("quick"))
        folders = {own.name: folder_of(self.folder, self.paper, own) for own in self.paper.experiments}
        self.studies = {name: Study.load(path) for name, path in folders.items() if (path / MANIFEST).exists()}
        """Each experiment that has been started, by its name."""
        self._balanced = {
            own.name: study.balanced()
            for own in self.paper.experiments
            if (study := self.studies.get(own.name)) and _has_every_setup(study, own)
        }
        self._begun = [
            (experiment, study)
            for experiment in self.paper.experiments
            if (study := self._balanced.get(experiment.name)) and study.records
        ]

    @functools.cached_property
    def findings(self) -> list[Finding]:
        return [self._judge(claim, own.name) for own in self.paper.experiments for claim in own.claims]

    def _judge(self, claim: Claim, experiment: str) -> Finding:
        study = self._balanced.get(experiment)
        seeds = len(study.setups[0]["seeds"]) if study else 0
        if not study or not seeds:
            status, evidence = NOT_RUN, "No seed of this experiment is complete yet."
        elif len(study.failures):
            status, evidence = NOT_CONFIRMED, f"{counted(len(study.failures), 'run')} failed."
        else:
            status, evidence = claim.judge(study)
            evidence += f" From {counted(seeds, 'seed')}"
            if self.quick or not all(sample.decisive for sample in study.samples()):
                status = NOT_CONFIRMED
                evidence += " at a tiny budget, which decides nothing" if self.quick else ", too few to decide"
            evidence += "."
        return Finding(claim.text, status, evidence, claim.rule, seeds)

    @property
    def headline(self) -> str:
        if not self.findings:
            return verdict(self._begun[0][1], "test").headline if self._begun else "No seed is complete yet."
        counts = Counter(finding.status for finding in self.findings)
        shares = enumerated(
            [f"{counts[status]} {status}" for status in _COLOURS if status != NOT_RUN or counts[status]]
        )
        return f"The paper's {len(self.findings)} claims: {shares}."

    @property
    def cautions(self) -> list[str]:
        cautions = ["This is the quick form. Its budgets are tiny, so it says nothing about the methods."] * self.quick
        if missing := sum(study.missing for study in self.studies.values()):
            cautions.append(f"Still to do: {counted(missing, 'run')}. Only seeds that every set-up has done count.")
        if failed := sum(len(study.failures) for study in self.studies.values()):
            cautions.append(f"{counted(failed, 'run')} failed.")
        return cautions

    def summary(self) -> Group:
        """For a terminal."""
        parts: list[RenderableType] = []
        for experiment, study in self._begun:
            parts += [Text(experiment.title, style="bold underline"), Text(f"{extent(study)}.\n", style="dim")]
            for table in [tables.medians(study, _sides(study)[-1]), *(make(study) for make in experiment.tables)]:
                parts += [terminal.table(table), Text()]
        for finding in self.findings:
            label = (f"{finding.status}: ", _COLOURS[finding.status])
            parts.append(Text.assemble(label, (finding.claim, "bold"), f" {finding.evidence}\n"))
        return Group(*parts, *(Text(text, style="yellow") for text in self.cautions), Text(self.headline, style="bold"))

    def report(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Write the HTML page. Also `results.md` with its figures, and each experiment's own page, in the folder."""
        from deapx.pages.panels import image

        parts, many = [], len(self.paper.experiments) > 1
        target = Path(path or self.folder / "report.html")
        for experiment, study in self._begun:
            drawn: dict[str, Figure] = {name: draw(study) for name, (_, draw) in experiment.figures.items()}
            for name, figure in drawn.items():
                for kind in ("svg", "png"):
                    write_file(self.folder / f"{name}.{kind}", image(figure, kind), inside=self.folder)
            parts.append(
                {
                    "title": experiment.title,
                    "text": f"{verdict(study, 'test').headline} {extent(study)}.",
                    "link": many and Path(os.path.relpath(self._page_of(experiment, study), target.parent)).as_posix(),
                    "figures": [(experiment.figures[name][0], embedded(figure)) for name, figure in drawn.items()],
                    "tables": self._tables(experiment, study) if many else [make(study) for make in experiment.tables],
                }
            )
        write_file(self.folder / "results.md", self.markdown(), inside=self.folder)
        opening = {
            "title": self.paper.title,
            "headline": self.headline,
            "cautions": self.cautions,
            "findings": self.findings,
            "parts": parts,
            "assumptions": self.paper.assumptions,
        }
        if many or not self._begun:
            done = counted(sum(len(study.records) for _, study in self._begun), "run")
            html = page.render(**opening, extent=f"{done} in {counted(len(parts), 'experiment')}")
        else:
            html = page.report(self._begun[0][1], "test", **opening)
        return write_file(target, html, inside=None if path else self.folder)

    def export(self) -> None:
        """Write each experiment's tables into its folder."""
        for study in self.studies.values():
            tables.export(study, Path(study.folder or "", "tables"), inside=self.folder)

    def _page_of(self, experiment: Experiment, study: Study) -> Path:
        path = folder_of(self.folder, self.paper, experiment) / "report.html"
        return write_file(path, page.report(study, "test"), inside=self.folder)

    def markdown(self) -> str:
        text = markup.markdown_text
        blocks = [f"# {self.paper.title}", text(" ".join([self.headline, *self.cautions]))]
        if self.findings:
            rows = [[finding.claim, finding.status, finding.evidence] for finding in self.findings]
            strong = {(row, 1) for row in range(len(rows))}
            claims = markup.Table("Claims", ["claim", "outcome", "evidence"], rows, labels=3, strong=strong)
            blocks.append(markup.markdown(claims).removeprefix("#"))
        for experiment, study in self._begun:
            blocks += [
                f"## {experiment.title}",
                text(" ".join([f"{extent(study)}.", *verdict(study, "test").cautions])),
            ]
            blocks += [f"![{caption}]({name}.svg)\n\n{caption}" for name, (caption, _) in experiment.figures.items()]
            blocks += map(markup.markdown, self._tables(experiment, study))
        if self.findings:
            rules = (f"- **{text(finding.claim)}** {text(finding.rule)}" for finding in self.findings)
            blocks += ["## Rules", f"A win or a difference is a Kruskal-Wallis p below {ALPHA}.", "\n".join(rules)]
        blocks += ["## Assumptions", "\n".join(f"- {assumption}" for assumption in self.paper.assumptions)]
        return "\n\n".join(block.strip() for block in blocks) + "\n"

    def _tables(self, experiment: Experiment, study: Study) -> list[markup.Table]:
        found = [*(make(study) for make in experiment.tables), *(tables.medians(study, on) for on in _sides(study))]
        if len(self.paper.experiments) == 1:
            found.append(tables.ranks(study, "test"))
        else:
            tests = all_pairs(study)
            found.append(tables.pairs(tests[tests.p < ALPHA], "Pairs that differ before any correction"))
        return [table for table in found if table.rows]

    def __repr__(self) -> str:
        return terminal.plain(self.summary())


def _has_every_setup(study: Study, experiment: Experiment) -> bool:
    planned = {(problem, method) for problem in experiment.problems for method in experiment.design(problem, False)[1]}
    return planned <= {(entry["problem"], entry["method"]) for entry in study.setups}


def _sides(study: Study) -> list[str]:
    return list(dict.fromkeys(["train", study.side("test")]))

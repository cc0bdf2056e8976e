"""A study's summary for a terminal."""

import io

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from deapx.pages import markup
from deapx.study.data import StudyData
from deapx.study.report import tables
from deapx.study.report.verdict import extent, verdict


def summary(study: StudyData, on: str = "test") -> Group:
    """The tables, then the verdict: the end is what stays on the screen."""
    outcome = verdict(study, on)
    parts: list[RenderableType] = []
    for problem, text in outcome.problems.items():
        sources = tables.details(study, problem, on, narrow=True), tables.logged(study, problem)
        parts += [*(table(source) for source in sources if source.rows), Text(f"{text}\n")]
    if outcome.across:
        parts += [table(tables.ranks(study, study.side(on))), Text(f"{outcome.across}\n")]
    for first in study.failures.drop_duplicates("error").head(5).itertuples():
        parts.append(Text(f"{first.method} on {first.problem}, seed {first.seed}: {first.error}", style="red"))
    parts += [Text(f"{extent(study)}.", style="dim"), *(Text(text, style="yellow") for text in outcome.cautions)]
    return Group(*parts, Text(outcome.headline, style="bold"))


def table(source: markup.Table) -> Group:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(source.header):
        words = index < source.labels
        whole = not words and len(source.header) <= 7  # in a narrow terminal, names fold before numbers do
        drawn.add_column(Text(name), justify="left" if words else "right", overflow="fold", no_wrap=whole)
    for row, cells in enumerate(source.rows):
        drawn.add_row(
            *(Text(cell, "bold" if (row, index) in source.strong else "") for index, cell in enumerate(cells))
        )
    return Group(Text(source.title, style="bold"), drawn, *[Text(source.note, style="dim")] * bool(source.note))


def show(content: RenderableType) -> None:
    if (console := Console()).is_terminal:
        console.print(content)
    else:
        print(plain(content))


def plain(content: RenderableType) -> str:
    buffer = io.StringIO()
    Console(file=buffer, width=120, color_system=None, force_jupyter=False).print(content)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())

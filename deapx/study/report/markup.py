"""A table of text cells, and its LaTeX and Markdown forms. Users' names stay text in each."""

import re
from dataclasses import dataclass, field

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after a row's \\ they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "\n": " ",
    "\r": " ",
}


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    labels: int = 1
    """How many columns, from the left, hold words and not numbers."""
    strong: set[tuple[int, int]] = field(default_factory=set)
    """The (row, column) of each cell to set in bold."""


def latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    def line(index: int, cells: list[str]) -> str:
        texts = (rf"\textbf{{{escaped(c)}}}" if (index, i) in table.strong else escaped(c) for i, c in enumerate(cells))
        return " & ".join(texts) + r" \\"

    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(f'{table.title}. {table.note}'.strip())}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(-1, table.header),
        r"\midrule",
        *(line(index, row) for index, row in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", " ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")


def markdown(table: Table) -> str:
    def line(index: int, cells: list[str]) -> str:
        texts = (
            f"**{markdown_text(c)}**" if (index, i) in table.strong else markdown_text(c) for i, c in enumerate(cells)
        )
        return f"| {' | '.join(texts)} |"

    rule = ["---"] * table.labels + ["--:"] * (len(table.header) - table.labels)
    lines = [line(-1, table.header), line(-1, rule), *(line(index, row) for index, row in enumerate(table.rows))]
    return "\n".join([f"### {markdown_text(table.title)}", "", *lines, "", markdown_text(table.note)]).strip() + "\n"

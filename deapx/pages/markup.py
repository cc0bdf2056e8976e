"""A table of text cells, and its LaTeX and Markdown forms. Users' names stay text in each."""

import re
import unicodedata
from dataclasses import dataclass, field

from anyascii import anyascii
from pylatexenc.latexencode import unicode_to_latex

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after a row's \\ they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# Of pylatexenc's commands, these need no package. The second lot need the T1 fonts, which every LaTeX has.
_PLAIN_LATEX = re.compile("[¡-ňŊ-žΑ-ΡΣ-Ωά-ώϑϕϵ–—‘’“”†‡•…‰′⁰ⁱ⁴-ⁿ₀-₎€℃ℓ™←-↔⇒∀∂∃∆∇∈∏∑−∘√∝∞∧-∫≈≠≡≤≥⊂⊃⊕⊗⋅]")
_T1_LATEX = "«»ÐÞðþĄąĐđĘęĮįŊŋŲų"
_LATEX_ROWS = 40  # a float cannot run over a page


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


def latex_text(text: str) -> str:
    """What pdflatex has no letters for, such as Cyrillic or Chinese, is spelt in Latin ones."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", text)))


def _latex_character(character: str) -> str:
    if character.isascii():
        return _LATEX.get(character, character if character.isprintable() else " ")
    if _PLAIN_LATEX.match(character):
        command = unicode_to_latex(character, unknown_char_policy="ignore", unknown_char_warning=False)
        font = r"\fontencoding{T1}\selectfont" * (character in _T1_LATEX)
        return f"{{{font}{command}}}"
    return latex_text(anyascii(character) or "?")


def latex(*tables: Table) -> str:
    """A float for each table, or several for a long one. With graphicx loaded, a wide one shrinks to fit."""
    parts = [(table, start) for table in tables for start in range(0, max(1, len(table.rows)), _LATEX_ROWS)]
    floats = [_latex_float(table, start) for table, start in parts]
    # LaTeX can hold back only so many floats.
    return "\\clearpage\n".join("\n".join(floats[first : first + 10]) for first in range(0, len(floats), 10))


def _latex_float(table: Table, start: int) -> str:
    def line(index: int, cells: list[str]) -> str:
        escaped = enumerate(map(latex_text, cells))
        texts = (rf"\textbf{{{text}}}" if (index, column) in table.strong else text for column, text in escaped)
        return " & ".join(texts) + r" \\"

    caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}".strip()
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(caption)}}}",
        rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(-1, table.header),
        r"\midrule",
        *(line(index, row) for index, row in enumerate(table.rows[start : start + _LATEX_ROWS], start)),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\smallskip\usebox0",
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

import base64
import csv
import math
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from deapx.core.errors import OptionError, StorageError
from deapx.pages import markup
from deapx.study.report import tables

NASTY = ["<script>alert(1)</script>", "=1+1", "_a $\\b$ & 5% [red]|x"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def nasty(made_up):
    scores = dict(zip(NASTY, ([1, 2, 3, None], [2, 3, 1e300, math.inf], [math.nan, 4, 5, 6]), strict=True))
    return made_up({'"><img src=x>': scores, "plain": scores}, baselines={"constant": 4, "linear": 2})


def test_the_page_is_self_contained_opens_with_the_verdict_and_keeps_names_as_text(nasty, tmp_path):
    html = nasty.report(tmp_path / "page.html").read_text(encoding="utf-8")
    page = Page(html)
    assert not page.tags & {"script", "link", "boom", "here"}
    assert all(link.startswith(("data:image/svg+xml;base64,", "#")) for link in page.links)
    assert html.index(nasty.verdict().splitlines()[0]) < html.index("<table>")
    assert all(text in page.text for text in [*NASTY, "Traceback <here>", "-x < 0"])
    images = [ElementTree.fromstring(base64.b64decode(link.split(",")[1])) for link in page.links if link[0] != "#"]
    assert len(images) == 2 + 2 * 3
    for image in images:
        assert all(name in "".join(image.itertext()) for name in NASTY)


def test_notebook_and_terminal_keep_names_as_text(nasty):
    page = Page(nasty._repr_html_())
    assert not page.tags & {"script", "img"}
    assert all(name in page.text and name in repr(nasty) for name in NASTY)


def test_csv_holds_no_formula_and_keeps_numbers_exact(made_up, tmp_path):
    made_up({"@p": {"=1+1": [-0.1 - 0.2], " +cmd": [2]}}).export(tmp_path)
    with (tmp_path / "runs.csv").open(newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["problem"], first["method"], first["formula"], second["method"]) == (
        "'@p",
        "'=1+1",
        "'-x < 0",
        "' +cmd",
    )
    assert float(first["train"]) == -0.1 - 0.2


def test_latex_and_markdown_escape_names(nasty):
    assert r"\_a \$\textbackslash{}b\$ \& 5\% {[}red{]}\textbar{}x &" in nasty.latex()
    markdown = markup.markdown(tables.medians(nasty, "test"))
    assert "<" not in markdown
    assert r"\_a $\\b$ &amp; 5% \[red\]\|x" in markdown


def test_the_table_marks_the_best_and_the_significantly_worse(made_up):
    study = made_up({"p": {"a": range(11), "b": range(1, 12), "c": range(50, 61)}}, baselines={"constant": 70})
    table = tables.medians(study, "test")
    assert table.rows == [["a", "5"], ["b", "6"], ["c", "55 †"], ["(constant)", "70"]]
    assert table.strong == {(0, 1)}


def test_figures_draw_the_medians_and_baselines(made_up):
    study = made_up({"p": {"a": [0.5, 0.6, 0.9], "b": [0.7, 0.8, 0.85]}}, maximise=True, baselines={"constant": 0.4})
    assert isinstance(study.figure("boxes"), Figure)
    upright = {line.get_xdata()[0] for line in study.figure("boxes").axes[1].get_lines() if len(line.get_xdata()) == 2}
    assert upright == {0.6, 0.8, 0.4}
    assert [line.get_ydata()[-1] for line in study.figure("convergence").axes[1].get_lines()] == [0.6, 0.8, 0.4]
    assert [line.get_ydata()[-1] for line in study.figure("probabilities").axes[0].get_lines()] == pytest.approx(
        [0.7, 0.3]
    )
    with pytest.raises(OptionError, match="Did you mean 'boxes'"):
        study.figure("box")


@pytest.mark.parametrize("scores", [[], [None], [math.inf], [0, 0]])
def test_a_study_with_nothing_to_draw_still_reports(made_up, tmp_path, scores):
    study = made_up({"p": {"a": scores, "b": scores}}, tested=False)
    headline = study.verdict().splitlines()[0]
    assert headline in study.report(tmp_path / "page.html").read_text(encoding="utf-8")
    assert headline in repr(study)
    assert headline in study._repr_html_()
    assert tmp_path / "runs.csv" in study.export(tmp_path)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_pdflatex_compiles_every_table_whatever_the_names(made_up, tmp_path):
    def log(method, record):
        record["log"] = {"τ_%": 0.5, "état": "жарко"}

    names = [*NASTY, "ε-greedy", "ΔT", "CO₂", "[ą]", "*中文\0🔥"]
    scores = {name: [index, index + 1, math.inf] for index, name in enumerate(names)}
    study = made_up({"Größe ≤ 5 µm": scores, "ℝ²": scores}, edit=log)
    files = [path for path in study.export(tmp_path) if path.suffix == ".tex"]
    every_character = markup.latex_text("".join(map(chr, range(0x2400))))
    body = "".join(f"\\input{{{path.name}}}\n" for path in files) + every_character.replace("}{", "}\n{")
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="ascii")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert (len(files), done.returncode) == (8, 0), done.stdout[-1000:]


def test_latex_keeps_the_meaning_of_names_and_splits_long_tables():
    assert markup.latex_text("ΔT, CO₂, Жук") == r"{\ensuremath{\Delta}}T, CO{\ensuremath{_2}}, Zhuk"
    text = markup.latex(markup.Table("Long", ["n"], [[str(row)] for row in range(100)], strong={(99, 0)}))
    assert (text.count(r"\begin{table}"), text.count(r"\\"), r"\textbf{99}" in text) == (3, 103, True)


def test_a_sweep_is_drawn_against_its_values(made_up, tmp_path):
    study = made_up({"p": {f"lahc:history={history}": [(0, 1 / history)] for history in (100, 1, 10)} | {"dlas": [5]}})
    (axes,) = study.figure("sweep").axes
    assert axes.get_lines()[0].get_xydata().tolist() == [[1, 1], [10, 0.1], [100, 0.01]]
    assert (axes.get_xlabel(), axes.get_xscale()) == ("algorithm history", "log")
    assert 'alt="p: sweep"' in study.report(tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(OptionError, match="differ in one option"):
        study.select(methods=["dlas"]).figure("sweep")


def test_the_critical_difference_diagram_joins_methods_that_do_not_differ(made_up):
    study = made_up({f"p{index}": {"a": [1], "b": [2], "c": [3]} for index in range(6)})
    bars = [line for line in study.figure("critical-difference").axes[0].get_lines() if len(line.get_xdata()) == 2]
    assert [list(bar.get_xdata()) for bar in bars] == [[1, 2], [2, 3]]
    assert "a ranks significantly better than c (Friedman's test, p = 0.0025)" in study.verdict()


def test_cpu_seconds_stand_beside_wall_seconds(made_up):
    study = made_up({"p": {"a": [1, 2]}}, edit=lambda method, record: record.update(cpu_seconds=0.25))
    assert study.runs.cpu_seconds.tolist() == [0.25, 0.25]
    assert "0.5 / 0.25 s" in repr(study)
    assert "1.0 s, or 0.5 s of CPU time" in repr(study)
    assert "CPU" not in repr(made_up({"p": {"a": [1, 2]}}))


def test_a_report_is_not_written_through_links_out_of_its_folder(made_up, tmp_path):
    study, thesis = made_up({"p": {"a": [1]}}, folder=tmp_path / "received"), tmp_path / "thesis.txt"
    thesis.write_text("precious")
    (study.folder / "report.html").symlink_to(thesis)
    (study.folder / "tables").symlink_to(tmp_path)
    assert "<html" in study.report().read_text(encoding="utf-8")
    with pytest.raises(StorageError, match="leads out of"):
        study.export()
    assert (thesis.read_text(), (tmp_path / "runs.csv").exists()) == ("precious", False)

import pytest
import typer
from typer.testing import CliRunner

from deapx.cli.grammar import grammar
from deapx.core.errors import GrammarError, OptionError

app = typer.Typer()
app.command()(grammar)


@pytest.fixture
def show(tmp_path):
    def run(text, *options):
        (tmp_path / "g.bnf").write_text(text, encoding="utf-8")
        return CliRunner().invoke(app, [str(tmp_path / "g.bnf"), *options], catch_exceptions=False).stdout

    return run


def test_shows_rules_depths_and_samples(show):
    text = "<e> ::= <e>+<e> | x<i>\n<i> ::= GE_RANGE:n\n\n<spare> ::= <i>"
    output = show(text, "--range", "n=7", "--samples", "3")
    assert [line.split() for line in output.splitlines()[1:4]] == [
        ["<e>", "1", "2", "3", "recursive"],
        ["<i>", "2", "7", "2", "2"],
        ["<spare>", "4", "1", "3", "3", "(never", "used)"],
    ]
    assert output.count("\n  x") == 3
    assert output == show(text, "--range", "n=7", "--samples", "3")
    assert output != show(text, "--range", "n=7", "--samples", "3", "--seed", "1")


def test_samples_a_grammar_that_doubles_at_every_level(show):
    rules = "".join(f"<r{n}> ::= <r{n + 1}> | <r{n + 1}><r{n + 1}>\n" for n in range(80))
    assert show(rules + "<r80> ::= x").count("depth 82") == 5


def test_grammar_text_stays_text(show):
    assert r"[red]\x1b[2J" in show(r"<s> ::= [red]\x1b[2J")


def test_blocks_are_indented_on_request(show):
    text = r"<s> ::= if a:{:\nb\nc\n:}"
    assert show(text, "--indent").endswith("  if a:\n    b\n    c\n")
    assert "  if a:{:\n" in show(text) and "give --indent" in show(text)


def test_a_dropped_alternative_is_pointed_out(show):
    assert "(a blank alternative is dropped)" in show("<s> ::= | a")


def test_errors(show):
    with pytest.raises(GrammarError, match=r"Line 1.*--range"):
        show("<s> ::= GE_RANGE:n")
    with pytest.raises(OptionError, match="NAME=N"):
        show("<s> ::= GE_RANGE:n", "--range", "n")

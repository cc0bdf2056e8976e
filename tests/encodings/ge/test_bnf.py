import random

import pytest

from deapx.core.errors import DeapxError, GrammarError, OptionError
from deapx.encodings.ge import GE, Grammar, bnf


def choices(text, **options):
    grammar = Grammar(text, **options)
    return [grammar.map([choice, 0, 0]).phenotype for choice in range(len(grammar.rules[0].alternatives))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<s> ::= a  b |  c|a  b", ["a  b", "c", "a  b"]),
        ("<s>::=a|\n  b\n  |c\n", ["a", "b", "c"]),
        ("<s> ::= a  \n\t b | ' c '\n' d'", ["a\nb", " c \n d"]),
        ("<s>\n  ::= <t> | b <t> ::= a", ["a", "b"]),
        ("# <old> ::= z\n<s> ::= a # it's | not\n | b", ["a", "b"]),
        ("""<s> ::= "|" | '#' | "<s>" | "'" | '"' | "" | | '<t>::='""", ["|", "#", "<s>", "'", '"', "", "<t>::="]),
        ("<s> ::= a < b | a <= b > c | <> | <<t>>\n<t> ::= t", ["a < b", "a <= b > c", "<>", "<t>"]),
        (r"<s> ::= '\' | \n | '\t' | \\n | \d", ["\\", "\n", "\t", r"\n", r"\d"]),
        (r"<s> ::= \x41\101\u00e9\N{BULLET} | \x4", ["AAé•", r"\x4"]),
        ("<é> ::= é | 日本\\t😀", ["é", "日本\t😀"]),
        ("<s> ::= a | GE_RANGE:3 | 'GE_RANGE:3' | GE_RANGE:n # two", ["a", "0", "1", "2", "GE_RANGE:3", "0", "1"]),
    ],
)  # fmt: skip
def test_dialect(text, expected):
    assert choices(text, ranges={"n": 2}) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rule"),
        ("hello\n<s> ::= a", "Line 1: text before the first rule"),
        ("<s> ::= a |\n <exp>\n<expr> ::= b", "Line 2: <exp> is not defined. Did you mean 'expr'"),
        ("<s> ::= a\n\n<s> ::= b", "Line 3: <s> is already defined on line 1"),
        ("<s> ::= a\n| 'b\n'", "Line 2: the quote ' is never closed"),
        ("<s> ::= <a>\n<a> ::= <b>x\n<b> ::= <a>|<b>", "Line 2: <a> can never finish"),
        ("<s> ::= a\n<t> ::= |", "Line 2: <t> has no alternatives"),
        ("<s> ::= GE_RANGE:0", "no alternatives"),
        ("<s> ::= GE_RANGE:columns", "Line 1: the range 'columns' has no value"),
        ("<s> ::= GE_RANGE:3<s>", "whole alternative"),
        ("<s> ::= GE_RANGE:" + "9" * 5000, "limit"),
        (r"<s> ::= \N{NO SUCH THING}", "not a character"),
        (r"<s> ::= \UFFFFFFFF", "not a character"),
        (r"<s> ::= \ud800", "surrogate"),
        ("".join(f"<r{n}> ::= <r{n + 1}><r{n + 1}>\n" for n in range(99)) + "<r99> ::= ''", "expansions, the limit"),
        (" " * (bnf.MAX_CHARACTERS + 1), "limit"),
        (b"<s> ::= a", "is text"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(GrammarError, match=message):
        Grammar(text)


@pytest.mark.parametrize("limit", ["MAX_TOKENS", "MAX_RULES", "MAX_ALTERNATIVES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(bnf, limit, 5)
    with pytest.raises(GrammarError, match=r"more than 5 .*limit"):
        Grammar("".join(f"<r{n}> ::= a\n" for n in range(6)))


def test_long_runs_of_one_character_are_one_piece():
    assert choices("<s> ::= " + "<" * 2_000_000) == ["<" * 2_000_000]
    assert choices("<s> ::= a" + " \n" * 2_000_000 + "b") == ["a" + "\n" * 2_000_000 + "b"]


def test_bad_ranges():
    with pytest.raises(OptionError, match="range n must be a whole number"):
        Grammar("<s> ::= GE_RANGE:n", {"n": 2.5})


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_as_people_save_them(tmp_path, newline, mark):
    text = "# note\n<s> ::= é\n  b |\n  <t>\n<t> ::= c\n"
    saved = mark + text.replace("\n", newline)
    (tmp_path / "g.bnf").write_bytes(saved.encode())
    assert Grammar.from_file(tmp_path / "g.bnf").rules == Grammar(saved).rules == Grammar(text).rules


def test_bad_files(tmp_path):
    (tmp_path / "latin.bnf").write_bytes("<s> ::= é".encode("latin-1"))
    (tmp_path / "broken.bnf").write_text("<s> ::= <t>")
    for name, message in [("latin", "not UTF-8"), ("broken", "broken.bnf: Line 1"), ("absent", "Cannot read")]:
        with pytest.raises(GrammarError, match=message):
            Grammar.from_file(tmp_path / f"{name}.bnf")


def test_fuzz_gives_a_working_grammar_or_our_error(oracle):
    rng, accepted = random.Random(2), 0
    pieces = [
        "<a>",
        "<b>",
        "|",
        "|",
        "|",
        "x",
        "é",
        " ",
        "\n",
        "''",
        "'|'",
        "\\",
        "#",
        "<",
        '"',
        "GE_RANGE:2",
        "<b>::=",
    ]
    for _ in range(1500):
        text = "\n".join(f"<{name}> ::= " + "".join(rng.choices(pieces, k=rng.randrange(9))) for name in "ab")
        try:
            grammar = Grammar(text)
        except DeapxError:
            continue
        accepted += 1
        toolbox = GE(grammar).text_toolbox(len)
        genome = toolbox.individual()
        assert genome.phenotype == oracle(grammar, genome).text == toolbox.parse(genome.phenotype).phenotype
    assert 100 < accepted < 1400

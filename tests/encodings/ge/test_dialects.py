import pytest

from deapx.core.errors import GrammarError
from deapx.encodings.ge import Grammar


@pytest.mark.parametrize(
    ("text", "system", "rewritten", "phenotype"),
    [
        ("(<o>)\n<o> ::= | <s>", "PODI", '(<o>)\n<o> ::= "" | <s>', "()"),
        ("a<e>\n<e> ::= ", "alogos", 'a<e>\n<e> ::= ""', "a"),
        ("a\n<s> ::= b", "alogos", "a | b", "a"),
        ('"\n"', "alogos", r'"\n"', "\n"),
        ("<GECodonValue[1,10]>", "GEVA", "GE_RANGE:10", "0"),
        ("<GECodonValue(1, 10)>", "GEVA", '"<GECodonValue(1, 10)>"', "<GECodonValue(1, 10)>"),
        ("a<GEXOMarker>", "libGE", "a<GEXOMarker>\n<GEXOMarker> ::= ''", "a"),
        (r"(a \| b) | c", "PODI", '(a "|" b) | c', "(a | b)"),
        (r"a \# b", "GEVA", 'a "#" b', "a # b"),
        (r"f(\"a\")", "GEVA", """f('"a"')""", 'f("a")'),
        (r'"say \"a\" now"', "EBNF", """'say "a" now'""", 'say "a" now'),
        (r"f(\'a\')", "GEVA", """f("'a'")""", "f('a')"),
        (r'"q \<= 1"', "libGE", r'"q \\<= 1"', r"q \<= 1"),
        (r"a \> b", "GEVA", "a > b", "a > b"),
        (r"\<b\>", "GEVA", '"<b>"', "<b>"),
        ("a \\\n b", "GEVA", "a \\\\\n b", "a \\\nb"),
        ("a \\\n | b", "GEVA", "a\n | b", "a"),
        ('f("<c>")\n<c> ::= a | b', "PODI", """f('"'<c>'"')\n<c> ::= a | b""", 'f("a")'),
        ("f('<c>', <c>)\n<c> ::= a", "GRAPE", 'f("<"c">", <c>)\n<c> ::= a', "f(<c>, a)"),
        ('"<c>"\n<c> ::= a', "SGE", '"<c>"<c>\n<c> ::= a', "<c>a"),
        (r"a\eb_div_\ebb", "SGE", 'a"|"_div_"|"b', "a|_div_|b"),
        (r"a \le b", "SGE", r"a '\le' b", r"a \le b"),
        (r"a\gb", "SGE", "a>b", "a>b"),
        ("conv [filters,int,1,32,256]", "DENSER", "conv [1,2]", "conv [1,2]"),
        ("<a b>\n<a b> ::= c", "textbook BNF", "<a_b>\n<a_b> ::= c", "c"),
        ("t\nt ::= c", "EBNF", "t '::=' c", "t ::= c"),
        ("a (* the first *)", "EBNF", "(* a (* b c))", "(* a (* b c))"),
        ("a\n// more rules", "EBNF", "a |\n // | b", "a"),
        ("ε | a<s>", "textbook BNF", "ε | δ", "ε"),
        ("0 | 1 | ... | 9", "EBNF", "... | pass", "..."),
        ("'a'..'z'", "EBNF", "a..z", "a..z"),
        ("a (b | c) d", "EBNF", "( | ) | f( | g(", "("),
        ('"a" { "b" }', "EBNF", "a { b }", "a { b }"),
        ('["-"] <d>\n<d> ::= "0" | "1"', "EBNF", '"["<d>"]"\n<d> ::= "0" | "1"', "[0]"),
        ('<d>+\n<d> ::= "0" | "1"', "EBNF", '<d>+<d>\n<d> ::= "0" | "1"', "0+0"),
        ('("a" <d>)* <d>\n<d> ::= "0"', "EBNF", '(<d>) * <d>\n<d> ::= "0"', "(0) * 0"),
        ('"a", <d>;\n<d> ::= "0";', "EBNF", '"a", <d>;\n<d> ::= "0"', "a, 0;"),
    ],
)
def test_another_systems_notation_is_refused_by_name_and_its_neighbour_is_text(text, system, rewritten, phenotype):
    with pytest.raises(GrammarError, match=rf"Line \d: .*{system}"):
        Grammar(f"<s> ::= {text}")
    assert Grammar(f"<s> ::= {rewritten}").map([0] * 5).phenotype == phenotype


@pytest.mark.parametrize("text", ['expr = term, {"+", term};', "expr ::= term", "(* sums *)\n<s> ::= a"])
def test_ebnf_files_are_refused_by_name(text):
    with pytest.raises(GrammarError, match="EBNF"):
        Grammar(text)


@pytest.mark.parametrize(
    ("text", "phenotype"),
    [
        ('"<b>"x<b>"</b>"\n<b> ::= y', "<b>xy</b>"),
        ("\\<c>\n<c> ::= w", r"\w"),
        (r"\\|a", "\\"),
        (r"\ | a", "\\"),
        (r"'\|'", r"\|"),
        (r"\left(\log x", r"\left(\log x"),
        ("[a,b) | (a,b]", "[a,b)"),
        ("if a:{: | b:}", "if a:{:"),
    ],
)
def test_lookalikes_stay_text(text, phenotype):
    assert Grammar(f"<s> ::= {text}").map([0] * 5).phenotype == phenotype

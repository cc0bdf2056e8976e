import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import OptionError, ProgramError
from deapx.encodings.ge import GE, Grammar

BLOCKS = r"""
<code> ::= <line> | <line>\n<code>
<line> ::= a = <text> | if a:{:\n<code>\n:} | 'if a:{:'<code>':}else:{:'<code>':}'
<text> ::= "'"<char><char>"'"
<char> ::= "" | " " | { | : | } | b
"""


def by_the_rule(pieces):
    lines, level = [""], 0
    for piece in pieces:
        if piece in ("{:", ":}", "\n"):
            level = max(level + {"{:": 1, ":}": -1, "\n": 0}[piece], 0)
            lines.append("  " * level)
        else:
            lines[-1] += piece
    return "\n".join(line for line in lines if line.strip())


def test_every_line_of_a_block_is_indented():
    assert Grammar(r"<s> ::= 'if a:{:\nb = 1\nc = 2\n:}'", indent=True).map([]).phenotype == "if a:\n  b = 1\n  c = 2"
    assert Grammar("<s> ::= " + "{:x" * 5000, indent=True).map([]).phenotype is None  # 25 million spaces


@given(st.lists(st.integers(0, 5), max_size=14))
def test_any_layout_follows_the_rule_and_parses_back(choices):
    pieces = ["{:", ":}", "\n", " ", "a", "é"]
    text = "<s> ::= '' | <p><s>\n<p> ::= {: | :} | \\n | ' ' | a | é"
    toolbox = GE(text, indent=True).text_toolbox(len)
    phenotype = toolbox.phenotype([codon for choice in choices for codon in (1, choice)] + [0])
    assert phenotype == by_the_rule(pieces[choice] for choice in choices)
    assert toolbox.parse(phenotype).phenotype == phenotype


def test_the_option_wins_over_the_file_and_the_grammar(tmp_path):
    text, plain, indented = "<s> ::= a{:b{::}c:}d", "a{:b{::}c:}d", "a\n  b\n  c\nd"
    for name in ("g.bnf", "g.pybnf"):
        (tmp_path / name).write_text(text)
    sources = [text, tmp_path / "g.bnf", Grammar(text), tmp_path / "g.pybnf", Grammar(text, indent=True)]
    expected = {None: [plain] * 3 + [indented] * 2, True: [indented] * 5, False: [plain] * 5}
    for indent, phenotypes in expected.items():
        toolboxes = [GE(source, indent=indent).text_toolbox(lambda text: (text,)) for source in sources]
        assert [toolbox.evaluate(toolbox.individual())[0] for toolbox in toolboxes] == phenotypes
    with pytest.raises(OptionError, match="indent"):
        GE(text, indent=4)


def test_a_string_that_evolves_into_a_marker_stays_a_string():
    toolbox = GE(BLOCKS, indent=True).text_toolbox(len)
    assert toolbox.phenotype([0, 1, 0, 0, 2, 3]) == "if a:\n  a = '{:'"
    for genome in toolbox.population(60):
        compile(genome.phenotype, "evolved", "exec")
        assert toolbox.parse(genome.phenotype).phenotype == genome.phenotype


@pytest.mark.parametrize("step", ["  ", "    ", "\t"])
def test_hand_written_blocks(step):
    toolbox = GE(BLOCKS, indent=True).text_toolbox(len)
    program = "if a:\n>if a:\n>>a = ' b'\n>a = ''\nelse:\n>a = 'b '\na = 'b'"
    assert str(toolbox.parse(f"\n{program}\n\n".replace(">", step))) == program.replace(">", "  ")
    assert str(toolbox.parse(f"if a :\n{step}a='b'")) == "if a:\n  a = 'b'"
    with pytest.raises(ProgramError, match="cannot derive"):
        toolbox.parse(f"a = 'b'\n{step}a = 'b'")


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_the_programs_of_the_synthesis_grammars_are_python(peers_grammars):
    conditionals = 0
    for name, grammar in peers_grammars.items():
        if "progsys" in name:
            toolbox = GE(grammar, indent=True).text_toolbox(len)
            programs = list(map(str, toolbox.population(200)))
            for program in programs:
                # PonyGE2 leaves these two placeholders to its fitness function.
                compile(program.replace("loopBreak%", "loops").replace("forCounter%", "counter"), name, "exec")
            conditionals += sum("if " in program for program in programs)
            assert [str(toolbox.parse(program)) for program in programs[:4]] == programs[:4]
    assert conditionals > 300

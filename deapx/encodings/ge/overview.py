"""A grammar's rules and some of its phenotypes, as text for its author."""

from collections.abc import Iterator

from deapx.core.errors import OptionError
from deapx.core.messages import counted, printable
from deapx.core.randomness import own_generator
from deapx.encodings.ge.encoding import GE
from deapx.encodings.ge.grammar import Grammar

_WIDTH = 200


def rule_lines(grammar: Grammar) -> Iterator[str]:
    analysis, reachable = grammar.analysis, grammar.analysis.levels()
    width = min(max(4, *(len(rule.name) + 2 for rule in grammar.rules)), 40)
    yield f"{'rule':{width}}  line  alternatives  least depth  greatest depth"
    for number, (name, line, alternatives, has_blank) in enumerate(grammar.rules):
        greatest = analysis.greatest_heights[number] + 1 if number in analysis.greatest_heights else "recursive"
        counts = f"{line:4}  {len(alternatives):12}  {analysis.heights[number] + 1:11}  {greatest:>14}"
        remarks = "  (never used)" * (number not in reachable) + "  (a blank alternative is dropped)" * has_blank
        yield f"{printable(f'<{name}>'):{width}}  {counts}{remarks}"


def sample_lines(grammar: Grammar, count: int, max_depth: int | None, seed: int) -> list[str]:
    toolbox = GE(grammar, max_depth=max_depth).text_toolbox(len)
    lines = []
    with own_generator(seed):
        try:
            genomes = toolbox.population(count)
        except OptionError as error:  # even the shallowest derivations can be huge, unless their size is steered
            lines += ["", f"Sensible initialisation fails, so the samples come from init=ptc2. {error}"]
            genomes = GE(grammar, init="ptc2", max_depth=max_depth).text_toolbox(len).population(count)
    for genome in genomes:
        text, used, depth = grammar.map(genome, depth_limit=genome.mapper.depth_limit)
        lines += ["", f"depth {depth}, {counted(used, 'codon')}:"]
        lines += [f"  {printable(row[:_WIDTH])}{'…' * (len(row) > _WIDTH)}" for row in str(text).split("\n")]
    return lines

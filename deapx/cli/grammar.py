"""`deapx grammar`."""

from pathlib import Path
from typing import Annotated

import typer

from deapx.errors import OptionError
from deapx.wording import counted

_WIDTH = 200


def grammar(
    file: Annotated[Path, typer.Argument(help="A BNF grammar, as for PonyGE2 or GRAPE.", metavar="FILE")],
    ranges: Annotated[
        list[str] | None, typer.Option("--range", help="A value for GE_RANGE:NAME. Repeatable.", metavar="NAME=N")
    ] = None,
    samples: Annotated[int, typer.Option(min=0, max=10_000, help="How many phenotypes to show.")] = 5,
    max_depth: Annotated[int | None, typer.Option(help="The greatest depth of the samples.")] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other samples.")] = 0,
) -> None:
    """Check a grammar, and show its rules, their depths and sample phenotypes.

    Example: deapx grammar regression.bnf --range dataset_n_vars=5
    """
    import random

    from deapx.encodings.ge import GE, Grammar
    from deapx.wording import printable

    checked = Grammar.from_file(file, dict(map(_range, ranges or [])))
    toolbox = GE(checked, max_depth=max_depth).with_defaults(max_depth=checked.min_depth + 3).text_toolbox(len)
    analysis, reachable = checked.analysis, checked.analysis.reachable()
    width = min(max(4, *(len(rule.name) + 2 for rule in checked.rules)), 40)
    print(f"{'rule':{width}}  line  alternatives  least depth  greatest depth")
    for number, (name, line, alternatives) in enumerate(checked.rules):
        greatest = analysis.greatest_heights[number] + 1 if number in analysis.greatest_heights else "recursive"
        counts = f"{line:4}  {len(alternatives):12}  {analysis.heights[number] + 1:11}  {greatest:>14}"
        print(f"{printable(f'<{name}>'):{width}}  {counts}{'  (never used)' * (number not in reachable)}")

    state = random.getstate()
    random.seed(seed)
    try:
        genomes = toolbox.population(samples)
    except OptionError as error:  # even the shallowest derivations can be huge, unless their size is steered
        print(f"\nSensible initialisation fails, so the samples come from init=ptc2. {error}")
        genomes = GE(checked, init="ptc2", max_depth=max_depth).text_toolbox(len).population(samples)
    finally:
        random.setstate(state)
    for genome in genomes:
        text, used, depth = checked.map(genome, depth_limit=genome.mapper.depth_limit)
        print(f"\ndepth {depth}, {counted(used, 'codon')}:")
        for row in str(text).split("\n"):
            print(f"  {printable(row[:_WIDTH])}{'…' * (len(row) > _WIDTH)}")


def _range(setting: str) -> tuple[str, int]:
    name, _, value = setting.partition("=")
    try:
        return name.strip(), int(value)
    except ValueError:
        raise OptionError(f"--range takes NAME=N, such as dataset_n_vars=5, not {setting!r}.") from None

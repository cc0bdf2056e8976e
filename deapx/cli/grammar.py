"""`deapx grammar`."""

from pathlib import Path
from typing import Annotated

import typer

from deapx.core.errors import OptionError
from deapx.core.messages import listed, quoted
from deapx.core.specs import apply_target


def grammar(
    file: Annotated[Path, typer.Argument(help="A BNF grammar, as for PonyGE2 or GRAPE.", metavar="FILE")],
    problem: Annotated[str | None, typer.Option(help="Check it against this table or problem too.")] = None,
    target: Annotated[str | None, typer.Option(help="The table's column to predict. By default the last.")] = None,
    ranges: Annotated[
        list[str] | None, typer.Option("--range", help="A value for GE_RANGE:NAME. Repeatable.", metavar="NAME=N")
    ] = None,
    indent: Annotated[
        bool | None, typer.Option(help="Turn {: and :} into indented blocks. By default only in a .pybnf file.")
    ] = None,
    samples: Annotated[int, typer.Option(min=0, max=10_000, help="How many phenotypes to show.")] = 5,
    max_depth: Annotated[int | None, typer.Option(help="The greatest depth of the samples.")] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other samples.")] = 0,
) -> None:
    """Check a grammar, and show its rules, their depths and sample phenotypes.

    Example: deapx grammar laws.bnf --problem decay.csv --target counts
    """
    from deapx.core.registry import default_registry
    from deapx.encodings.ge import GE, Grammar
    from deapx.encodings.ge.overview import rule_lines, sample_lines

    if problem is None:
        checked = Grammar.from_file(file, dict(map(_range, ranges or [])), indent)
    elif ranges:
        raise OptionError("A problem supplies the ranges itself: give --problem or --range, not both.")
    else:
        [spec], _ = apply_target([problem], target)
        built = default_registry().create("problem", spec)
        checked = built.toolbox(GE(file, indent=indent)).grammar
        columns = [f"x[{at}] is {quoted(name)}" for at, name in enumerate(getattr(built, "names", ()))]
        print(f"It suits {built.name}{', in which ' * bool(columns)}{listed(columns, 30)}.\n")
    print(*rule_lines(checked), *sample_lines(checked, samples, max_depth, seed), sep="\n")
    if indent is None and not checked.indent and "{:" in checked.text and ":}" in checked.text:
        print("\nIf {: and :} mark blocks, give --indent here, and indent=true to the encoding.")


def _range(setting: str) -> tuple[str, int]:
    name, _, value = setting.partition("=")
    try:
        return name.strip(), int(value)
    except ValueError:
        raise OptionError(f"--range takes NAME=N, such as dataset_n_vars=5, not {setting!r}.") from None

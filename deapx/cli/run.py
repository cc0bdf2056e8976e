"""`deapx run`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from deapx.cli.output import check_outputs, print_json
from deapx.core.errors import OptionError
from deapx.core.specs import apply_target, parse_spec


def run(
    problem: Annotated[str, typer.Argument(help="A name from `deapx list`, a table, or file.py:Name.")],
    algorithm: Annotated[str, Option(help="Such as lahc:history=100.")] = "generational",
    encoding: Annotated[str | None, Option(help="tree, ge, multitree or terms, with options.")] = None,
    selection: Annotated[str | None, Option(help="Such as tournament:size=3, or lexicase:sample=0.1.")] = None,
    controller: Annotated[str | None, Option(help="Such as pop:penalty=0.95, or mine.py:Greedy.")] = None,
    operators: Annotated[list[str] | None, Option(help="Their names, separated by commas.")] = None,
    evaluations: Annotated[int | None, Option(help="The budget: 25,000 if there is no other limit.")] = None,
    generations: Annotated[int | None, Option(help="How many follow the initial one.")] = None,
    seconds: Annotated[float | None, Option(help="Begin no generation after this time.")] = None,
    target: Annotated[str | None, Option(help="Stop at this fitness. For a table: the column to predict.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same run.")] = 0,
    plugins: Annotated[list[str] | None, Option(help="file.py:Name of a further plugin. Repeatable.")] = None,
    checkpoint: Annotated[Path | None, Option(help="Save to this file, and resume from it.")] = None,
    initial: Annotated[list[str] | None, Option(help="A program to start from. Repeatable.")] = None,
    threads: Annotated[int | None, Option(help="For large tables. Every core by default.")] = None,
    out: Annotated[Path | None, Option(help="Save the model of a problem on data here, as JSON.")] = None,
    verbose: Annotated[bool, Option("--verbose", help="Print a line for each generation.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Run one search, and print its formula and its errors beside the baselines.

    Example: deapx run pagie1 --encoding ge --algorithm lahc:history=100 --evaluations 25000 --seed 1
    """
    import contextlib

    import deapx

    watchers: list[object] = [*(plugins or ())]
    if sys.stderr.isatty() and not verbose:
        from deapx.cli.progress import ProgressBar

        watchers.append(ProgressBar())
    name, options = parse_spec(problem)
    check_outputs([out], [Path(str(options.get("path", name.rpartition(":")[0] or name))), checkpoint])
    [problem], fitness = apply_target([problem], target)
    try:
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            result = deapx.run(
                problem,
                algorithm,
                encoding=encoding,
                selection=selection,
                controller=controller,
                operators=",".join(operators) if operators else None,
                evaluations=evaluations,
                generations=generations,
                seconds=seconds,
                target=fitness,
                seed=seed,
                plugins=watchers,
                checkpoint=checkpoint,
                initial=initial or (),
                verbose=verbose,
                threads=threads,
            )
    except KeyboardInterrupt as interrupt:
        if (partial := getattr(interrupt, "result", None)) is not None:
            print("Interrupted. The best so far:", file=sys.stderr)
            _show(partial, as_json, out)
        raise typer.Exit(130) from None
    _show(result, as_json, out)


def _show(result: Any, as_json: bool, out: Path | None) -> None:
    try:
        if as_json:
            print_json(result.summary())
        else:
            print(result)
    finally:  # a closed pipe must not cost the model
        if out is not None and not hasattr(result.model, "save"):
            raise OptionError(f"{out} was not written: only a run on data has a model to save.")
        if out is not None:
            result.model.save(out)

"""`deapx compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from deapx.cli.report import resumable, show
from deapx.core.errors import OptionError
from deapx.core.specs import apply_target

Jobs = Annotated[int | None, Option(help="Local processes. By default, one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the runs to this Dask scheduler.")]
Replace = Annotated[bool, Option("--replace", help="Run anew any set-up whose settings, data or code have changed.")]
Replay = Annotated[
    bool | None,
    Option("--replay/--no-replay", help="Redo one stored run of each set-up before reusing the rest. On by default."),
]


def compare(
    problems: Annotated[list[str], Argument(help="Problems, or one study file that ends in .toml.")],
    algorithm: Annotated[list[str] | None, Option(help="An algorithm to compare. May be repeated.")] = None,
    encoding: Annotated[list[str] | None, Option(help="An encoding to compare. May be repeated.")] = None,
    selection: Annotated[list[str] | None, Option(help="A selection to compare. May be repeated.")] = None,
    controller: Annotated[list[str] | None, Option(help="A controller to compare. May be repeated.")] = None,
    operators: Annotated[list[str] | None, Option(help="Of every method: their names, separated by commas.")] = None,
    plugins: Annotated[list[str] | None, Option(help="file.py:Name of a plugin for every method. Repeatable.")] = None,
    evaluations: Annotated[int | None, Option(help="The budget of each run; 25,000 if there is no other.")] = None,
    generations: Annotated[int | None, Option(help="A budget in generations.")] = None,
    seconds: Annotated[float | None, Option(help="A budget in seconds. Results then depend on the machine.")] = None,
    target: Annotated[str | None, Option(help="Stop a run at this fitness. For tables: the column to predict.")] = None,
    seeds: Annotated[int | None, Option(help="Runs of each method on each problem; 30 by default.")] = None,
    out: Annotated[Path | None, Option(help="The study's folder; 'results' by default.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    replace: Replace = False,
    replay: Replay = None,
) -> None:
    """Compare methods on problems over many seeds, and write a report.

    Each combination of --algorithm, --encoding, --selection and --controller is a method, as is each value of the sweep
    lahc:history=[10,100,1000]. The same command again does only the runs that are missing. The exit status is 1 if a
    run failed.

    Example: deapx compare pagie1 concrete --controller rand --controller mine.py:Greedy --seeds 30 --out results
    """
    import warnings

    from deapx import study
    from deapx.study.config import read_study_file
    from deapx.study.plan import combinations

    problems, fitness = apply_target(problems, target)
    parts = {"algorithm": algorithm, "encoding": encoding, "selection": selection, "controller": controller}
    methods = combinations(**{part: specs or [] for part, specs in parts.items()})
    arguments: dict[str, Any] = {"problems": problems, "methods": methods, "out": "results"}
    if any(name.lower().endswith(".toml") for name in problems):
        if len(problems) > 1 or any(parts.values()):
            raise OptionError("A study file names the problems and methods itself: give no others beside it.")
        arguments |= read_study_file(Path(problems[0]))
    if jobs is not None or scheduler is not None:
        arguments |= {"jobs": jobs, "scheduler": scheduler}
    flags = {"evaluations": evaluations, "generations": generations, "seconds": seconds, "target": fitness}
    others = {
        "seeds": seeds,
        "out": out,
        "operators": ",".join(operators) if operators else None,
        "plugins": plugins,
        "replay": replay,
    }
    arguments |= {name: value for name, value in (flags | others).items() if value is not None}

    with resumable(), warnings.catch_warnings():
        warnings.simplefilter("ignore", study.RunsFailed)
        asked = study.compare(**arguments, replace=replace, progress=True)
    show(study.Study.load(arguments["out"]))
    if len(asked.failures):
        raise typer.Exit(1)

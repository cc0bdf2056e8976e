"""`deapx reproduce`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deapx.cli.compare import Jobs, Replace, Replay, Scheduler
from deapx.cli.report import resumable, show_reproduction


def reproduce(
    name: Annotated[str, Argument(help="lahc, operators or lahc-trees.")],
    quick: Annotated[bool, Option("--quick", help="Three seeds and tiny budgets: about a minute.")] = False,
    seeds: Annotated[int | None, Option(help="Runs of each method on each problem; 30 by default.")] = None,
    experiment: Annotated[list[str] | None, Option(help="Only this one of operators' 1 to 5. May be repeated.")] = None,
    out: Annotated[Path | None, Option(help="The folder; results/NAME by default.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    replace: Replace = False,
    replay: Replay = True,
) -> None:
    """Repeat a paper's experiments and check its claims.

    lahc is McDermott and Nicolau (2017), and operators is Batista, Rodrigues and Silva (2019). lahc-trees puts LAHC
    on trees, under each controller, beside the first paper's set-ups; it reuses their runs if its folder has a
    neighbour called lahc. The same command again does only the runs that are missing.

    Example: deapx reproduce lahc --quick
    """
    from deapx.study import papers

    with resumable():
        reproduction = papers.reproduce(
            name,
            quick=quick,
            seeds=seeds,
            experiments=experiment or (),
            out=out,
            jobs=jobs,
            scheduler=scheduler,
            replace=replace,
            replay=bool(replay),
            progress=True,
        )
    show_reproduction(reproduction)
    if any(len(study.failures) for study in reproduction.studies.values()):
        raise typer.Exit(1)

"""`deapx report`, and the ending that the study commands share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from deapx.study import Study
    from deapx.study.papers import Reproduction


def report(
    folder: Annotated[Path, Argument(help="A study's folder. The study may still be running.")] = Path("results"),
    on: Annotated[str, Option(help="Judge by 'test', 'train' or 'hypervolume'.")] = "test",
    out: Annotated[Path | None, Option(help="The HTML page; report.html in the folder by default.")] = None,
) -> None:
    """Summarise a study, and write its HTML report and its tables as CSV and LaTeX.

    Example: deapx report results --on train
    """
    from deapx.study import Study
    from deapx.study.data import MARKER
    from deapx.study.papers import Reproduction

    if (folder / MARKER).exists() and on == "test":
        show_reproduction(Reproduction(folder), out)
    else:
        show(Study.load(folder), on, out)


def show(study: "Study", on: str = "test", out: Path | None = None) -> None:
    from deapx.study.report import terminal

    terminal.show(terminal.summary(study, on))
    typer.echo(f"\nReport: {study.report(out, on)}")
    typer.echo(f"Tables: {study.export()[0].parent}")


def show_reproduction(reproduction: "Reproduction", out: Path | None = None) -> None:
    from deapx.study.report import terminal

    terminal.show(reproduction.summary())
    typer.echo(f"\nReport: {reproduction.report(out)}")
    reproduction.export()


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. The finished runs are stored, and the same command does the rest.", err=True)
        raise typer.Exit(130) from None

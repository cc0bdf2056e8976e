"""The command line. It holds no logic of its own, and it alone installs signal handlers."""

import io
import signal
import sys

import typer

from deapx.cli import compare, fit, grammar, listing, predict, report, reproduce, run
from deapx.cli.hints import SearchCommand
from deapx.core.errors import DeapxError

app = typer.Typer(
    help="Genetic programming on DEAP, with plugins and a compiled engine.\n\nExample: deapx run pagie1 --seed 1",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # importing rich would double the time of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


app.command("list")(listing.listing)
for _search in (run.run, compare.compare):
    app.command(cls=SearchCommand)(_search)
for _command in (report.report, reproduce.reproduce, fit.fit, predict.predict, grammar.grammar):
    app.command()(_command)


def main(*arguments: str) -> None:
    """Run `deapx`, with these arguments before those on the command line."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # names and formulas do not fit every locale
    try:
        app([*arguments, *sys.argv[1:]], prog_name="deapx")
    except DeapxError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

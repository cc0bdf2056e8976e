"""What commands print and write."""

import json
import sys
from pathlib import Path

from deapx.core.errors import OptionError
from deapx.core.messages import printable


def print_json(data: object) -> None:
    """JSON has no infinity, so that becomes null."""
    print(json.dumps(json.loads(json.dumps(data), parse_constant=lambda _: None)))


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse, before any work, to write over an input or twice to one file."""
    taken = [path for path in inputs if path is not None]
    for output in filter(None, outputs):
        for other in taken:
            if output.resolve() == other.resolve() or (output.exists() and other.exists() and output.samefile(other)):
                raise OptionError(f"Writing {output} would destroy {other}. Choose another name.")
        taken.append(output)


def print_notes(notes: list[str]) -> None:
    """On standard error, so that they reach the user and not a pipe."""
    for note in notes:
        print(f"Note: {printable(note)}", file=sys.stderr)

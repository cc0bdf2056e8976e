"""`deapx predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deapx.cli.output import check_outputs, print_notes
from deapx.cli.reading import Decimal, Encoding, Footer, Header, Missing, Separator, Sheet, Text, reading_options
from deapx.core.errors import OptionError
from deapx.core.specs import BINARY_SUFFIXES


def predict(
    model: Annotated[Path, Argument(help="A file from `deapx fit --out` or `deapx run --out`.")],
    table: Annotated[Path, Argument(help="A table with the columns that the formula uses, in any order.")],
    out: Annotated[Path | None, Option(help="Write the CSV here, and not to the terminal.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to copy, such as an identifier. Repeatable.")] = None,
    separator: Separator = None,
    decimal: Decimal = None,
    header: Header = None,
    footer: Footer = None,
    missing: Missing = None,
    text: Text = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Print a saved model's prediction for each row of a table, as CSV. Columns are matched by name.

    Example: deapx predict model.json new.csv --keep id --out predictions.csv
    """
    from deapx.core.display import as_csv
    from deapx.models.model import SymbolicModel
    from deapx.models.predictions import predict_table
    from deapx.persistence.files import write_file

    if out is not None and out.suffix[1:].lower() in BINARY_SUFFIXES:
        raise OptionError(f"The predictions are CSV, which a spreadsheet opens too. Name it {out.with_suffix('.csv')}.")
    check_outputs([out], [model, table])
    notes: list[str] = []
    reading = reading_options(separator, decimal, header, footer, missing, text, encoding, sheet)
    predictions = predict_table(SymbolicModel.load(model), table, keep or (), reading, notes)
    print_notes(notes)
    content = as_csv(predictions)
    if out is None:
        sys.stdout.write(content)
    else:
        write_file(out, content)

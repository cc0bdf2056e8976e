"""`deapx fit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deapx.cli.output import check_outputs, print_json, print_notes
from deapx.cli.reading import Decimal, Encoding, Footer, Header, Missing, Separator, Sheet, Text, reading_options
from deapx.core.errors import OptionError

_EXPORTS = {".py": "numpy", ".tex": "latex"}


def fit(
    table: Annotated[Path, Argument(help="CSV, TSV, white-space text, a workbook (xlsx, xls, ods) or Parquet.")],
    target: Annotated[str | None, Option(help="The column to predict. By default the last.")] = None,
    out: Annotated[Path | None, Option(help="Save the model here, as JSON.")] = None,
    export: Annotated[list[Path] | None, Option(help="Also write a .py (NumPy) or .tex file. Repeatable.")] = None,
    task: Annotated[str | None, Option(help="regression (the default for numbers) or classification.")] = None,
    drop: Annotated[list[str] | None, Option(help="A column not to use. Repeatable.")] = None,
    weights: Annotated[str | None, Option(help="A column that says how much each row counts, such as 1/σ².")] = None,
    relative: Annotated[
        bool, Option("--relative", help="Fit errors as shares of the target, not as differences.")
    ] = False,
    test: Annotated[float, Option(help="The share of rows to hold out for scoring. 0 fits to all.")] = 0.3,
    seed: Annotated[int, Option(help="The same seed gives the same split and model.")] = 0,
    max_size: Annotated[int | None, Option(help="The most nodes in a formula: by default 80.")] = None,
    parsimony: Annotated[float, Option(help="Above 1, formulas get shorter.")] = 1.0,
    primitives: Annotated[str | None, Option(help="The functions to use, such as div,sqrt,exp.")] = None,
    evaluations: Annotated[int | None, Option(help="How many formulas to try.")] = None,
    seconds: Annotated[float | None, Option(help="How long to search.")] = None,
    algorithm: Annotated[str | None, Option(help="Such as generational:population=50.")] = None,
    controller: Annotated[str | None, Option(help="Such as pursuit, or mine.py:Greedy.")] = None,
    grammar: Annotated[Path | None, Option(help="Search this BNF grammar's formulas.")] = None,
    front: Annotated[bool, Option("--front", help="Also print the best formula of several sizes.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
    separator: Separator = None,
    decimal: Decimal = None,
    header: Header = None,
    footer: Footer = None,
    missing: Missing = None,
    text: Text = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Find a formula for a table's column, and score it on held-out rows beside a constant and a linear model.

    Example: deapx fit concrete.csv --target strength --out model.json
    """
    from deapx.estimators.options import FitOptions
    from deapx.estimators.tables import fit_table
    from deapx.persistence.files import write_file

    exports = export or []
    if unknown := [path for path in exports if path.suffix not in _EXPORTS]:
        raise OptionError(f"--export takes a file that ends in .py or .tex, not {unknown[0]}.")
    if encoding is not None and encoding.partition(":")[0] == "ge":
        raise OptionError("Here --encoding is that of the table's text. For a grammar, give --grammar FILE.")
    check_outputs([out, *exports], [table, grammar])
    choices = {"task": task, "drop": drop or (), "weights": weights, "relative": relative, "test": test, "seed": seed}
    reading = reading_options(separator, decimal, header, footer, missing, text, encoding, sheet)
    options = FitOptions(
        max_size=max_size,
        parsimony=parsimony,
        primitives=None if primitives is None else primitives.replace(",", " ").split(),
        evaluations=evaluations,
        seconds=seconds,
        algorithm=algorithm,
        controller=controller,
        grammar=grammar,
    )
    result = fit_table({"path": table, "target": target, **choices, **reading}, options)
    model, front_models, notes, run, *_ = result.fit
    interrupted = run.stop_reason == "interrupted"
    print_notes([*notes, *["Interrupted. This is the best so far."] * interrupted])
    try:
        if as_json:
            print_json(result.summary())
        else:
            print(result, *[front_models] * front, sep="\n\n")
    finally:  # a closed pipe must not cost the model
        if out is not None:
            model.save(out)
        for path in exports:
            write_file(path, getattr(model, _EXPORTS[path.suffix])().rstrip() + "\n")
    if interrupted:
        raise typer.Exit(130)

"""`deapx fit`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from deapx.cli.output import check_outputs, print_json, print_notes
from deapx.cli.reading import Decimal, Encoding, Footer, Header, Missing, Separator, Sheet, Text, reading_options
from deapx.core.errors import OptionError

_EXPORTS = {".py": "numpy", ".tex": "latex"}


def fit(
    table: Annotated[Path, Argument(help="CSV, TSV, white-space text, a workbook (xlsx, xls, ods), ARFF, Parquet.")],
    target: Annotated[list[str] | None, Option(help="The column to predict. By default the last. Repeatable.")] = None,
    out: Annotated[Path | None, Option(help="Save the model here, as JSON.")] = None,
    export: Annotated[list[Path] | None, Option(help="Also write a .py (NumPy) or .tex file. Repeatable.")] = None,
    report: Annotated[Path | None, Option(help="Write a page with pictures of the fit here, as HTML.")] = None,
    task: Annotated[str | None, Option(help="regression (the default for numbers) or classification.")] = None,
    drop: Annotated[list[str] | None, Option(help="A column not to use. Repeatable.")] = None,
    weights: Annotated[str | None, Option(help="A column that says how much each row counts, such as 1/σ².")] = None,
    relative: Annotated[
        bool, Option("--relative", help="Fit errors as shares of the target, not as differences.")
    ] = False,
    loss: Annotated[str | None, Option(help="squared, absolute, huber, relative or poisson.")] = None,
    test: Annotated[float | None, Option(help="The share of rows to hold out: 0.3, but with --law none.")] = None,
    group: Annotated[str | None, Option(help="A column whose rows belong together, such as a patient's.")] = None,
    order: Annotated[str | None, Option(help="A column of times: the latest rows are held out.")] = None,
    shuffle: Annotated[bool, Option("--shuffle", help="Hold out random rows, even of a time series.")] = False,
    seed: Annotated[int, Option(help="The same seed gives the same split and model.")] = 0,
    max_size: Annotated[int | None, Option(help="The most nodes in a formula: by default 80.")] = None,
    parsimony: Annotated[float, Option(help="Above 1, formulas get shorter.")] = 1.0,
    primitives: Annotated[str | None, Option(help="The functions to use, such as div,sqrt,exp.")] = None,
    evaluations: Annotated[int | None, Option(help="How many formulas to try.")] = None,
    seconds: Annotated[float | None, Option(help="How long to search.")] = None,
    algorithm: Annotated[str | None, Option(help="Such as generational:population=50.")] = None,
    controller: Annotated[str | None, Option(help="Such as pursuit, or mine.py:Greedy.")] = None,
    units: Annotated[list[str] | None, Option(help="COLUMN=UNIT, or none to ignore the table's. Repeatable.")] = None,
    law: Annotated[str | None, Option(help="Fit this law as it is written, such as 'a * exp(-t / tau)'.")] = None,
    grammar: Annotated[Path | None, Option(help="Search this BNF grammar's formulas.")] = None,
    linear_scaling: Annotated[
        bool | None, Option(help="Add a scale and an offset if needed. By default only to a grammar's laws.")
    ] = None,
    bounds: Annotated[
        list[str] | None, Option(help="NAME=LOW:HIGH for a constant, such as tau=0:. Repeatable.")
    ] = None,
    start: Annotated[list[str] | None, Option(help="NAME=VALUE for a constant to start from. Repeatable.")] = None,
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
    if shuffle and order is not None:
        raise OptionError("Give either --order or --shuffle.")
    targets: list[Any] = list(dict.fromkeys(target or ())) or [None]
    files = [[_own_file(path, name, targets) for path in (out, *exports)] for name in targets]
    check_outputs([report, *(path for own in files for path in own)], [table, grammar])
    choices: dict[str, Any] = {
        "path": table,
        "task": task,
        "weights": weights,
        "relative": relative,
        "seed": seed,
        "group": group,
    }
    choices |= {"test": (0.3 if law is None else 0.0) if test is None else test, "order": False if shuffle else order}
    choices |= reading_options(separator, decimal, header, footer, missing, text, encoding, sheet)
    options = FitOptions(
        max_size=max_size,
        parsimony=parsimony,
        primitives=None if primitives is None else primitives.replace(",", " ").split(),
        loss=loss,
        law=law,
        grammar=grammar,
        linear_scaling=linear_scaling,
        bounds=_assignments("bounds", bounds, "tau=0:100", _interval),
        start=_assignments("start", start, "tau=20", float),
        evaluations=evaluations,
        seconds=seconds,
        algorithm=algorithm,
        controller=controller,
    )
    stated = None if units == ["none"] else _assignments("units", units, "speed=m/s", str) or {}
    results, interrupted = [], False
    for name, (saved, *exported) in zip(targets, files, strict=True):
        others = [*(drop or ()), *(other for other in targets if other != name)]
        results.append(result := fit_table({**choices, "target": name, "drop": others}, options, stated))
        model, front_models, notes, run, *_ = result.fit
        interrupted = run.stop_reason == "interrupted"
        print_notes([*notes, *["Interrupted. This is the best so far."] * interrupted])
        try:
            if as_json:
                print_json(result.summary())
            else:
                print(*[""] * (len(results) > 1), result, *[front_models] * front, sep="\n\n")
        finally:  # a closed pipe must not cost the model
            if saved is not None:
                model.save(saved)
            for path in filter(None, exported):
                write_file(path, getattr(model, _EXPORTS[path.suffix])().rstrip() + "\n")
        if interrupted:
            break
    if report is not None:
        from deapx.estimators.report import report as page

        write_file(report, page(table.name, results))
    if interrupted:
        raise typer.Exit(130)


def _own_file(path: Path | None, target: str, targets: list[str]) -> Path | None:
    """With several targets, model.json becomes model-speed.json."""
    if path is None or len(targets) == 1:
        return path
    return path.with_stem(path.stem + "-" + re.sub(r"\W+", "_", target).strip("_"))


def _assignments(flag: str, given: list[str] | None, example: str, read: Callable[[str], Any]) -> dict[str, Any] | None:
    """Commas may join several."""
    try:
        pairs = [
            part.rsplit("=", 1) for each in given or () for part in (each.split(",") if each.count("=") > 1 else [each])
        ]
        return {name.strip(): read(value) for name, value in pairs} or None
    except ValueError:
        raise OptionError(f"Cannot read --{flag} {' '.join(given or ())}. Write it as in --{flag} {example}.") from None


def _interval(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high

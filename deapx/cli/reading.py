"""The flags that say how to read a table."""

from typing import Annotated, Any

from typer import Option

from deapx.core.errors import OptionError

Separator = Annotated[str | None, Option(help="Between cells: one character, tab or space. Sniffed by default.")]
Decimal = Annotated[list[str] | None, Option(help="The decimal mark, . or , or COLUMN=MARK for one. Repeatable.")]
Header = Annotated[int | None, Option(help="The line with the names, counted from 1, or 0 for none.")]
Footer = Annotated[int | None, Option(help="How many rows at the end are not data.")]
Missing = Annotated[list[str] | None, Option(help="A cell that means no value, such as -999. Repeatable.")]
Text = Annotated[list[str] | None, Option(help="A column to read as categories. Repeatable.")]
Encoding = Annotated[str | None, Option(help="Of the text, such as cp1252. Detected by default.")]
Sheet = Annotated[str | None, Option(help="The name of a worksheet.")]


def reading_options(
    separator: str | None,
    decimal: list[str] | None,
    header: int | None,
    footer: int | None,
    missing: list[str] | None,
    text: list[str] | None,
    encoding: str | None,
    sheet: str | None,
) -> dict[str, Any]:
    """The flags as arguments of `read_table`."""
    marks = {column: mark for column, _, mark in (each.rpartition("=") for each in decimal or ())}
    if "" in marks and len(marks) > 1:
        raise OptionError("Give --decimal either one mark for all columns, or COLUMN=MARK for each.")
    layout = {"separator": separator, "header": header, "footer": footer, "encoding": encoding, "sheet": sheet}
    return {**layout, "decimal": marks.get("", marks or None), "missing": missing or (), "text": text or ()}

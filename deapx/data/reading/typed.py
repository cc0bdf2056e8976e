"""Parquet and ARFF files. They have their own names and types, so nothing is guessed."""

import re

import pandas as pd
import pyarrow as pa

from deapx.core.errors import DataError
from deapx.core.messages import counted, named, printable
from deapx.data.columns import UNREAD
from deapx.data.conversion import missing_numbers
from deapx.data.names import distinct, find_columns
from deapx.data.reading import grid

_ARFF = re.compile(r"(?:\s++|%.*+)*+@relation\s", re.IGNORECASE)
_DATE_TYPE = re.compile(r"""^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.IGNORECASE | re.MULTILINE)


def from_parquet(data: bytes, notes: list[str]) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        grid.check_size("columns", file.metadata.num_columns)
        grid.check_size("cells", file.metadata.num_columns * file.metadata.num_rows)
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"This Parquet file is damaged ({error}).") from error
    if stored := [str(name) for name in frame.index.names if name is not None]:
        notes.append(f"Made the stored index {named(stored)} a column.")
    return frame.reset_index(drop=not stored, allow_duplicates=True)


def is_arff(text: str) -> bool:
    return bool(_ARFF.match(text))


def from_arff(text: str) -> pd.DataFrame:
    """Nominal attributes become categorical."""
    import arff

    try:
        file = arff.loads(_DATE_TYPE.sub(r"\1string", text))  # the library knows no dates
    except (arff.ArffException, ValueError, OverflowError) as error:
        raise DataError(f"This ARFF file is damaged: {printable(str(error)):.200}") from None
    kinds = {
        name: "category" if isinstance(kind, list) else float for name, kind in file["attributes"] if kind != "STRING"
    }
    return pd.DataFrame(file["data"], columns=[name for name, _ in file["attributes"]]).astype(kinds)


def with_options(frame: pd.DataFrame, missing: list[str], text: list[str], notes: list[str]) -> pd.DataFrame:
    if frame.empty:
        raise DataError("The table has no rows.")
    frame.columns = distinct([str(name) for name in frame.columns])
    if missing:
        marked = frame.isin([*missing, *missing_numbers(missing)])
        frame = frame.mask(marked)
        notes.append(f"Read {counted(int(marked.to_numpy().sum()), 'cell')} as missing: {named(missing)}.")
    frame = frame.astype(dict.fromkeys(find_columns("text", text, list(frame.columns)), "category"))
    frame.attrs = {"header": True, "reading": {**UNREAD, "columns": list(frame.columns), "missing": missing}}
    return frame

"""A Parquet file as a DataFrame. It has its own names and types, so nothing is guessed."""

import pandas as pd
import pyarrow as pa

from deapx.core.errors import DataError
from deapx.core.messages import counted, named
from deapx.data.columns import UNREAD
from deapx.data.conversion import missing_numbers
from deapx.data.names import distinct, find_columns
from deapx.data.reading import grid


def from_parquet(data: bytes, missing: list[str], text: list[str], notes: list[str]) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        grid.check_size("columns", file.metadata.num_columns)
        grid.check_size("cells", file.metadata.num_columns * file.metadata.num_rows)
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"This Parquet file is damaged ({error}).") from error
    if frame.empty:
        raise DataError("The table has no rows.")
    if stored := [str(name) for name in frame.index.names if name is not None]:
        notes.append(f"Made the stored index {named(stored)} a column.")
    frame = frame.reset_index(drop=not stored, allow_duplicates=True)
    frame.columns = distinct([str(name) for name in frame.columns])
    if missing:
        marked = frame.isin([*missing, *missing_numbers(missing)])
        frame = frame.mask(marked)
        notes.append(f"Read {counted(int(marked.to_numpy().sum()), 'cell')} as missing: {named(missing)}.")
    frame = frame.astype(dict.fromkeys(find_columns("text", text, list(frame.columns)), "category"))
    frame.attrs = {"header": True, "reading": {**UNREAD, "columns": list(frame.columns), "missing": missing}}
    return frame

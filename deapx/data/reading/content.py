"""The bytes of a user's file."""

import gzip
import zlib
from pathlib import Path

from deapx.core.errors import DataError


def read_content(path: Path, most: int) -> bytes:
    """Unpacked if it is gzipped. No more than `most` bytes are ever read."""
    try:
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = None if path.stat().st_size > most else source.read(most + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read the file: {getattr(error, 'strerror', None) or error}.") from error
    if data is None or len(data) > most:
        raise DataError(f"The file has more than {most:,} bytes, which is the limit.")
    if not data.strip():
        raise DataError("The file is empty.")
    return data

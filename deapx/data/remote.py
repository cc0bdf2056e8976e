"""Published data files: found locally or downloaded once, and always checked against their SHA-256."""

import functools
import hashlib
import os
import tempfile
from dataclasses import KW_ONLY, dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
import platformdirs
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.persistence.files import can_write, user_path, write_file

_SILENT_SECONDS = 30  # how long a server may send nothing
_RETRIES = 2


@dataclass(frozen=True)
class RemoteFile:
    """A file at a pinned URL. `path` is its place inside the cache, and inside the folder that `DEAPX_DATA` names."""

    path: str
    url: str
    sha256: str

    def __post_init__(self) -> None:
        place = PurePath(self.path)
        if place.anchor or ".." in place.parts or not place.name:
            raise OptionError(f"path is a place inside the data folder, such as 'wine/red.csv', not {self.path!r}.")

    def fetch(self) -> Path:
        """The copy under `DEAPX_DATA`, or else the cached one, which is downloaded if it is missing or damaged."""
        if folder := os.environ.get("DEAPX_DATA"):
            own = user_path(folder) / self.path
            if self._is_at(own):
                return own
            if os.path.exists(own):
                raise DataError(
                    f"{own} is unreadable or is not the published file, whose SHA-256 is {self.sha256}. "
                    f"Replace it with {self.url}, or move it away."
                )
        cached = platformdirs.user_cache_path("deapx") / "data" / self.path
        if self._is_at(cached):
            return cached
        target = cached if can_write(cached.parent) else Path(_temporary_cache().name) / self.path
        return target if self._is_at(target) else write_file(target, self._download(cached))

    def _is_at(self, path: Path) -> bool:
        try:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256.lower()
        except OSError:
            return False

    def _download(self, cached: Path) -> bytes:
        import pooch

        name, downloader = cached.name, pooch.HTTPDownloader(timeout=_SILENT_SECONDS, chunk_size=1 << 16)
        try:  # not straight into the cache: only its owner can read pooch's file, and a kill would leave half of it
            with tempfile.TemporaryDirectory(prefix="deapx-") as folder:
                source = pooch.Pooch(folder, "", {name: f"sha256:{self.sha256}"}, {name: self.url}, _RETRIES)
                return Path(source.fetch(name, downloader=downloader)).read_bytes()
        except (OSError, ValueError) as error:
            cause = str(error) if isinstance(error, OSError) else "what arrived has the wrong SHA-256"
            raise DataError(
                f"Cannot download {self.url} ({cause}).\nFetch it some other way and save it as {cached}, "
                f"or as {self.path} inside a folder that the environment variable DEAPX_DATA names."
            ) from error


class Dataset(NamedTuple):
    """Inputs, target and the inputs' names (None if the file gives none)."""

    X: NDArray[np.float64]
    y: NDArray[np.float64]
    names: list[str] | None


@dataclass(frozen=True)
class RemoteTable(RemoteFile):
    """A published table of numbers whose last column is the target.

    The checksum pins its layout, so nothing is guessed: `separator` (None is white space), whether the first line is
    a `header`, and the names of the columns to `drop`. A header that starts with `#` is split at white space.
    """

    _: KW_ONLY
    separator: str | None = None
    header: bool = True
    drop: tuple[str, ...] = ()

    def load(self) -> Dataset:
        """Fetch and read the table. The file is parsed once per process, and each caller gets its own arrays."""
        rows, names = _parse(self.fetch(), self)
        kept = [column for column in range(rows.shape[1] - 1) if not names or names[column] not in self.drop]
        inputs = np.ascontiguousarray(rows[:, kept])
        return Dataset(inputs, rows[:, -1].copy(), [names[column] for column in kept] if names else None)


@functools.lru_cache(maxsize=32)
def _parse(path: Path, table: RemoteTable) -> tuple[NDArray[np.float64], list[str]]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        first = lines.pop(0) if table.header and lines else ""
        rows = np.loadtxt(lines, delimiter=table.separator, ndmin=2)
    except ValueError as error:
        raise DataError(f"{path} is not a table of numbers with this separator and header: {error}") from error
    cells = first.lstrip("# ").split() if first.startswith("#") or not first else first.split(table.separator)
    names = [cell.strip('" \t') for cell in cells]
    if names and len(names) != rows.shape[1]:
        raise DataError(f"{path} has {rows.shape[1]} columns, but its header has {len(names)} names.")
    if unknown := set(table.drop) - set(names):
        raise DataError(f"{path} has no column {min(unknown)!r} to drop.")
    return rows, names


@functools.cache
def _temporary_cache() -> tempfile.TemporaryDirectory[str]:
    """Stands in for a cache that cannot be written, until this process ends."""
    return tempfile.TemporaryDirectory(prefix="deapx-")

"""What checkpoints, studies and models share in storing things."""

import contextlib
import os
import random
import re
import tempfile
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from deapx.errors import StorageError

_FORMULA = re.compile(r"(?![-+][0-9.,]*\Z)(\s*[-=+@]|[\t\r])")  # a signed number is harmless


def write_file(path: Path, content: str | bytes) -> Path:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file or the new one."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. What was stored is safe: mend that and run the same again."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
    return path


def global_generators() -> list[Any]:
    """Those behind `random` and `numpy.random`. A pickle must refer to them: a copy would not follow a run's seed."""
    draws: list[Any] = [random.uniform, np.random.uniform]
    return [draw.__self__ for draw in draws]


def as_csv(frame: Any) -> str:
    """A DataFrame with every digit. An apostrophe goes before any text that a spreadsheet would run as a formula."""

    def harmless(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = frame.copy()
    for name in (name for name in frame if frame[name].dtype.kind not in "fiub"):
        safe[name] = frame[name].astype(object).map(harmless)
    return str(safe.rename(columns=harmless).to_csv(index=False, lineterminator="\n"))


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True

"""What checkpoints, studies and models share in storing things."""

import contextlib
import os
import random
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from deapx.errors import StorageError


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

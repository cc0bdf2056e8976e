"""Files, as checkpoints, studies, models and caches use them."""

import os
import shutil
import tempfile
import uuid
from pathlib import Path

from deapx.core.errors import StorageError


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. `Path.expanduser` would raise on a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(path))


def write_file(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Replace a file in one step, so that a kill or a full disk leaves the old one or the new one."""
    path, data = user_path(path), content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. What was stored is safe: mend that and run the same again."
        ) from error
    return path


def _replace(path: Path, data: bytes) -> None:
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch.open("wb") as file:
            if path.exists():
                shutil.copymode(path, scratch)  # a private file stays private
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True

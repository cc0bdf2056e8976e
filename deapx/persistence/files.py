"""Files, as checkpoints, studies, models and caches use them."""

import contextlib
import functools
import os
import stat
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from deapx.core.errors import StorageError

_SCRATCH_AND_LOCKS = f".deapx-{'[0-9a-f]' * 32}.*"


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. `Path.expanduser` would raise on a name such as ~$book.xlsx."""
    return Path(os.path.expanduser(path))


def write_file(
    path: str | os.PathLike[str], content: str | bytes, inside: str | os.PathLike[str] | None = None
) -> Path:
    """Replace a file in one step, so that a kill or a full disk leaves the old one or the new one.

    Links and pipes are written through. With `inside`, a folder that may have come from someone else, nothing outside
    it is touched: whatever stands in the file's place is replaced, and a folder that leads out is an error.
    """
    path, data = user_path(path), content.encode() if isinstance(content, str) else content
    try:
        if inside is not None:
            _replace(_folder_within(path.parent, user_path(inside)) / path.name, data)
        elif path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. What was stored is safe: mend that and run the same again."
        ) from error
    return path


def _folder_within(folder: Path, inside: Path) -> Path:
    real = Path(os.path.realpath(folder))
    root = Path(os.path.realpath(inside))
    # `realpath` gives up at a loop of links, and leaves the links after it in the path.
    if not real.is_relative_to(root) or any(map(os.path.islink, (real, *real.parents))):
        raise StorageError(f"Cannot write into {folder}, which leads out of {inside}. Put a real folder in its place.")
    return real


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep_once(path.parent, minute=time.monotonic() // 60)
    with _holding(path.parent / f".deapx-{uuid.uuid4().hex}.tmp", timeout=-1) as scratch:
        with scratch.open("xb") as file:
            if _is_file_itself(path):
                scratch.chmod(path.stat().st_mode & 0o777)  # a private file stays private
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)


def _is_file_itself(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISREG(path.lstat().st_mode)


@contextlib.contextmanager
def _holding(scratch: Path, timeout: float) -> Iterator[Path]:
    """Lock a scratch file, and remove it afterwards. The lock ends with its process, even one that is killed."""
    lock = scratch.with_suffix(".lock")
    with FileLock(lock, timeout=timeout):
        try:
            yield scratch
        finally:
            for path in (scratch, lock):
                with contextlib.suppress(OSError):
                    path.unlink()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep out other processes that ask for this lock."""
    lock = folder / ".lock"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_if_link(lock)
        held = FileLock(lock).acquire()
    except OSError as error:
        raise StorageError(f"Cannot write into {folder}: {error.strerror}.") from error
    with held:
        yield


def _remove_if_link(lock: Path) -> None:
    """Locking would empty the file that a link leads to."""
    if os.path.lexists(lock) and not (_is_file_itself(lock) and lock.stat().st_nlink == 1):
        lock.unlink()


def sweep(folder: str | os.PathLike[str]) -> None:
    """Remove what killed writers left in a folder and in those below it. Links are not followed."""
    for parent, _, _ in os.walk(user_path(folder)):
        _remove_abandoned(Path(parent))


@functools.lru_cache(maxsize=1024)
def _sweep_once(folder: Path, minute: float) -> None:
    _remove_abandoned(folder)


def _remove_abandoned(folder: Path) -> None:
    for lock in {path.with_suffix(".lock") for path in folder.glob(_SCRATCH_AND_LOCKS)}:
        with contextlib.suppress(OSError):  # its writer is alive, or the folder is not ours to tidy
            _remove_if_link(lock)
            with _holding(lock.with_suffix(".tmp"), timeout=0):
                pass


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True

import os
import threading

import pytest

from deapx.core.errors import StorageError
from deapx.persistence.files import user_path, write_file


def test_a_private_file_stays_private(tmp_path):
    path = write_file(tmp_path / "model.json", "old")
    path.chmod(0o600)
    write_file(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(write_file(tmp_path / "store" / "real", "old"))
    write_file(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "store" / "real").read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    write_file(pipe, "text")
    assert pipe.is_fifo()
    reader.join()
    assert received == ["text"]


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(StorageError, match="Is a directory"):
        write_file(tmp_path, "text")


def test_only_a_real_home_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert write_file("~/a", "text") == tmp_path / "a"
    assert user_path("~$book.xlsx").name == "~$book.xlsx"

import os
import subprocess
import sys
import threading

import pytest

from deapx.core.errors import StorageError
from deapx.persistence.files import sweep, user_path, write_file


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


@pytest.fixture
def folders(tmp_path):
    """A study folder and another beside it, which must stay as it is."""
    study, outside = tmp_path / "study", tmp_path / "study-2"
    study.mkdir()
    kept = write_file(outside / "kept", "mine")
    yield study, outside
    assert list(outside.iterdir()) == [kept] and kept.read_text() == "mine"


@pytest.mark.parametrize(
    "plant",
    [
        lambda path, outside: path.symlink_to(outside / "kept"),
        lambda path, outside: path.symlink_to(outside / "new"),
        lambda path, outside: path.symlink_to(outside),
        lambda path, outside: path.symlink_to(path),
        lambda path, outside: path.hardlink_to(outside / "kept"),
        lambda path, outside: os.mkfifo(path),
    ],
    ids=["link", "dangling link", "link to a folder", "loop", "hard link", "pipe"],
)
def test_inside_a_folder_whatever_stands_in_the_files_place_is_replaced(folders, plant):
    study, outside = folders
    plant(study / "report.html", outside)
    path = write_file(study / "report.html", "new", inside=study)
    assert path.is_file() and not path.is_symlink() and path.read_text() == "new"


@pytest.mark.parametrize("target", ["../study-2", "../study-2/new", "loop/../out"])
@pytest.mark.parametrize("name", ["runs/kept", "runs/key/0.json", "../study-2/kept"])
def test_a_folder_that_leads_outside_is_refused(folders, target, name):
    study, outside = folders
    for link, destination in {"loop": "loop", "out": outside, "runs": target}.items():
        (study / link).symlink_to(destination)
    with pytest.raises(StorageError, match="leads out"):
        write_file(study / name, "new", inside=study)


def test_the_folder_itself_may_be_a_link_or_new(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "real")
    write_file(link / "runs" / "0.json", "new", inside=link)
    assert (tmp_path / "real" / "runs" / "0.json").read_text() == "new"


STALLED_WRITER = """
import os, sys
from deapx.persistence.files import write_file
os.fsync = lambda _: (print(flush=True), input())
write_file(sys.argv[1], "late")
"""


def stalled_writer(path):
    process = subprocess.Popen([sys.executable, "-c", STALLED_WRITER, path], stdin=-1, stdout=-1)
    process.stdout.readline()
    return process


@pytest.mark.parametrize("tidy", [sweep, lambda study: write_file(study / "runs" / "live", "early")])
def test_what_a_killed_writer_left_is_removed_and_a_live_writer_is_left_alone(tmp_path, tidy):
    runs = tmp_path / "runs"
    with stalled_writer(runs / "live") as live, stalled_writer(runs / "dead") as dead:
        dead.kill()
        dead.wait()
        assert len(list(runs.glob("*.tmp"))) == 2
        (runs / ".mine.tmp").touch()
        tidy(tmp_path)
        live.communicate(b"\n")
    assert sorted(os.listdir(runs)) == [".mine.tmp", "live"]
    assert (runs / "live").read_text() == "late"


def test_a_sweep_follows_no_link(folders):
    study, outside = folders
    (study / f".deapx-{'a' * 32}.lock").symlink_to(outside / "kept")
    (study / f".deapx-{'b' * 32}.lock").hardlink_to(outside / "kept")
    (study / f".deapx-{'c' * 32}.tmp").symlink_to(outside / "kept")
    sweep(study)
    assert not os.listdir(study)


def test_a_folder_is_not_listed_on_every_write(tmp_path, monkeypatch):
    listings, glob = [], type(tmp_path).glob
    monkeypatch.setattr(type(tmp_path), "glob", lambda *arguments: listings.append(1) or glob(*arguments))
    for seed in range(10):
        write_file(tmp_path / str(seed), "")
    assert 1 <= len(listings) <= 2

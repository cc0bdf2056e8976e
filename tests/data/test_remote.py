"""Every download here comes from a server that the test runs on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import platformdirs
import pytest

from deapx.core.errors import DataError, OptionError
from deapx.data.remote import RemoteFile, RemoteTable

CONTENT = b'"row";"a ";"b";"y"\r\n1;0.5;2;7\r\n2;1.5;3;8\r\n'
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.faults:
            self.path = self.server.faults.pop()
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/corrupt": CONTENT.replace(b"7", b"9"), "/truncated": CONTENT[:20]}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.url = 0, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("DEAPX_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache"


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_again_if_damaged(server, cache):
    file = RemoteFile("set/file.csv", f"{server.url}/good", SHA256)
    assert [file.fetch()] == [file.fetch()] == files(cache)
    assert server.requests == 1
    file.fetch().write_bytes(b"damaged")
    assert file.fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["corrupt", "truncated", "absent"])
def test_a_bad_download_never_enters_the_cache(server, cache, fault):
    with pytest.raises(DataError, match=f"{server.url}/{fault}"):
        RemoteFile("set/file.csv", f"{server.url}/{fault}", SHA256).fetch()
    assert not files(cache) and server.requests == 3


@pytest.mark.parametrize("fault", ["/corrupt", "/truncated", "/absent"])
def test_a_passing_fault_is_retried(server, fault):
    server.faults = [fault, fault]
    assert RemoteFile("set/file.csv", f"{server.url}/good", SHA256).fetch().read_bytes() == CONTENT


@pytest.mark.parametrize("umask", [0o002, 0o022, 0o077])
def test_a_download_has_the_permissions_of_any_new_file(server, umask):
    before = os.umask(umask)
    try:
        path = RemoteFile("set/file.csv", f"{server.url}/good", SHA256).fetch()
    finally:
        os.umask(before)
    assert path.stat().st_mode & 0o777 == 0o666 & ~umask


def test_an_interrupted_download_never_enters_the_cache(server, cache, monkeypatch):
    def interrupted(*_, **__):
        yield CONTENT[:20]
        raise KeyboardInterrupt

    monkeypatch.setattr("requests.Response.iter_content", interrupted)
    with pytest.raises(KeyboardInterrupt):
        RemoteFile("set/file.csv", f"{server.url}/good", SHA256).fetch()
    assert not files(cache)


def test_without_a_network_the_error_says_where_to_put_the_file(cache):
    with socket.socket() as closed:  # bound, so that the port is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        file = RemoteFile("set/file.csv", f"http://127.0.0.1:{closed.getsockname()[1]}/file", SHA256)
        with pytest.raises(DataError, match="DEAPX_DATA") as error:
            file.fetch()
        place = cache / "data/set/file.csv"
        assert file.url in str(error.value) and str(place) in str(error.value)
        place.write_bytes(CONTENT)
        assert file.fetch() == place


def test_the_users_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DEAPX_DATA", str(tmp_path))
    file, own = RemoteFile("file.csv", f"{server.url}/good", SHA256), tmp_path / "file.csv"
    assert file.fetch() != own
    own.write_bytes(CONTENT)
    assert file.fetch() == own
    own.write_bytes(b"edited")
    with pytest.raises(DataError, match="not the published file"):
        file.fetch()
    assert own.read_bytes() == b"edited"


def test_a_cache_that_cannot_be_written(server, cache):
    cache.write_text("a file where the folder should be")
    file = RemoteFile("set/file.csv", f"{server.url}/good", SHA256)
    assert file.fetch().read_bytes() == file.fetch().read_bytes() == CONTENT
    assert server.requests == 1


def test_several_processes_at_once(server, tmp_path):
    script = (
        "import sys; from deapx.data.remote import RemoteFile;"
        "sys.stdout.buffer.write(RemoteFile('set/file.csv', *sys.argv[1:]).fetch().read_bytes())"
    )
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", script, f"{server.url}/good", SHA256]
    processes = [subprocess.Popen(command, env=os.environ | home, stdout=subprocess.PIPE) for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == [CONTENT] * 3
    assert [path.name for path in tmp_path.rglob("set/*")] == ["file.csv"]


def test_a_table_is_loaded_and_callers_cannot_spoil_it(server):
    table = RemoteTable("set/file.csv", f"{server.url}/good", SHA256, separator=";", drop=("row",))
    table.load().X[:] = table.load().y[:] = 0
    X, y, names = table.load()
    assert (X.tolist(), y.tolist(), names) == ([[0.5, 2], [1.5, 3]], [7, 8], ["a", "b"])
    with pytest.raises(DataError, match="separator"):
        RemoteTable(table.path, table.url, SHA256).load()


def test_a_path_stays_inside_the_data_folder(server):
    with pytest.raises(OptionError, match="inside the data folder"):
        RemoteFile("../file.csv", server.url, SHA256)

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest

from helpers import noise, singdet, write_audio
from singdet.errors import SingdetError
from singdet.lab.corpora import download

RECORD, ARCHIVE = "/record/", "/record/files/jamando.zip/content"


class Zenodo(BaseHTTPRequestHandler):
    """Serves `server.files`. Each of a path's `server.faults` spoils one answer: as a status, as
    `"whole"` to ignore the range, or as `{"breaks_after": bytes}`."""

    def do_GET(self):
        if not self.headers["User-Agent"].startswith("singdet/"):
            return self.send_error(403)
        faults = self.server.faults.get(self.path)
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        content = self.server.files[self.path]
        ranged = "Range" in self.headers and fault != "whole"
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-")) if ranged else 0
        if self.path == ARCHIVE:
            self.server.starts.append(start)
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if ranged else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start:][: fault["breaks_after"] if isinstance(fault, dict) else None])

    def log_message(self, *arguments):
        """Keeps the tests' output clean."""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "PAUSE_S", 0)
    monkeypatch.setattr(download, "CHUNK_BYTES", 1000)
    with ThreadingHTTPServer(("127.0.0.1", 0), Zenodo) as server:
        server.files, server.faults, server.starts = {}, {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def publish(tmp_path, server):
    """Puts an archive on a local server that is laid out like Zenodo's API, and gives the record's URL."""

    def publish(extra=None, cut=None):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.write(write_audio(tmp_path / "a.flac", noise(3)), "jamendo/audio/a.flac")
            files = {
                "labels/a.lab": "0 3 sing",
                "filelists/train": "a.ogg",
                "filelists/valid": "",
                "filelists/test": "",
            }
            for name, text in (files | (extra or {})).items():
                archive.writestr(f"jamendo/{name}", text)
        checksum = "md5:" + hashlib.md5(content.getvalue()).hexdigest()
        record = {"files": [{"key": "jamando.zip", "checksum": checksum}]}
        server.files = {RECORD: json.dumps(record).encode(), ARCHIVE: content.getvalue()[:cut]}
        return f"http://127.0.0.1:{server.server_port}{RECORD}"

    return publish


def test_get_unpacks_a_corpus_and_never_replaces_one(tmp_path, publish):
    command = ["data", "get", "jamendo", "--url", publish()]
    singdet(*command, folder=tmp_path)
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["jamendo"]
    assert "100%" in singdet("data", "check", "jamendo", "data/jamendo", folder=tmp_path).stdout
    assert "is not empty" in singdet(*command, folder=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"cut": 5000}, "does not match"), ({"extra": {"../../../x": ""}}, "outside its folder")],
)
def test_a_bad_archive_leaves_nothing(tmp_path, publish, fault, cause):
    assert (
        cause
        in singdet("data", "get", "jamendo", "--url", publish(**fault), folder=tmp_path, status=1).stderr
    )
    assert not list((tmp_path / "data").iterdir())


BREAK = {"breaks_after": 3000}


def get(tmp_path, url):
    download.get("jamendo", tmp_path / "data/jamendo", url)
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["jamendo"]
    assert (tmp_path / "data/jamendo/audio/a.flac").read_bytes() == (tmp_path / "a.flac").read_bytes()


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ({RECORD: [429, 503], ARCHIVE: [502]}, [0]),
        ({ARCHIVE: [BREAK] * 9}, list(range(0, 30_000, 3000))),
        ({ARCHIVE: [BREAK, "whole"]}, [0, 0]),
    ],
)
def test_a_busy_server_or_a_broken_connection_is_survived(tmp_path, server, publish, faults, starts):
    server.faults = faults
    get(tmp_path, publish())
    assert server.starts == starts


@pytest.mark.parametrize("fault", [503, {"breaks_after": 0}])
def test_a_later_run_goes_on_where_one_gave_up(tmp_path, server, publish, fault):
    url, server.faults = publish(), {ARCHIVE: [BREAK, *[fault] * 20]}
    with pytest.raises(SingdetError, match="run the command again to go on"):
        get(tmp_path, url)
    assert not (tmp_path / "data/jamendo").exists()
    server.faults, server.starts = {}, []
    get(tmp_path, url)
    assert server.starts == [3000]


def test_a_full_disk_does_not_cost_the_download(tmp_path, server, publish):
    url = publish()
    with (
        mock.patch("shutil.disk_usage", return_value=mock.Mock(free=0)),
        pytest.raises(SingdetError, match="too little free space"),
    ):
        get(tmp_path, url)
    get(tmp_path, url)
    assert server.starts == [0, len(server.files[ARCHIVE])]


def test_a_missing_record_is_not_asked_for_again(tmp_path, server, publish):
    server.faults = {RECORD: [404]}
    with pytest.raises(SingdetError, match="404"):
        get(tmp_path, publish())
    assert not list((tmp_path / "data").iterdir())

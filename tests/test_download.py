import hashlib
import io
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers import noise, singdet, write, write_audio


@pytest.fixture
def publish(tmp_path):
    """Puts an archive on a local server that is laid out like Zenodo's API, and gives the record's URL."""
    site = tmp_path / "site"
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def publish(extra=None, cut=None):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.write(write_audio(site / "a.flac", noise(3)), "jamendo/audio/a.flac")
            files = {
                "labels/a.lab": "0 3 sing",
                "filelists/train": "a.ogg",
                "filelists/valid": "",
                "filelists/test": "",
            }
            for name, text in (files | (extra or {})).items():
                archive.writestr(f"jamendo/{name}", text)
        checksum = "md5:" + hashlib.md5(content.getvalue()).hexdigest()
        write(
            site / "record/index.html", json.dumps({"files": [{"key": "jamando.zip", "checksum": checksum}]})
        )
        write(site / "record/files/jamando.zip/content", content.getvalue()[:cut])
        return f"http://127.0.0.1:{server.server_port}/record/"

    yield publish
    server.shutdown()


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

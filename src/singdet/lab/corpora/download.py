"""Fetching a public corpus: whole and verified, or not at all."""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import pooch
import requests

from singdet.errors import SettingsError, SingdetError, without_credentials
from singdet.lab import datasets

# For each corpus, its record in Zenodo's API, which lists the archive with its checksum.
RECORDS = {"jamendo": ("https://zenodo.org/api/records/2585988", "jamando.zip")}  # so spelt


def get(name: str, root: Path, record_url: str | None = None) -> None:
    if name not in RECORDS:
        raise SettingsError(f"only {', '.join(RECORDS)} can be downloaded; get {name} from its authors")
    if root.exists() and any(root.iterdir()):
        raise SingdetError(f"{root} is not empty; remove it, or choose another folder")
    url, archive_name = record_url or RECORDS[name][0], RECORDS[name][1]
    root.parent.mkdir(parents=True, exist_ok=True)
    # Beside the root, so that the last step is a rename.
    with tempfile.TemporaryDirectory(dir=root.parent, prefix=f".{root.name}-") as work:
        try:
            archive = _fetch(url, archive_name, Path(work))
            unpacked = _unpack(archive, Path(work, "unpacked"))
        except (requests.RequestException, zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
            raise SingdetError(
                without_credentials(f"{name} could not be fetched from {url}: {error}", url)
            ) from None
        corpus = unpacked / name if (unpacked / name).is_dir() else unpacked
        if not datasets.find(name).read(corpus).tracks:
            raise SingdetError(f"the archive holds no songs of {name}")
        if root.exists():
            root.rmdir()
        corpus.rename(root)


def _fetch(url: str, archive_name: str, folder: Path) -> Path:
    answer = requests.get(url, timeout=30)
    answer.raise_for_status()
    entry = {file["key"]: file for file in answer.json()["files"]}[archive_name]
    if not entry["checksum"]:
        raise ValueError("the record gives no checksum")
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=2**20, timeout=30)
    source = f"{url.rstrip('/')}/files/{archive_name}/content"
    return Path(pooch.retrieve(source, entry["checksum"], archive_name, folder, downloader=downloader))


def _unpack(archive: Path, folder: Path) -> Path:
    with zipfile.ZipFile(archive) as content:
        for member in content.infolist():
            if not (folder / member.filename).resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"the archive would write outside its folder ({member.filename})")
        if sum(member.file_size for member in content.infolist()) > shutil.disk_usage(archive).free:
            raise ValueError("there is too little free space to unpack the archive")
        content.extractall(folder)
    return folder

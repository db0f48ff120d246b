"""Fetching a public corpus: whole and verified, or not at all. A download that breaks off is resumed."""

import hashlib
import shutil
import time
import zipfile
from importlib.metadata import version
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from singdet import progress
from singdet.errors import SettingsError, SingdetError, without_credentials
from singdet.lab import datasets

# For each corpus, its record in Zenodo's API, which lists the archive with its checksum.
RECORDS = {"jamendo": ("https://zenodo.org/api/records/2585988", "jamando.zip")}  # so spelt
RETRIES, PAUSE_S, TIMEOUT_S = 5, 1.0, 30  # the pause doubles with each retry
CHUNK_BYTES = 2**16


def get(name: str, root: Path, record_url: str | None = None) -> None:
    if name not in RECORDS:
        raise SettingsError(f"only {', '.join(RECORDS)} can be downloaded; get {name} from its authors")
    if root.exists() and any(root.iterdir()):
        raise SingdetError(f"{root} is not empty; remove it, or choose another folder")
    url, archive_name = record_url or RECORDS[name][0], RECORDS[name][1]
    # Beside the root, so that the last step is a rename, and under one name, so that a rerun finds it.
    work = root.absolute().with_name(f".{root.absolute().name}.download")
    work.mkdir(parents=True, exist_ok=True)
    try:
        unpacked = _unpack(_fetch(url, archive_name, work), work / "unpacked")
    except (OSError, zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
        message = f"{name} could not be fetched from {url}: {error}"
        # Errors of the network and the disk are OSErrors. After any other, the archive is of no use.
        if isinstance(error, OSError) and any(work.iterdir()):
            message += f"; run the command again to go on from what is in {work}"
        else:
            shutil.rmtree(work)
        raise SingdetError(without_credentials(message, url)) from None
    corpus = unpacked / name if (unpacked / name).is_dir() else unpacked
    try:
        if not datasets.find(name).read(corpus).tracks:
            raise SingdetError(f"the archive holds no songs of {name}")
    except SingdetError:
        shutil.rmtree(work)
        raise
    if root.exists():
        root.rmdir()
    corpus.rename(root)
    shutil.rmtree(work)


def _session() -> requests.Session:
    """It tries again when a server is unreachable or busy, after any time that the server asks for."""
    session = requests.Session()
    # Zenodo refuses the default user agent. Byte ranges count uncompressed bytes only without an encoding.
    session.headers.update({"User-Agent": f"singdet/{version('singdet')}", "Accept-Encoding": "identity"})
    retry = Retry(
        RETRIES, backoff_factor=PAUSE_S, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _fetch(url: str, archive_name: str, folder: Path) -> Path:
    with _session() as session:
        answer = session.get(url, timeout=TIMEOUT_S)
        answer.raise_for_status()
        entry = {file["key"]: file for file in answer.json()["files"]}[archive_name]
        algorithm, _, checksum = (entry["checksum"] or "").partition(":")
        if not checksum.isalnum():
            raise ValueError("the record gives no checksum")
        archive = folder / f"{checksum}.zip"  # so that a part of another version is never continued
        _download(session, f"{url.rstrip('/')}/files/{archive_name}/content", archive)
    with archive.open("rb") as file:
        if hashlib.file_digest(file, algorithm).hexdigest() != checksum.lower():
            raise ValueError("the archive does not match the record's checksum; run the command again")
    return archive


def _download(session: requests.Session, url: str, path: Path) -> None:
    """Resume after every break, for as long as the file goes on growing."""
    most_bytes, fruitless = _size(path), 0
    while True:
        with session.get(
            url, headers={"Range": f"bytes={_size(path)}-"}, stream=True, timeout=TIMEOUT_S
        ) as answer:
            if answer.status_code == requests.codes.range_not_satisfiable:
                return  # nothing lies past what is here
            answer.raise_for_status()
            try:
                return _save(answer, path)
            except requests.RequestException:
                fruitless = 0 if _size(path) > most_bytes else fruitless + 1
                most_bytes = max(most_bytes, _size(path))
                if fruitless > RETRIES:
                    raise
        time.sleep(PAUSE_S * 2**fruitless)


def _save(answer: requests.Response, path: Path) -> None:
    # A server that does not take ranges sends the whole file again.
    with path.open("ab" if answer.status_code == requests.codes.partial_content else "wb") as file:
        length = int(answer.headers.get("Content-Length", 0))
        with progress.meter("download", (file.tell() + length) / 1e6, "MB", shown=length > 0) as update:
            for chunk in answer.iter_content(CHUNK_BYTES):
                file.write(chunk)
                update(file.tell() / 1e6)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _unpack(archive: Path, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)  # of a run that was stopped
    with zipfile.ZipFile(archive) as content:
        for member in content.infolist():
            if not (folder / member.filename).resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"the archive would write outside its folder ({member.filename})")
        if sum(member.file_size for member in content.infolist()) > shutil.disk_usage(archive).free:
            raise OSError("there is too little free space to unpack the archive")
        content.extractall(folder)
    return folder

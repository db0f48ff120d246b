"""Decode a corpus to mono 16 kHz, read its labels, and settle its splits."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from singdet import progress
from singdet.errors import SingdetError
from singdet.files import write_document
from singdet.lab import datasets, layout, splits
from singdet.lab.config import Config
from singdet.lab.corpus import MANIFEST, Corpus, audio_hash, audio_path
from singdet.lab.jobs import Pool, gather
from singdet.lab.provenance import digest


def main(config: Config, name: str = layout.MAIN) -> None:
    data = config.data if name == layout.MAIN else config.corpora[name]
    layout.prune(layout.CORPORA, config.corpus_folders())
    reader_name = data.reader or data.name
    reader = datasets.find(reader_name)
    listing = reader.read(data.root)
    tracks = listing.tracks
    if not tracks:
        raise SingdetError(f"{data.root}: the {reader_name} reader finds no tracks there; check the root")
    folder = layout.CORPORA / name
    audio_path(folder, 0).parent.mkdir(parents=True, exist_ok=True)
    pool = Pool(len(tracks), limit=config.compute.jobs, scheduler=config.compute.scheduler)
    with pool, progress.meter(f"decode {data.name}", len(tracks), "tracks") as update:
        where = {
            "reader": reader_name,
            "root": str(data.root),
            "folder": str(folder),
            "bridge_s": data.bridge_s,
        }
        futures = [
            pool.submit(f"{__name__}:prepare", **where, first=n, step=pool.slots) for n in range(pool.slots)
        ]
        shares = gather(futures, lambda: update(sum(1 for _ in folder.glob("audio/*[0-9].npy"))))
    prepared = [shares[n % pool.slots][n // pool.slots] for n in range(len(tracks))]
    if problems := [entry["problem"] for entry in prepared if "problem" in entry]:
        raise SingdetError(
            "\n  ".join([f"{len(problems)} of {data.name}'s tracks cannot be used:", *problems])
        )
    assigned = splits.assign(tracks, data) if data.labelled else [(t.name, "train") for t in tracks]
    entries = [
        {"name": track.name, "group": group, "split": split, **entry}
        for track, (group, split), entry in zip(tracks, assigned, prepared, strict=True)
    ]
    first_seen: dict[str, dict[str, Any]] = {}
    for entry in (entry for entry in entries if entry["audio_hash"]):
        if (twin := first_seen.setdefault(entry["audio_hash"], entry))["split"] != entry["split"]:
            pair = " and ".join(f"{track['name']} ({track['split']})" for track in (twin, entry))
            raise SingdetError(f"{pair} are the same recording; remove one of them")
    about = {
        "name": data.name,
        "credit": reader.CREDIT,
        "synthetic": reader.SYNTHETIC,
        "labelled": data.labelled,
        "missing": listing.missing,
    }
    write_document(folder / MANIFEST, about | {"hash": digest(entries), "tracks": entries})
    _summarise(Corpus(folder))


def prepare(
    reader: str, root: str, folder: str, bridge_s: float, first: int, step: int
) -> list[dict[str, Any]]:
    """The job: store every `step`th track, and describe it or say what is wrong with it."""
    entries: list[dict[str, Any]] = []
    for number, track in list(enumerate(datasets.find(reader).read(Path(root)).tracks))[first::step]:
        try:
            recording = track.load()
        except (SingdetError, OSError) as error:
            entries.append({"problem": str(error)})
            continue
        samples = np.ascontiguousarray(recording.samples, np.float32)
        np.save(audio_path(Path(folder), number), samples)
        if recording.voice is not None:
            np.save(audio_path(Path(folder), number, voice=True), recording.voice.astype(np.float32))
        entries.append(
            {
                "duration_s": recording.vocals.duration_s,
                "vocals": recording.vocals.bridged(bridge_s).spans,
                "has_voice": recording.voice is not None,
                "audio_hash": audio_hash(samples),
            }
        )
    return entries


def _summarise(corpus: Corpus) -> None:
    for split in datasets.SPLITS:
        songs = corpus.songs_in(split)
        vocal = corpus.truth(corpus.clips_of(songs))
        print(
            f"{corpus.name} {split}: {len(songs)} tracks, {len(vocal)} clips ({vocal.sum()} vocal)",
            file=sys.stderr,
        )
        if corpus.folder.name == layout.MAIN and not (
            len(vocal) if split != "train" else 0 < vocal.sum() < len(vocal)
        ):
            needed = "clips of both classes" if split == "train" else "clips"
            raise SingdetError(
                f"{corpus.name}: the {split} split needs {needed}, each 2 s within one labelled segment; "
                "add tracks, or set split_by: song"
            )
    if corpus.missing:
        print(
            f"{corpus.name}: {len(corpus.missing)} listed tracks have no audio; the report names them",
            file=sys.stderr,
        )

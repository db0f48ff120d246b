"""Decode a corpus to mono 16 kHz, read its labels, and settle its splits."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from singdet import progress
from singdet.errors import SingdetError
from singdet.files import write_document
from singdet.lab import datasets, layout
from singdet.lab.corpora import splits
from singdet.lab.corpora.corpus import MANIFEST, Corpus, audio_hash, audio_path
from singdet.lab.datasets import Track
from singdet.lab.jobs import Pool, gather
from singdet.lab.project.config import Config


def main(config: Config, name: str = layout.MAIN) -> None:
    data = config.corpus_settings(name)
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
        numbered = list(enumerate(tracks))
        futures = [
            pool.submit(prepare, numbered[n :: pool.slots], folder, data.bridge_s) for n in range(pool.slots)
        ]
        shares = gather(futures, lambda: update(sum(1 for _ in folder.glob("audio/*[0-9].npy"))))
    prepared = [shares[n % pool.slots][n // pool.slots] for n in range(len(tracks))]
    if problems := [entry["problem"] for entry in prepared if "problem" in entry]:
        raise SingdetError(
            "\n  ".join([f"{len(problems)} of {data.name}'s tracks cannot be used:", *problems])
        )
    memory = splits.Memory(data.name, data)
    assigned = (
        splits.assign(tracks, data, memory.places) if data.labelled else [(t.name, "train") for t in tracks]
    )
    entries = [
        {"name": track.name, "group": group, "split": split, **entry}
        for track, (group, split), entry in zip(tracks, assigned, prepared, strict=True)
    ]
    first_seen: dict[str, dict[str, Any]] = {}
    for entry in (entry for entry in entries if entry["audio_hash"] and entry["split"] != splits.UNUSED):
        if (twin := first_seen.setdefault(entry["audio_hash"], entry))["split"] != entry["split"]:
            pair = " and ".join(f"{track['name']} ({track['split']})" for track in (twin, entry))
            raise SingdetError(f"{pair} are the same recording; remove one of them")
    about = {
        "name": data.name,
        "credit": reader.CREDIT,
        "synthetic": reader.SYNTHETIC,
        "labelled": data.labelled,
        "missing": listing.missing,
        "left_out": listing.left_out,
        "model_labelled": [track.name for track in tracks if track.model_labelled],
        # Not among the tracks' entries, which are hashed into the keys of models.
        "columns": {track.name: {"artist": track.artist} | track.columns for track in tracks},
    }
    write_document(folder / MANIFEST, about | {"tracks": entries})
    _summarise(Corpus(folder))
    memory.save()  # only now, so that a draw that cannot be used is not remembered


def prepare(tracks: list[tuple[int, Track]], folder: Path, bridge_s: float) -> list[dict[str, Any]]:
    """The job: store each numbered track, and describe it or say what is wrong with it."""
    entries: list[dict[str, Any]] = []
    for number, track in tracks:
        try:
            recording = track.load()
        except (SingdetError, OSError) as error:
            entries.append({"problem": str(error)})
            continue
        samples = np.ascontiguousarray(recording.samples, np.float32)
        np.save(audio_path(folder, number), samples)
        if recording.voice is not None:
            np.save(audio_path(folder, number, voice=True), recording.voice.astype(np.float32))
        entries.append(
            {
                "duration_s": recording.vocals.duration_s,
                "vocals": recording.vocals.bridged(bridge_s).spans,
                "has_voice": recording.voice is not None,
                "audio_hash": audio_hash(samples),
                "voice_hash": "" if recording.voice is None else audio_hash(recording.voice),
            }
        )
    return entries


def _summarise(corpus: Corpus) -> None:
    if corpus.model_labelled:
        print(
            f"{corpus.name}: {len(corpus.model_labelled)} tracks still have singdet's own labels, so they "
            "can train and cannot score; correct them, or name those that are right to "
            "`singdet data checked`",
            file=sys.stderr,
        )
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
                "add tracks with checked labels, or set split_by: song"
            )
    for names, lack in ((corpus.missing, "have no audio"), (corpus.left_out, "are left out")):
        if names:
            print(f"{corpus.name}: {len(names)} listed tracks {lack}; the report names them", file=sys.stderr)

"""MedleyDB: `<track>_MIX`, `<track>_METADATA.yaml` and `<track>_ACTIVATION_CONF.lab`, at any depth.

A stem is active from a confidence of 0.5. Where there are two versions of the activations, the
corrected one, `v2`, is used.

Recordings whose microphones hear each other, as most of MedleyDB 2.0, have no activations. Such a track
is non-vocal throughout if it has no voice, and is left out otherwise.
"""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from singdet import audio, text
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Track, check_extent, files_in, loader, stem, uniform
from singdet.timeline import Segments

CREDIT = "MedleyDB (Bittner et al. 2014); CC BY-NC-SA 4.0"
SYNTHETIC = False
VOICES = {
    f"{sex} {kind}" for sex in ("male", "female") for kind in ("singer", "speaker", "rapper", "screamer")
} | {
    "vocalists",
    "choir",
    "crowd",
    "beatboxing",
}


@dataclass(frozen=True)
class Metadata:
    artist: str
    columns: dict[str, str]
    voices: list[str]  # the stems that hold one
    instrumental: bool


def read(root: Path) -> Listing:
    def ending(end: str, suffixes: Any) -> dict[str, Path]:
        paths = sorted(files_in(root, suffixes), key=lambda path: path.parent.name == "v2")
        return {stem(path).removesuffix(end): path for path in paths if stem(path).endswith(end)}

    mixes, metadata = ending("_MIX", audio.SUFFIXES), ending("_METADATA", {".yaml"})
    activations = ending("_ACTIVATION_CONF", {".lab"})
    tracks, left_out = [], []
    for name, path in mixes.items():
        if name not in metadata:
            raise LabelError(f"{path}: has no {name}_METADATA.yaml; add it or remove the audio")
        about = _metadata(metadata[name])
        if name in activations:
            load = loader(path, activations[name], partial(_vocals, about.voices))
            tracks.append(Track(name, load, artist=about.artist, columns=about.columns))
        elif about.instrumental:
            load = partial(uniform, path, vocal=False)
            tracks.append(Track(name, load, artist=about.artist, columns=about.columns))
        else:
            left_out.append(name)
    if left_out and not activations:
        raise LabelError(
            f"{root}: has no _ACTIVATION_CONF.lab files, which tell when {left_out[0]} has vocals; "
            "add the folder medleydb/data/Annotations of https://github.com/marl/medleydb"
        )
    return Listing(tracks, sorted(set(metadata) - set(mixes)), left_out)


def _metadata(path: Path) -> Metadata:
    try:
        about = YAML(typ="safe").load(text.read(path))
        voices = [name for name, entry in about["stems"].items() if _is_a_voice(entry["instrument"])]
        # A singer who is heard only in the room's microphones has no stem.
        instrumental = not voices and about.get("instrumental") != "no"
        columns = {"genre": str(about["genre"])} if about.get("genre") else {}
        return Metadata(str(about["artist"]), columns, voices, instrumental)
    except (YAMLError, KeyError, TypeError, AttributeError):
        raise LabelError(f"{path}: should give the artist, and each stem's instrument") from None


def _is_a_voice(instrument: str | list[str]) -> bool:
    return not VOICES.isdisjoint(instrument if isinstance(instrument, list) else [instrument])


def _vocals(voices: list[str], path: Path, duration_s: float) -> Segments:
    try:
        table = pd.read_csv(
            io.StringIO(text.read(path)), usecols=["time", *voices], dtype=float, na_filter=False
        )
        hop_s = table["time"].iloc[-1] / (len(table) - 1)
    except (ValueError, IndexError) as error:
        raise LabelError(
            f"{path}: should be a table of time and {', '.join(voices) or 'stems'} ({error})"
        ) from None
    check_extent(path, table["time"].iloc[-1], duration_s)
    active = (table[voices] >= 0.5).any(axis=1).to_numpy()
    return Segments.where(active, hop_s=hop_s, start_s=-hop_s / 2, duration_s=duration_s)

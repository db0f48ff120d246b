"""MedleyDB: `<track>_MIX`, `<track>_METADATA.yaml` and `<track>_ACTIVATION_CONF.lab`, at any depth.

A stem is active from a confidence of 0.5. Where there are two versions of the activations, the
corrected one, `v2`, is used.
"""

import io
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from singdet import audio, text
from singdet.errors import LabelError
from singdet.lab.datasets import Listing, Track
from singdet.lab.datasets._files import check_extent, files_in, loader, stem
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


def read(root: Path) -> Listing:
    def ending(end: str, suffixes: Any) -> dict[str, Path]:
        paths = sorted(files_in(root, suffixes), key=lambda path: path.parent.name == "v2")
        return {stem(path).removesuffix(end): path for path in paths if stem(path).endswith(end)}

    mixes, metadata = ending("_MIX", audio.SUFFIXES), ending("_METADATA", {".yaml"})
    activations = ending("_ACTIVATION_CONF", {".lab"})
    tracks = []
    for name, path in mixes.items():
        if name not in metadata:
            raise LabelError(f"{path}: has no {name}_METADATA.yaml; add it or remove the audio")
        artist, voices = _about(metadata[name])
        tracks.append(
            Track(name, loader(path, activations.get(name), partial(_vocals, voices)), artist=artist)
        )
    return Listing(tracks, sorted(set(metadata) - set(mixes)))


def _about(path: Path) -> tuple[str, list[str]]:
    """The artist, and the stems that hold a voice."""
    try:
        about = YAML(typ="safe").load(text.read(path))
        played = {name: entry["instrument"] for name, entry in about["stems"].items()}
        return str(about["artist"]), [
            n for n, p in played.items() if VOICES & set(p if isinstance(p, list) else [p])
        ]
    except (YAMLError, KeyError, TypeError, AttributeError):
        raise LabelError(f"{path}: should give the artist, and each stem's instrument") from None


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

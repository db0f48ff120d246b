"""A picture of a recording: its spectrogram, with the probabilities and vocal segments beneath."""

import io
import warnings
from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

from singdet.detection.detector import Detection
from singdet.features.logmel import LogMel
from singdet.timeline import SAMPLE_RATE, Array

COLUMNS = 1600
VOCAL_COLOUR = "#e8833a"


def spectrogram(blocks: Iterable[Array], duration_s: float) -> Array:
    """Decibels `(bands, columns)`, in a fixed amount of memory whatever the duration."""
    mel = LogMel(hop_samples=256, bands=96)
    columns = max(1, min(COLUMNS, int(duration_s * SAMPLE_RATE / mel.hop_samples)))
    total, count, position = np.zeros((columns, mel.bands)), np.zeros(columns), 0
    for block in blocks:
        power = mel.mel_power(block)
        share = (position + np.arange(len(power)) * mel.hop_samples) / (duration_s * SAMPLE_RATE)
        index = np.minimum(share * columns, columns - 1).astype(int)
        np.add.at(total, index, power)
        np.add.at(count, index, 1)
        position += len(block)
    return np.asarray(10 * np.log10(total.T / np.maximum(count, 1) + 1e-12))


def draw(blocks: Iterable[Array], detection: Detection, *, title: str, threshold: float) -> bytes:
    """A PNG."""
    decibels, duration_s = spectrogram(blocks, detection.duration_s), detection.duration_s
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1.2])
    top.imshow(
        decibels,
        origin="lower",
        aspect="auto",
        cmap="magma",
        vmin=decibels.max() - 65,
        extent=(0, duration_s, 0, 1),
    )
    top.set(yticks=[], ylabel="80 Hz to 7.2 kHz (mel)")
    top.set_title(title, parse_math=False, loc="left")
    bottom.broken_barh(
        [(a, b - a) for a, b in detection.segments], (0, 1), color=VOCAL_COLOUR, alpha=0.5, lw=0
    )
    bottom.plot(detection.probabilities.times_s, detection.probabilities.values, color="#222", lw=0.7)
    bottom.axhline(threshold, color="#777", lw=0.6, ls="--")
    bottom.set(xlim=(0, duration_s), ylim=(0, 1), yticks=[0, 1], ylabel="vocal", xlabel="seconds")
    picture = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of glyphs in the title that the font lacks
        figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()

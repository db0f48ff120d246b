"""Conditions that detectors are known to fail under: level, quiet vocals, and instruments with vibrato."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from singdet.lab.corpora.corpus import Corpus, Song
from singdet.timeline import SAMPLE_RATE, Array, Segments, rms

LEVELS_DB = (-24, -18, -12, -6, 0, 6)
RATIOS_DB = (-12, -6, 0, 6, 12)
VIBRATO_SEMITONES = (0, 0.25, 0.5, 1)
TONES_HZ, TONE_S = (165, 247, 370, 554, 831), 4


@dataclass(frozen=True)
class Case:
    test: str  # level_db, voice_ratio_db or vibrato_semitones
    value: float
    data: str
    vocals: Segments
    samples: Callable[[], Array]


def cases(corpora: list[Corpus], minutes: float) -> Iterator[Case]:
    """Level uses the first corpus's test songs, and the ratio those of the first that has vocal stems."""
    for song, length_s in _sample(corpora[0].songs_in("test"), minutes):
        for level in LEVELS_DB:
            yield Case(
                "level_db",
                level,
                corpora[0].name,
                Segments.of(song.vocals, length_s),
                partial(_scaled, song, length_s, level),
            )
    for corpus in [c for c in corpora if any(song.has_voice for song in c.songs_in("test"))][:1]:
        for song, length_s in _sample([song for song in corpus.songs_in("test") if song.has_voice], minutes):
            for ratio in RATIOS_DB:
                yield Case(
                    "voice_ratio_db",
                    ratio,
                    corpus.name,
                    Segments.of(song.vocals, length_s),
                    partial(_remixed, song, length_s, ratio),
                )
    for depth in VIBRATO_SEMITONES:
        for pitch_hz in TONES_HZ:
            yield Case(
                "vibrato_semitones",
                depth,
                "synthetic tones",
                Segments((), TONE_S),
                partial(_tone, pitch_hz, depth),
            )


def _sample(songs: list[Song], minutes: float) -> list[tuple[Song, float]]:
    """About `minutes` in all: the openings of songs spread over the list, each at least 30 s or whole."""
    total_s = sum(min(song.vocals.duration_s, 30) for song in songs)
    chosen = songs[:: max(1, round(total_s / (60 * minutes)))]
    return [
        (song, min(song.vocals.duration_s, max(30, round(60 * minutes / len(chosen))))) for song in chosen
    ]


def _scaled(song: Song, length_s: float, level_db: float) -> Array:
    return np.asarray(song.samples()[: round(length_s * SAMPLE_RATE)] * 10 ** (level_db / 20))


def _remixed(song: Song, length_s: float, ratio_db: float) -> Array:
    """The ratio is of power over the whole song, and the mixture keeps its level."""
    mixture, voice = song.samples(), song.samples(voice=True)
    accompaniment = mixture - voice
    remix = accompaniment + voice * (10 ** (ratio_db / 20) * rms(accompaniment) / (rms(voice) + 1e-9))
    return np.asarray(remix[: round(length_s * SAMPLE_RATE)] * (rms(mixture) / (rms(remix) + 1e-9)))


def _tone(pitch_hz: float, depth: float) -> Array:
    """A sawtooth with 6 Hz vibrato."""
    time_s = np.arange(TONE_S * SAMPLE_RATE) / SAMPLE_RATE
    phase = 2 * np.pi * np.cumsum(pitch_hz * 2 ** (depth * np.sin(2 * np.pi * 6 * time_s) / 12)) / SAMPLE_RATE
    return np.asarray(sum(np.sin(n * phase) / n for n in range(1, int(7000 / pitch_hz))) / 10, np.float32)

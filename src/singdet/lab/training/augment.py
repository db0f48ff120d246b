"""Augmentation of training audio. It works on samples, so it serves any feature set."""

import numpy as np
import scipy.fft

from singdet.lab.corpora.corpus import Song
from singdet.lab.settings import Augment
from singdet.timeline import SAMPLE_RATE, Array, excerpt, rms

FILTER_KNOTS_HZ = np.array([0, 120, 250, 500, 1000, 2000, 4000, 8000])


def looped(song: Song, start: int, length: int, *, voice: bool = False) -> Array:
    """An excerpt that wraps round, for songs that are too short."""
    samples = song.samples(voice=voice)
    part = samples[start : start + length]
    return part if len(part) == length else np.concatenate([part, np.resize(samples, length - len(part))])


class Augmenter:
    def __init__(self, settings: Augment, corpora: list[list[Song]]) -> None:
        """`corpora` holds the training songs, whose passages without vocals are mixed into others."""
        self._settings = settings
        passages = (
            [
                (song, start, end)
                for song in songs
                if song.labelled
                for start, end in song.vocals.gaps()
                if end - start >= 3
            ]
            for songs in corpora
        )
        self.passages = [found for found in passages if found]
        self._ends = [np.cumsum([end - start for _, start, end in found]) for found in self.passages]

    def __call__(
        self, song: Song, start: int, length: int, outputs: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """An altered excerpt, and where in the song each of its sample positions `outputs` comes from."""
        settings = self._settings
        if rng.random() < settings.bare:
            return _bare(length, rng), np.full(len(outputs), np.nan)
        speed = (1 + settings.speed) ** rng.uniform(-1, 1)
        pitch, tempo = (
            speed * (1 + s) ** rng.uniform(-1, 1) if s else speed for s in (settings.pitch, settings.tempo)
        )
        # `taken` samples are stretched to `stretched`, which keeps their pitch, and resampled to `length`.
        taken, stretched = (
            length if factor == 1 else scipy.fft.next_fast_len(round(length * factor), real=True)
            for factor in (tempo, pitch)
        )
        start = max(0, start - (taken - length) // 2)
        if song.has_voice and self.passages and rng.random() < settings.remix:
            voice = looped(song, start, taken, voice=True)
            samples = voice + self.backing(taken, rms(voice) * _gain(rng, -12, 12), rng)
        else:
            samples = looped(song, start, taken)
            if self.passages and rng.random() < settings.mix:
                samples = samples + self.backing(taken, rms(samples) * _gain(rng, -18, -2), rng)
        if rng.random() < settings.noise:
            samples = samples + rng.standard_normal(taken, np.float32) * (rms(samples) * _gain(rng, -45, -15))
        if stretched != taken:
            from librosa.effects import time_stretch  # slow to import

            samples = excerpt(time_stretch(samples, rate=taken / stretched, n_fft=512), 0, stretched)
        samples = _reshape(samples, length, settings.filter_db, rng) * _gain(
            rng, -settings.gain_db, settings.gain_db
        )
        return samples, start + outputs * taken / length

    def backing(self, length: int, level: float, rng: np.random.Generator) -> Array:
        corpus = rng.integers(len(self.passages))
        ends = self._ends[corpus]
        song, start_s, end_s = self.passages[corpus][np.searchsorted(ends, rng.random() * ends[-1])]
        passage = song.samples()[round(start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)]
        backing = np.resize(passage[rng.integers(max(1, len(passage) - length)) :][:length], length)
        return backing * (level / (rms(backing) + 1e-6))


def _reshape(samples: Array, length: int, filter_db: float, rng: np.random.Generator) -> Array:
    """Resample to `length` and apply a smooth random filter, in one pair of transforms."""
    spectrum = scipy.fft.rfft(samples)[: length // 2 + 1]
    gains = 10 ** (rng.uniform(-filter_db, filter_db, len(FILTER_KNOTS_HZ)) / 20) * length / len(samples)
    curve = np.interp(np.arange(len(spectrum)), FILTER_KNOTS_HZ * length / SAMPLE_RATE, gains)
    return np.asarray(scipy.fft.irfft(spectrum * curve.astype(np.float32), length))


def _bare(length: int, rng: np.random.Generator) -> Array:
    if rng.random() < 0.5:
        sound = _reshape(rng.standard_normal(length, np.float32), length, 20, rng)
    else:
        sound = np.sin(np.arange(length) * (2 * np.pi * 100 * 20 ** rng.random() / SAMPLE_RATE))
    sound[rng.integers(2 * length) :] = 0
    return np.asarray(sound * _gain(rng, -50, -20) * (rng.random() < 0.8), np.float32)


def _gain(rng: np.random.Generator, low_db: float, high_db: float) -> float:
    return float(10 ** (rng.uniform(low_db, high_db) / 20))

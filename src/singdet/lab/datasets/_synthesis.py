"""The demo's sounds, each of unit power: a formant singer, instruments that sound like one, a band."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import signal

from singdet.timeline import SAMPLE_RATE, Array

SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12])  # semitones
VOWELS_HZ = np.array(
    [[730, 1090, 2440], [530, 1840, 2480], [270, 2290, 3010], [570, 840, 2410], [300, 870, 2240]]
)


@dataclass(frozen=True)
class Singer:
    octave: int
    tract: float  # scales the formants

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        octave = int(rng.integers(2))
        return cls(octave, rng.uniform(0.92, 1.08) + 0.1 * octave)

    def sing(self, length: int, key_hz: float, rng: Generator) -> Array:
        """A syllable for each note: a hissed consonant, then a vowel."""
        pitch_hz, notes = _melody(length, key_hz * 2**self.octave, rng)
        source = _harmonics(pitch_hz, rolloff=0.6) + 0.05 * rng.standard_normal(length)
        sound = np.zeros(length)
        for note in notes:
            formants = zip([*VOWELS_HZ[rng.integers(len(VOWELS_HZ))], 3300], [1, 1, 1.2, 1.2], strict=True)
            vowel = sum(gain * _resonate(source[note], hz * self.tract, hz / 130) for hz, gain in formants)
            sound[note] = _unit(np.asarray(vowel)) * signal.windows.tukey(note.stop - note.start, 0.3)
            _add_hiss(sound[note], 0.7, rng)
        return _unit(sound)


def lead(length: int, key_hz: float, rng: Generator) -> Array:
    """The decoy: the singer's melodies and vibrato, without formants or consonants."""
    pitch_hz, notes = _melody(length, key_hz * 2 ** rng.integers(1, 3), rng)
    return _unit(_harmonics(pitch_hz, rolloff=rng.uniform(1.4, 2.5)) * _envelope(notes))


def reed(length: int, key_hz: float, rng: Generator) -> Array:
    """A better decoy: the singer's range, breath and hisses, through resonances that stay where they are."""
    pitch_hz, notes = _melody(length, key_hz * 2 ** rng.integers(2), rng)
    source = _harmonics(pitch_hz, rolloff=0.6) + 0.05 * rng.standard_normal(length)
    centres_hz = rng.uniform([400, 1000, 2400], [750, 1900, 3400])
    sound = _unit(np.asarray(sum(_resonate(source, hz, hz / 250) for hz in centres_hz))) * _envelope(notes)
    for note in notes:
        _add_hiss(sound[note], rng.uniform(0, 0.3), rng)
    return _unit(sound)


def wah(length: int, key_hz: float, rng: Generator) -> Array:
    """Another: a guitar whose one resonance moves from note to note, as a vowel's do."""
    pitch_hz, notes = _melody(length, key_hz * 2 ** rng.integers(2), rng)
    source = _harmonics(pitch_hz, rolloff=0.7)
    sound = np.concatenate([_unit(_resonate(source[note], rng.uniform(400, 1800), 4)) for note in notes])
    return _unit(sound * _envelope(notes))


def cymbals(length: int, rng: Generator) -> Array:
    """Hisses on a beat, in the band of the singer's consonants."""
    decay = np.exp(-30 * np.arange(round(SAMPLE_RATE * 60 / rng.uniform(100, 160))) / SAMPLE_RATE)
    return _unit(
        _resonate(rng.standard_normal(length), rng.uniform(4500, 7000), 2) * np.resize(decay, length)
    )


def band(length: int, key_hz: float, rng: Generator) -> Array:
    """Plucked chords, a bass and a drum."""
    beat, rolloff = round(SAMPLE_RATE * 60 / rng.uniform(80, 130)), rng.uniform(1.6, 2.4)
    time_s = np.arange(2 * beat) / SAMPLE_RATE
    chords = [
        np.exp(-2 * time_s)
        * sum(
            _harmonics(np.full(2 * beat, key_hz * 2 ** ((root + step) / 12)), rolloff)
            for step in (-12, 0, 4, 7)
        )
        for root in (0, 5, 7)
    ]
    drum = np.tile(
        np.exp(-40 * time_s[:beat]) * _unit(_resonate(rng.standard_normal(beat), rng.uniform(150, 600), 1)), 2
    )
    bars = [chords[rng.integers(3)] + 2 * drum for _ in range(length // (2 * beat) + 1)]
    return _unit(np.concatenate(bars)[:length]) + 0.01 * rng.standard_normal(length)


def _melody(length: int, key_hz: float, rng: Generator) -> tuple[Array, list[slice]]:
    """The pitch at each sample, with glides and vibrato, and the samples of each note."""
    starts = np.cumsum([0, *rng.integers(4000, 10000, length // 4000)])
    edges = [*starts[starts < length - 2000], length]
    steps = np.repeat(rng.choice(SCALE, len(edges) - 1), np.diff(edges))
    glided = signal.lfilter([0.003], [1, -0.997], steps - steps[0]) + steps[0]
    vibrato = rng.uniform(0.2, 0.6) * np.sin(2 * np.pi * rng.uniform(5, 7) * np.arange(length) / SAMPLE_RATE)
    return key_hz * 2 ** ((glided + vibrato) / 12), [slice(*pair) for pair in pairwise(edges)]


def _add_hiss(note: Array, level: float, rng: Generator) -> None:
    start = note[: rng.integers(600, 1400)]
    hiss = _unit(_resonate(rng.standard_normal(len(start)), rng.uniform(3500, 6500), 3))
    start += level * hiss * np.hanning(len(start))


def _envelope(notes: list[slice]) -> Array:
    return np.concatenate([signal.windows.tukey(note.stop - note.start, 0.15) for note in notes])


def _harmonics(pitch_hz: Array, rolloff: float) -> Array:
    numbers = np.arange(1, min(int(7500 / pitch_hz.max()), 30) + 1, dtype=np.float32)
    cycles = (np.cumsum(pitch_hz) / SAMPLE_RATE % 1).astype(np.float32)
    return np.asarray(np.sin(np.outer(2 * np.pi * cycles, numbers)) @ numbers**-rolloff)


def _resonate(sound: Array, centre_hz: float, quality: float) -> Array:
    return np.asarray(signal.lfilter(*signal.iirpeak(centre_hz, quality, SAMPLE_RATE), sound))


def _unit(sound: Array) -> Array:
    return np.asarray(sound / np.sqrt(np.mean(sound**2)))

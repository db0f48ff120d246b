"""The songs that a trial learns from, and what it is to answer for any moment of them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from singdet.errors import SingdetError
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.corpora.draws import shuffled
from singdet.lab.settings import Teacher
from singdet.lab.training.recipe import Recipe
from singdet.timeline import SAMPLE_RATE, Array


@dataclass(frozen=True)
class Source:
    corpus: Corpus
    songs: list[Song]
    weight: float

    @property
    def duration_s(self) -> float:
        return sum(song.vocals.duration_s for song in self.songs)

    def draw(self, count: int, length: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The song numbers and first samples of excerpts, spread evenly over its time."""
        lengths = np.array([song.vocals.duration_s * SAMPLE_RATE for song in self.songs])
        drawn = rng.choice(len(lengths), count, p=lengths / lengths.sum())
        starts = rng.random(count) * np.maximum(lengths[drawn] - length, 0)
        return np.array([song.number for song in self.songs])[drawn], starts.astype(np.int64)


def sources_of(recipe: Recipe, trial: int) -> list[Source]:
    """The main corpus comes first."""
    main = Corpus(layout.CORPORA / recipe.corpus)
    sources = [Source(main, recipe.divide(main, trial)[0], 1)]
    for name, weight in recipe.network.train_on.items():
        corpus = Corpus(layout.CORPORA / name)
        songs = corpus.songs_in("train")
        if recipe.songwise:  # each song is used once an epoch, so the weight decides how many are
            by_name = {song.name: song for song in songs}
            songs = [by_name[name] for name in shuffled(by_name, recipe.train.seed)]
            starts_s = np.cumsum([0, *(song.vocals.duration_s for song in songs)])
            songs = songs[: np.searchsorted(starts_s, weight * sources[0].duration_s)]
        sources.append(Source(corpus, songs, weight))
    for source in sources:
        if not len(source.corpus.clips_of(source.songs)):
            raise SingdetError(
                f"{source.corpus.name} has nothing for {recipe.name} to train on; check its splits"
            )
    return sources


def song_key(song: Song) -> str:
    """Not by its number, which a new test song would shift under a checkpoint."""
    return f"{song.folder.name}/{digest(song.name, song.audio_hash)}"


@dataclass(frozen=True)
class Targets:
    """Rows that hold the vocal probability and, for a student, the teacher's features.

    `teacher_outputs` has the teacher's probability and features for each `hop_s` of each song. Features are
    NaN where the teacher was not run.
    """

    teacher: Teacher | None = None
    teacher_outputs: dict[str, Array] = field(default_factory=dict)
    hop_s: float = 1

    @classmethod
    def load(cls, recipe: Recipe, folder: Path) -> "Targets":
        if not recipe.teacher:
            return cls()
        with np.load(folder / layout.TEACHING) as arrays:
            return cls(
                recipe.teacher, {key: arrays[key] for key in arrays if "/" in key}, float(arrays["hop_s"])
            )

    @property
    def features(self) -> int:
        return next((int(rows.shape[1]) - 1 for rows in self.teacher_outputs.values()), 0)

    def at(self, song: Song, positions: Array) -> Array:
        """For sample positions, which wrap round. NaN stands for audio that is not from the song."""
        rows = np.full((len(positions), 1 + self.features), np.nan, np.float32)
        if np.isnan(positions).any():
            rows[:, 0] = 0
            return rows
        times_s = positions / SAMPLE_RATE % song.vocals.duration_s
        rows[:, 0] = vocal = song.vocals.covers(times_s)
        if self.teacher and (taught := self.teacher_outputs.get(song_key(song))) is not None:
            rows[:] = taught[(times_s / self.hop_s).astype(int).clip(max=len(taught) - 1)]
            trust = self.teacher.probabilities if song.labelled else 1
            rows[:, 0] = trust * rows[:, 0] + (1 - trust) * vocal
        return rows

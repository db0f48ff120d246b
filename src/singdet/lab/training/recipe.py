"""Everything that decides what the trials of one method learn."""

import zlib
from typing import Any

from pydantic import AliasChoices, Field, SerializeAsAny, field_validator

from singdet.features import FeatureSet, restore
from singdet.lab import layout, methods
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.corpora.draws import draw_groups
from singdet.lab.settings import Settings, Teacher, Train


class Recipe(Settings):
    name: str
    network: SerializeAsAny[methods.Method]
    features: dict[str, dict[str, Any]]
    train: Train
    corpus: str = layout.MAIN  # the folder of the corpus that it trains, validates and is first tested on
    holdout: float = 0  # the share of the training songs that is kept for a post-classifier
    # A search trial never touches the test songs. Stored runs can have this under its second name.
    for_search: bool = Field(default=False, validation_alias=AliasChoices("for_search", "blind"))

    @field_validator("network", mode="before")
    @classmethod
    def _by_method(cls, value: Any) -> Any:
        return methods.parse(value) if isinstance(value, dict) else value

    def feature_sets(self) -> dict[str, FeatureSet]:
        return {name: restore(description) for name, description in self.features.items()}

    @property
    def teacher(self) -> Teacher | None:
        return self.network.teacher if isinstance(self.network, methods.Network) else None

    @property
    def songwise(self) -> bool:
        """Whether it learns from features that are computed once, along whole songs."""
        return bool(self.network.window().step_hops)

    @property
    def task(self) -> str:
        """What its curves count."""
        return "frame" if self.network.window().dense else "clip"

    def trial_numbers(self) -> range:
        """The paper's protocol adds a last trial that leaves valid unseen, to choose thresholds."""
        return range(self.train.trials + (self.train.protocol == "paper"))

    def follows_paper(self, trial: int) -> bool:
        """Whether this trial trains on valid too and picks its epoch on test."""
        return self.train.protocol == "paper" and trial < self.train.trials

    def seed(self, trial: int) -> int:
        purpose = "search" if self.for_search else "training"
        return zlib.crc32(f"{self.train.seed} {self.network.seed} {purpose} {trial}".encode()) >> 1

    def divide(self, corpus: Corpus, trial: int) -> tuple[list[Song], list[Song]]:
        """The songs to train on and those held out. All methods hold out the same in one trial."""
        songs = corpus.songs_in("train", "valid") if self.follows_paper(trial) else corpus.songs_in("train")
        held = draw_groups((s.group for s in songs), self.holdout, seed=self.train.seed + trial)
        rest = {song.group for song in songs} - held
        used = draw_groups(rest, self.network.train_share, seed=self.seed(trial))
        return [s for s in songs if s.group in used], [s for s in songs if s.group in held]

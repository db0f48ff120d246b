"""The corpora as MLflow datasets, each with its source and a profile of its splits."""

import json
from typing import Any

import pandas as pd

from singdet.lab import layout
from singdet.lab.corpora.corpus import MANIFEST, Corpus
from singdet.lab.evaluation import clips
from singdet.lab.project.config import Config
from singdet.lab.settings import Splits
from singdet.lab.tracking.connection import experiment_name
from singdet.lab.training.records import Run


class Corpora:
    """The project's prepared corpora by name. What is worked out about each is kept for all runs."""

    def __init__(self, config: Config | None) -> None:
        self._config = config
        folders = [layout.CORPORA / name for name in config.corpus_folders()] if config else []
        prepared = [Corpus(f) for f in folders or layout.CORPORA.glob("*/") if (f / MANIFEST).exists()]
        self.by_name = {corpus.name: corpus for corpus in prepared}
        self._clips: dict[str, pd.DataFrame] = {}
        self._profiles: dict[tuple[str, str], dict[str, float]] = {}
        self.test_hashes = {name: corpus.hash_of("test") for name, corpus in self.by_name.items()}

    def clips(self, name: str) -> pd.DataFrame:
        if name not in self._clips:
            self._clips[name] = clips.described(self.by_name[name])
        return self._clips[name]

    def split_parameters(self, run: Run) -> dict[str, str]:
        """How its corpus was divided, the fold included."""
        if not self._config or run.main_data not in self.by_name:
            return {}
        data = self._config.corpus_settings(self.by_name[run.main_data].folder.name)
        return {f"data.{name}": str(getattr(data, name)) for name in (*Splits.model_fields, "bridge_s")}

    def for_training(self, run: Run) -> Any:
        """Only the splits that `data_hash` covers are profiled, as MLflow keeps one profile for a digest."""
        names = [name for name in run.train_data.split("+") if name in self.by_name]
        validated = [(run.main_data, "valid")] if run.main_data in names and run.kind != "baseline" else []
        parts = [*((name, "train") for name in names), *validated]
        name = experiment_name(run.train_data, synthetic=run.synthetic)
        return self._dataset(name, run.data_hash, "training", parts)

    def for_testing(self, corpus: str) -> Any:
        name = experiment_name(f"{corpus} test", synthetic=self.by_name[corpus].synthetic)
        return self._dataset(name, self.test_hashes[corpus], "testing", [(corpus, "test")])

    def _dataset(self, name: str, digest: str, context: str, parts: list[tuple[str, str]]) -> Any:
        from mlflow.entities import Dataset, DatasetInput, InputTag

        profile: dict[str, Any] = {}
        for corpus, split in parts:
            about = {f"{split}_{key}": value for key, value in self._profile(corpus, split).items()}
            about_all = {"root": self._root(corpus), "credit": self.by_name[corpus].credit}
            profile |= {f"{corpus}/{key}": value for key, value in (about_all | about).items()}
        source = json.dumps({"uri": self._root(parts[0][0]) if parts else name})
        dataset = Dataset(name, digest, "local", source, profile=json.dumps(profile))
        return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])

    def _root(self, name: str) -> str:
        folder = self.by_name[name].folder
        return (self._config.corpus_settings(folder.name).root if self._config else folder).as_posix()

    def _profile(self, name: str, split: str) -> dict[str, float]:
        if (name, split) not in self._profiles:
            songs = self.by_name[name].songs_in(split)
            seconds = sum(song.vocals.duration_s for song in songs)
            self._profiles[name, split] = {
                "songs": len(songs),
                "hours": round(seconds / 3600, 3),
                "clips": len(self.by_name[name].clips_of(songs)),
                "vocal_share": round(sum(song.vocals.total_s for song in songs) / (seconds or 1), 3),
            }
        return self._profiles[name, split]

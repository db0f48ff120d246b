"""A project's results, songs and models, for notebooks and scripts. Nothing here trains or changes them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from singdet import plugins
from singdet.detection.bundle import MANIFEST
from singdet.detection.detector import Detector
from singdet.errors import SettingsError, SingdetError
from singdet.files import read_document
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation import clips, results
from singdet.lab.evaluation.predictions import FILE, Predictions
from singdet.lab.methods import Network
from singdet.lab.project import reading
from singdet.lab.project.checks import Checker
from singdet.lab.project.config import Config
from singdet.lab.project.planned import PlannedRun
from singdet.lab.training.records import Run, Trial
from singdet.timeline import Segments, Series


@dataclass(frozen=True, eq=False)
class SongPrediction:
    song: Song  # its `name`, `split`, true `vocals` and `samples()`
    probabilities: Series  # before smoothing
    segments: Segments  # as they were scored


@dataclass(frozen=True, eq=False)
class TrialPredictions:
    trial: int
    clips: pd.DataFrame  # song, split, start_s, end_s, truth, probability
    songs: dict[str, SongPrediction]  # by name


class Project:
    """A `trial` is by default the best on valid, and a `corpus` the main one."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not (self.folder / layout.PARAMS).is_file():
            raise SettingsError(f"{self.folder} is not a project: it has no {layout.PARAMS}")

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def results(self) -> pd.DataFrame:
        """reports/results.csv."""
        return results.read(self._made(results.TABLE))

    def corpus(self, name: str | None = None) -> Corpus:
        config = self._config()
        folders = {config.data.name: layout.MAIN} | {further: further for further in config.corpora}
        if name is not None and name not in folders:
            raise SettingsError(f"{name!r} is not among the corpora ({', '.join(folders)})")
        return Corpus(self._made(layout.CORPORA / folders[name or config.data.name]))

    def predictions(
        self, method: str, trial: int | None = None, *, corpus: str | None = None
    ) -> TrialPredictions:
        run, number = self._trial(method, trial)
        # singdet 0.2 kept a trial's predictions beside its model.
        beside = self.folder / run.folder / str(number)
        stored = Predictions.load(
            beside if (beside / FILE).exists() else self._made(run.predictions / str(number))
        )
        source, decision = self.corpus(corpus), results.decision_of(method, number, self.folder)
        values = stored.clips.get(source.folder.name)
        if values is None or len(values) != len(source.clips):
            raise SingdetError(f"{source.name} has changed since {method} was run on it; run `dvc repro`")
        series = {song: stored.along(song) for song in source.songs if stored.covers([song])}
        songs = {
            song.name: SongPrediction(song, along, decision.segments(along, song.vocals.duration_s))
            for song, along in series.items()
        }
        return TrialPredictions(number, clips.answered(clips.described(source), values), songs)

    def mistakes(
        self, method: str, trial: int | None = None, *, corpus: str | None = None, split: str = "test"
    ) -> pd.DataFrame:
        """The misclassified clips, the most confident first: song, start_s, end_s, truth, probability."""
        answers = self.predictions(method, trial, corpus=corpus).clips
        if split not in set(answers["split"]):
            raise SettingsError(f"{method} has no predictions for a split {split!r}")
        return clips.mistakes(answers, split)

    def model(self, method: str, trial: int | None = None) -> Any:
        """A network's Keras model, or a classical method's scaler and classifier."""
        run, number = self._trial(method, trial)
        if not run.is_trained:
            raise SettingsError(f"{method} has no model of its own; its members are {list(run.members)}")
        folder = self.folder / run.folder / str(number)
        if not isinstance(run.entry, Network):
            from singdet.lab.training import classical

            return classical.load(folder)
        from singdet.lab.training import model

        return model.load(folder)

    def detector(self, method: str, trial: int | None = None) -> Detector:
        """A network, or a vote of networks. One that has no bundle is exported first, into `.singdet`."""
        run, number = self._trial(method, trial)
        if source := getattr(run.entry, "source", None):
            folder = self.folder / source if (self.folder / source).is_dir() else source
        else:
            folder = self._bundle(run, number)
        with plugins.using(self.folder / layout.PLUGINS):
            return Detector(folder)

    def _bundle(self, run: PlannedRun, trial: int) -> Path:
        if mistake := next(Checker(self._config(), set()).export(run.name), None):
            raise SettingsError(mistake.removeprefix("export.models: "))
        key, decision = (
            Run.load(self.folder / run.folder).key,
            results.decision_of(run.name, trial, self.folder),
        )
        own = self.folder / ".singdet/bundles" / digest(key, trial, repr(decision))
        for folder in (self.folder / layout.BUNDLES / run.name, own):
            about = read_document(folder / MANIFEST)["provenance"] if (folder / MANIFEST).exists() else {}
            if (about.get("key"), about.get("trial")) == (key, trial):
                return folder
        command = [sys.executable, "-P", "-m", "singdet", "stage", "export", run.name, str(own), str(trial)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SingdetError(done.stderr.strip().removeprefix("error: "))
        return own

    def _trial(self, method: str, trial: int | None) -> tuple[PlannedRun, int]:
        runs = {run.name: run for run in self._config().scored_runs()}
        if method not in runs:
            raise SettingsError(f"{method!r} is not among the methods ({', '.join(runs)})")
        table = self.results()
        if not (numbers := sorted(set(table[table["run"] == method]["trial"]))):
            raise SingdetError(f"{method} has no results yet; run `dvc repro` in {self.folder}")
        number = results.best_trial(table, method) if trial is None else trial
        if number not in numbers:
            raise SettingsError(f"{method} has no trial {number}; choose from {numbers}")
        if (record := Trial.load(self._made(runs[method].folder / str(number)))).status != "ok":
            raise SingdetError(f"trial {number} of {method} diverged: {record.reason}")
        return runs[method], number

    def _config(self) -> Config:
        with plugins.using(self.folder / layout.PLUGINS):
            return reading.load(self.folder / layout.PARAMS)

    def _made(self, path: Path) -> Path:
        if not (self.folder / path).exists():
            raise SingdetError(f"{self.folder} has no {path} yet; run `dvc repro` or `dvc pull` there")
        return self.folder / path

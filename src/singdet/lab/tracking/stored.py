"""A run as its folder, results.csv and params.yaml have it, turned into what MLflow should show."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from singdet.files import read_document
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.evaluation import clips
from singdet.lab.evaluation.predictions import FILE, Predictions
from singdet.lab.project import resolved, version
from singdet.lab.project.config import Config
from singdet.lab.tracking import artifacts, models, shown, standing
from singdet.lab.tracking.connection import KEY
from singdet.lab.tracking.datasets import Corpora
from singdet.lab.tracking.writer import Entry
from singdet.lab.training.records import Run, Trial, best_of, trials_in

STATUSES = {"ok": "FINISHED", "pruned": "FINISHED", "diverged": "FAILED", "failed": "FAILED"}


class StoredRun:
    """Without `results` it is still training, and shows no scores, nor files that follow from them."""

    def __init__(
        self, folder: Path, results: pd.DataFrame | None, config: Config | None, corpora: Corpora
    ) -> None:
        self.folder, self.run, self.trials = folder, Run.load(folder), trials_in(folder)
        self.is_search = self.run.kind == "search"
        self._config = config if config and self.run.name in config.runs else None
        self._corpora, self.is_scored = corpora, results is not None
        self._rows: dict[int, list[shown.Row]] = defaultdict(list)
        if results is not None and not self.is_search:
            for row in results[results["run"] == self.run.name].to_dict("records"):
                self._rows[row["trial"]].append(row)

    def stamp(self, *more: Any) -> str:
        """A hash of all that is shown of it, so that an unchanged run costs MLflow nothing."""
        records = [record.model_dump_json() for record in (self.run, *self.trials)]
        inputs = repr(dict(self._rows)), self._settings, self._corpora.test_hashes, self.importance
        return digest(version.INSTALLED, records, inputs, more)

    def key(self, trial: Trial | None = None) -> str:
        return f"{self.run.key}/{trial.number}" if trial else self.run.key

    def first_tags(self, trial: Trial | None = None) -> dict[str, str]:
        """Those that it is created with. Some say where it was first logged, and so never change."""
        run = self.run
        about = {
            KEY: self.key(trial),
            "method": run.name,
            "kind": run.kind,
            "data_hash": run.data_hash,
            "synthetic": str(run.synthetic).lower(),
            "mlflow.source.name": "dvc.yaml",
            "mlflow.source.git.commit": run.commit,
            "singdet_version": run.singdet,
            "dvc_experiment": os.environ.get("DVC_EXP_NAME"),
            standing.STANDING: "experiment" if layout.in_experiment() else "new",
        }
        tags = {name: value for name, value in about.items() if value} | self._tags(trial)
        return tags | {standing.LABEL: standing.plain_label(tags)}

    def scores(self, trial: Trial) -> dict[str, float]:
        return shown.columns(self.run, self._rows.get(trial.number, []))[0]

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @cached_property
    def importance(self) -> dict[str, float]:
        path = self.folder / layout.IMPORTANCE
        return dict(read_document(path)["importance"]) if path.exists() else {}

    def parent_entry(self, status: str, reason: str) -> Entry:
        entry = self._entry(None, status, reason)
        if status == "FINISHED":
            entry.scores = shown.summary(self.run, self.trials, [self.scores(t) for t in self.trials])
            entry.scores |= self._unseen_valid()
            entry.scores |= {f"first_epoch_importance/{name}": v for name, v in self.importance.items()}
        if self.is_search:
            entry.tags |= {"study": self.run.work_folder.name, "objective": shown.objective(self.run)}
            entry.tags["searched"] = ", ".join(shown.searched(self.trials))
            if status == "FINISHED" and (best := best_of(self.trials)):
                entry.tags["winner"] = str(best.number)
        elif self.is_scored:
            entry.files[artifacts.PARAMS] = self._params_file
            if corpus := self._corpora.by_name.get(self.run.main_data):
                entry.files[artifacts.SONGS] = artifacts.songs(corpus)
        return entry

    def trial_entry(self, trial: Trial, parent_status: str, reason: str) -> Entry:
        # A search can end without a trial that another checkout took over.
        unfinished = "KILLED" if parent_status == "FINISHED" else parent_status
        is_over = trial.status != "running"
        entry = self._entry(
            trial, STATUSES.get(trial.status, unfinished), trial.reason if is_over else reason
        )
        entry.curves = shown.curves(self.run, trial)
        scores, text = shown.columns(self.run, self._rows.get(trial.number, []))
        entry.tags |= text
        if is_over:
            entry.scores = shown.final_scores(self.run, trial, scores)
            blanks = shown.blanks(self.run, self._rows.get(trial.number, []))
            entry.blanks = [name.replace("valid_accuracy", "chosen_valid_accuracy") for name in blanks]
        if is_over and self.is_search:
            entry.files[artifacts.PARAMS] = self._search_params_file(trial)
        elif self.is_scored:
            entry.files[artifacts.PARAMS] = self._params_file
            if scores and (answers := self._answers(trial)) is not None:
                entry.files[artifacts.MISTAKES] = artifacts.mistakes(answers)
                entry.files[artifacts.CONFUSION] = artifacts.confusion(answers, synthetic=self.run.synthetic)
            if trial.status == "ok" and (file := models.file_in(self.folder / str(trial.number))):
                entry.model = f"{self.run.name}-{trial.number}", file
        return entry

    def _entry(self, trial: Trial | None, status: str, reason: str) -> Entry:
        rows = self._rows.get(trial.number, []) if trial else [r for rs in self._rows.values() for r in rs]
        tested = sorted({row["test_data"] for row in rows} & self._corpora.by_name.keys())
        changes = self.folder / layout.CHANGES
        return Entry(
            status,
            trial.seconds if trial else self.seconds,
            self._tags(trial) | ({"reason": reason} if reason else {}),
            shown.parameters(self.run, trial) | self._corpora.split_parameters(self.run),
            [self._corpora.for_training(self.run), *map(self._corpora.for_testing, tested)],
            files={layout.CHANGES: changes.read_bytes()} if changes.exists() else {},
        )

    def _tags(self, trial: Trial | None) -> dict[str, str]:
        helps = trial is not None and not self.is_search and trial.number >= self.run.trials
        role = standing.role(self.run.kind, is_trial=trial is not None, chooses_thresholds=helps)
        tags = {"run": self.run.name, standing.ROLE: role}
        if trial:
            tags |= {"trial": str(trial.number), "status": trial.status}
            tags |= {"optuna_trial": str(trial.number)} if self.is_search else {}
        return tags

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """As a params.yaml. For a run that the project no longer has, as its record holds them."""
        if not self._config:
            return self.run.settings
        searches = {run.name: run.search for run in self._config.runs.values() if run.search}
        chosen = {name: layout.SEARCHES / search / layout.BEST for name, search in searches.items()}
        changes = {name: read_document(path)["settings"] for name, path in chosen.items() if path.exists()}
        return resolved.params_of(self._config, self.run.name, changes)

    @cached_property
    def _params_file(self) -> bytes:
        return artifacts.yaml(self._settings)

    def _search_params_file(self, trial: Trial) -> bytes:
        if not self._config or "recipe" not in trial.facts:  # as when its settings do not go together
            return artifacts.yaml(self.run.settings | {"searched": trial.facts.get("settings", {})})
        return artifacts.yaml(
            resolved.params_of(self._config, self.run.name, {self.run.name: trial.facts["settings"]})
        )

    def _answers(self, trial: Trial) -> pd.DataFrame | None:
        """Its answers for the clips of its own corpus, if they are at hand and fit that corpus."""
        # singdet 0.2 kept a trial's predictions beside its model.
        home = self._config.runs[self.run.name].predictions if self._config else self.folder
        corpus = self._corpora.by_name.get(self.run.main_data)
        if not corpus or not (home / str(trial.number) / FILE).exists():
            return None
        values = Predictions.load(home / str(trial.number)).clips.get(corpus.folder.name)
        if values is None or len(values) != len(corpus.clips):
            return None
        return clips.answered(self._corpora.clips(corpus.name), values)

    def _unseen_valid(self) -> dict[str, float]:
        """Under the paper's protocol results.csv has no valid score, and methods could not be sorted."""
        if not self.is_scored or self.run.protocol != "paper" or not self._rows:
            return {}
        answers = self._answers(self.trials[-1]) if self.trials[-1].status == "ok" else None
        if answers is None or not (count := (answers["split"] == "valid").sum()):
            return {}
        return {shown.UNSEEN_VALID: 1 - len(clips.mistakes(answers, "valid")) / count}

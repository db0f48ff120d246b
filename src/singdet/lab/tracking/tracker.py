"""Publishing run folders to MLflow, each as a parent with a child for each trial.

One path serves live curves, resumed runs and runs that arrived by `dvc pull`. Publishing twice adds nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from singdet.errors import SingdetError
from singdet.lab import layout
from singdet.lab.project.config import Config
from singdet.lab.tracking import connection, descriptions, standing, views, writer
from singdet.lab.tracking.connection import KEY, PARENT, all_pages
from singdet.lab.tracking.datasets import Corpora
from singdet.lab.tracking.markdown import Place
from singdet.lab.tracking.standing import LABEL, STANDING
from singdet.lab.tracking.stored import StoredRun
from singdet.lab.training.records import Run, Trial

STAMP = "singdet.stamp"  # on a parent: a hash of what it and its trials were last published from
SEARCH = "Settings from"


@dataclass
class Family:
    """A parent in MLflow, and what this process knows of its trials."""

    name: str
    place: Place
    inherited: dict[str, str]  # the tags that its trials get from it
    trials: dict[int, Place] | None = None
    unchanged: dict[int | None, Any] = field(default_factory=dict)  # runs that are as they were read
    shown: dict[int | None, Any] = field(default_factory=dict)  # how far each has been published


Relatives = dict[str, list[Family]]  # by what they are to a run


class Tracker:
    def __init__(self, config: Config | None = None) -> None:
        """With the project's `config`, runs also get their links, their fold and a whole params.yaml."""
        self.client, self._config = connection.connect(), config
        self._families: dict[Path, Family] = {}
        writer.close_abandoned(self.client)

    def publish(self, folder: Path, results: pd.DataFrame) -> Family:
        """Bring a finished run up to date with the `results`, after the runs that it links to."""
        if folder not in self._families:
            stored = StoredRun(folder, results, self._config, self._corpora)
            relatives = self._relatives(stored, results)
            self._families[folder] = family = self._find(stored)
            parent = family.unchanged[None]
            stamp = stored.stamp([other.place.run_id for others in relatives.values() for other in others])
            if parent.data.tags.get(STAMP) != stamp:
                self._write(stored, family, "FINISHED", "", relatives)
                self._stamp(parent, stamp)  # last, so that work that breaks off is done again
        return self._families[folder]

    def follow(self, folder: Path, status: str, reason: str = "") -> None:
        """Show what is new in a run that is training. It is called every second, and mostly does nothing."""
        stored = StoredRun(folder, None, self._config, self._corpora)
        if folder not in self._families:
            self._families[folder] = self._find(stored)
            self._stamp(self._families[folder].unchanged[None], "training")
        family = self._families[folder]
        self._write(stored, family, status, reason, {})
        if stored.is_search and status == "FINISHED":  # it waits for no scores, so `track` can pass it by
            self._stamp(self.client.get_run(family.place.run_id), stored.stamp([]))
            views.save(self.client, self.client.get_experiment(family.place.experiment_id))

    def place_of(self, name: str, trial: int) -> Place:
        """Of a published run's trial. The parent stands in for one that its user has purged."""
        family = next(family for family in self._families.values() if family.name == name)
        return self._trials(family).get(trial, family.place)

    def arrange(self, current: Collection[Path] = ()) -> None:
        """Mark and name the runs of every experiment, and save its views.

        `current` holds the folders of all the workspace's runs, if they have been published.
        """
        runs = {folder: Run.load(folder) for folder in current}
        keys, main = {run.key for run in runs.values()}, self._config and self._config.data.name
        whole = {self._families[f].place.experiment_id for f, run in runs.items() if run.main_data == main}
        for experiment in list(all_pages(self.client.search_experiments)):
            identifier = experiment.experiment_id
            standing.arrange(self.client, identifier, keys, is_whole=identifier in whole)
            views.save(self.client, experiment)

    @cached_property
    def _corpora(self) -> Corpora:
        return Corpora(self._config)

    def _write(
        self, stored: StoredRun, family: Family, status: str, reason: str, relatives: Relatives
    ) -> None:
        run, places = stored.run, self._trials(family)
        for trial in stored.trials:
            state = len(trial.history), len(trial.facts), trial.status, trial.status == "running" and status
            if family.shown.get(trial.number) == state:
                continue
            child, entry = self._child(stored, family, trial), stored.trial_entry(trial, status, reason)
            entry.tags |= family.inherited
            if trial.status != "running" and (stored.is_scored or stored.is_search or trial.status != "ok"):
                links = [f"A trial of {family.place.link(family.name)}.", *self._links(relatives, trial)]
                entry.description = descriptions.of_trial(
                    run, trial, stored.scores(trial), places[trial.number], entry.files, links
                )
            writer.update(self.client, child, entry)
            family.shown[trial.number] = state
        if family.shown.get(None) == status:
            return
        entry = stored.parent_entry(status, reason)
        entry.tags[LABEL] = family.inherited[LABEL]
        if stored.is_search and status == "FINISHED":
            entry.description = descriptions.of_search(
                run, stored.trials, family.place, places, stored.importance
            )
        elif stored.is_scored:
            trials = [places[trial.number].link(f"#{trial.number}") for trial in stored.trials]
            links = self._links(relatives)
            entry.description = descriptions.of_method(run, entry.scores, family.place, trials, links)
        parent = family.unchanged.pop(None, None) or self.client.get_run(family.place.run_id)
        writer.update(self.client, parent, entry)
        family.shown[None] = status

    def _relatives(self, stored: StoredRun, results: pd.DataFrame) -> Relatives:
        if not self._config or stored.is_search:
            return {}
        runs, planned = self._config.runs, self._config.runs[stored.run.name]
        starts = getattr(planned.entry, "start", None) == "members"
        folders = {
            "Starts from its members" if starts else "Members": [
                runs[name].folder for name in planned.members
            ],
            "Teacher": [runs[planned.teacher].folder] if planned.teacher else [],
            SEARCH: [layout.SEARCHES / planned.search] if planned.search else [],
        }
        return {
            kind: [self.publish(folder, results) for folder in found if (folder / Run.file).exists()]
            for kind, found in folders.items()
        }

    def _links(self, relatives: Relatives, trial: Trial | None = None) -> list[str]:
        """Trial N is made from trial N of its members or teacher, and from the whole of a search."""

        def link(kind: str, other: Family) -> str:
            if trial and kind != SEARCH and (place := self._trials(other).get(trial.number)):
                return place.link(f"{other.name} #{trial.number}")
            return other.place.link(other.name)

        return [
            f"{kind}: {', '.join(link(kind, other) for other in others)}."
            for kind, others in relatives.items()
            if others
        ]

    def _find(self, stored: StoredRun) -> Family:
        tags = stored.first_tags()
        with connection.lock():
            experiment = self._experiment(stored.run)
            found = self._with_key(experiment, tags[KEY])
            parent = found[0] if found else writer.create(self.client, experiment, tags, stored.seconds)
        own = {name: parent.data.tags[name] for name in (LABEL, STANDING) if name in parent.data.tags}
        inherited = {PARENT: parent.info.run_id, LABEL: tags[LABEL]} | own
        return Family(tags[LABEL], writer.place_of(parent), inherited, None if found else {}, {None: parent})

    def _trials(self, family: Family) -> dict[int, Place]:
        if family.trials is None:
            runs = standing.trials_of(self.client, family.place.experiment_id, family.place.run_id)
            by_number = {int(run.data.tags["trial"]): run for run in runs}
            family.trials = {number: writer.place_of(run) for number, run in by_number.items()}
            family.unchanged.update(by_number.items())
        return family.trials

    def _child(self, stored: StoredRun, family: Family, trial: Trial) -> Any:
        places = self._trials(family)
        if trial.number in places:
            return family.unchanged.pop(trial.number, None) or self.client.get_run(
                places[trial.number].run_id
            )
        tags, experiment = stored.first_tags(trial) | family.inherited, family.place.experiment_id
        with connection.lock():  # an experiment beside this process can be training the same run
            found = [] if stored.is_scored else self._with_key(experiment, tags[KEY])
            child = found[0] if found else writer.create(self.client, experiment, tags, trial.seconds)
        places[trial.number] = writer.place_of(child)
        return child

    def _with_key(self, experiment: str, key: str) -> list[Any]:
        from mlflow.entities import ViewType

        return list(self.client.search_runs([experiment], f"tags.`{KEY}` = '{key}'", ViewType.ALL))

    def _stamp(self, parent: Any, stamp: str) -> None:
        if parent.info.lifecycle_stage != "deleted":
            self.client.set_tag(parent.info.run_id, STAMP, stamp)

    def _experiment(self, run: Run) -> str:
        name = connection.experiment_name(run.main_data, synthetic=run.synthetic)
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                raise SingdetError(
                    f"MLflow's experiment {name!r} is deleted; restore it, or purge it with `mlflow gc`"
                )
            if "/.dvc/tmp/" not in experiment.artifact_location:
                return str(experiment.experiment_id)
            # singdet 0.2 could place its artifacts in a temporary copy, and MLflow cannot move them.
            self.client.rename_experiment(experiment.experiment_id, f"{name}, without artifacts")
        root = connection.artifact_root()
        location = root and (root / run.main_data).as_uri()
        kind = {"mlflow.experimentKind": "custom_model_development"}  # and not one of language models
        return str(self.client.create_experiment(name, location, kind))

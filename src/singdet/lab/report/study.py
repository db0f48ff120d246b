"""All that the report is made from, read once."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from singdet.detection.smoothing import Decision
from singdet.files import read_document
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.evaluation.rows import current_history
from singdet.lab.project.config import Config
from singdet.lab.report.standing import Standing
from singdet.lab.training.records import Run, Trial, best_of, trials_in

FEWEST_FOR_IMPORTANCE = 10  # trials; and more than there are settings


@dataclass(frozen=True)
class Search:
    model: str
    run: str  # that is trained with its settings
    trials: list[Trial]  # none if tune.trials is 0
    epochs: int = 0
    importance: tuple[tuple[str, float], ...] = ()

    @property
    def best(self) -> Trial | None:
        return best_of(self.trials)

    @property
    def trials_for_importance(self) -> int:
        return max(FEWEST_FOR_IMPORTANCE, len(self.importance) + 1)

    @property
    def has_importance(self) -> bool:
        """Only trials that finished an epoch enter it."""
        started = sum(bool(trial.history) for trial in self.trials)
        return bool(self.importance) and started >= self.trials_for_importance

    @property
    def origin(self) -> str:
        """Where the settings of the tuned run came from, as a clause."""
        if not self.trials:
            return "its settings were given in params.yaml, without a search"
        if not self.best:
            return "no trial of its search converged, so it has the settings given in params.yaml"
        role, winner = self.best.facts.get("role", "sampled"), f"the best of {len(self.trials)} search trials"
        if role == "sampled":
            return f"{winner} was sampled"
        return (
            f"{winner} was {'given in params.yaml' if role == 'known' else 'the untuned model'}, not sampled"
        )


class Study:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.corpora = [Corpus(layout.CORPORA / name) for name in config.corpus_folders()]
        self.main = self.corpora[0]
        self.table = results.read()
        self.summary = results.summarise(self.table)
        self.runs = {run.name: run for run in config.scored_runs() if run.group != "cross"}
        # Published figures never stand beside synthetic results.
        self.source = "" if self.main.synthetic else config.data.reader or self.main.name

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """On the main corpus, by task."""

        def own(table: pd.DataFrame, task: str) -> pd.DataFrame:
            native = table["run"].isin(list(self.runs))
            return table[native & (table["test_data"] == self.main.name) & (table["task"] == task)]

        songs, tested = pd.read_parquet(results.SONGS), self.main.songs_in("test")
        by_song = self.config.data.split_by == "song" or len({song.group for song in tested}) == len(tested)
        baselines = frozenset(name for name, run in self.runs.items() if run.is_baseline)
        unit = "song" if by_song else "artist"
        return {t: Standing(t, own(self.summary, t), own(songs, t), baselines, unit) for t in results.TASKS}

    @cached_property
    def answers(self) -> dict[str, tuple[Predictions, Decision]]:
        """Of each method's best trial on valid, in the order of the frames' leaderboard."""
        trials = {name: results.best_trial(self.table, name) for name in self.standings["frame"].scored}
        return {
            name: (Predictions.load(self.runs[name].predictions / str(n)), results.decision_of(name, n))
            for name, n in trials.items()
        }

    @cached_property
    def searches(self) -> list[Search]:
        return [self._search(run.search, name) for name, run in self.runs.items() if run.search]

    @property
    def ensembles(self) -> dict[str, list[str]]:
        """Fusions too, each with its members as params.yaml names them."""
        return {
            name: list(getattr(run.entry, "members", ())) for name, run in self.runs.items() if run.members
        }

    def record(self, name: str) -> Run:
        return Run.load(self.config.runs[name].folder)

    def trials(self, name: str) -> list[Trial]:
        """Those that are scored, with any test curve that is out of date blanked."""
        run = self.record(name)
        trials = trials_in(self.config.runs[name].folder)[: run.trials]
        return [t.model_copy(update={"history": current_history(run, t, self.main)}) for t in trials]

    def seconds(self, name: str) -> float:
        """To train one trial, with the members that it is made of or starts from."""
        run = self.config.runs[name]
        own = pd.Series([trial.seconds for trial in trials_in(run.folder) if trial.status == "ok"]).mean()
        members = run.members if getattr(run.entry, "start", None) != "scratch" else ()
        return float(own) + sum(self.seconds(member) for member in members)

    def _search(self, model: str, run: str) -> Search:
        if not self.config.tune.trials:
            return Search(model, run, [])
        folder = layout.SEARCHES / model
        importance = read_document(folder / layout.IMPORTANCE)["importance"]
        return Search(model, run, trials_in(folder), Run.load(folder).epochs, tuple(importance.items()))

"""Gathers what the page shows. Published figures never stand beside synthetic results."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from singdet.files import read_document
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.evaluation.rows import current_history
from singdet.lab.project.config import Config
from singdet.lab.project.planned import PlannedRun
from singdet.lab.report import examples, figures, published, tables
from singdet.lab.training.records import Run, Trial, best_of, trials_in
from singdet.text import printable

MOST_TIMELINES = 200


def render(config: Config) -> str:
    corpora = [Corpus(layout.CORPORA / name) for name in config.corpus_folders()]
    main, table = corpora[0], results.read()
    summary = results.summarise(table)
    native = [run.name for run in config.scored_runs() if run.group != "cross"]
    own = summary[(summary["test_data"] == main.name) & summary["run"].isin(native)]
    source = "" if main.synthetic else config.data.reader or main.name
    stress = pd.read_csv(layout.REPORTS / "stress.csv")
    context = {
        "main": main,
        "corpora": corpora,
        "corpus_table": tables.corpora(corpora),
        "train": config.train,
        "commits": sorted(table["commit"].dropna().unique()),
        "diverged": [
            f"{run.name} trial {trial.number}: {trial.reason}"
            for run in config.scored_runs()
            for trial in trials_in(run.folder)[: config.train.trials]
            if trial.status != "ok"
        ],
        "matrices": {task: tables.matrix(rows) for task, rows in summary.groupby("task") if len(corpora) > 1},
        "searches": {
            name: _search(layout.SEARCHES / name) for name in config.tune.models if config.tune.trials
        },
        "stress": None if stress.empty else figures.stress(stress),
        "survey": tables.survey(own[own["task"] == "frame"], with_published=source == "jamendo"),
        "separator": read_document(results.SEPARATION),
        "rwc": pd.DataFrame(published.RWC.items(), columns=["Method", "Published"])
        if source == "rwc_popular"
        else None,
        **_paper(config, main, own[own["task"] == "clip"], source),
        **_comparison(config, main, own, table),
    }
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, finalize=_as_text)
    return environment.get_template("page.html").render(context)


def _as_text(value: Any) -> Any:
    """A file's name can hold bytes that are not text."""
    return printable(value) if type(value) is str and not value.isprintable() else value


def _paper(config: Config, main: Corpus, clips: pd.DataFrame, source: str) -> dict[str, Any]:
    """The tables and figures of You et al. 2018."""
    theirs = published.CLIP.get(source, {})
    joint = clips["run"].isin([*config.ensembles, *config.fusion])
    truth = main.truth(main.clips_of(main.songs_in("test")))
    trials = {run.name: _trials(run, main) for run in _trained_on_main(config)}
    first = {name: ok[0] for name, found in trials.items() if (ok := [t for t in found if _has_curve(t)])}
    return {
        "has_published": bool(theirs),
        "table2": tables.accuracies(clips[~joint], theirs),
        "table4": tables.errors(clips, (truth.sum(), (~truth).sum()), with_published=bool(theirs)),
        "table6": tables.accuracies(clips[joint], theirs),
        "figure13": first and figures.curves(first, theirs),
        "figure14": {
            name: figures.fusion(trials[name], published.FUSION_RANGE if source == "jamendo" else None)
            for name in config.fusion
        },
    }


def _trained_on_main(config: Config) -> list[PlannedRun]:
    return [run for run in config.scored_runs() if run.is_trained and run.group != "cross"]


def _trials(planned: PlannedRun, main: Corpus) -> list[Trial]:
    run = Run.load(planned.folder)
    trials = trials_in(planned.folder)[: run.trials]
    return [trial.model_copy(update={"history": current_history(run, trial, main)}) for trial in trials]


def _has_curve(trial: Trial) -> bool:
    return trial.status == "ok" and "train_loss" in trial.history[0]


def _comparison(config: Config, main: Corpus, own: pd.DataFrame, table: pd.DataFrame) -> dict[str, Any]:
    """What compares methods. Single trials and leaders are picked on valid."""
    ranked = own[own["trials"] > 0].sort_values("valid_accuracy", ascending=False, kind="stable")
    if ranked.empty:
        return {}
    leaders = ranked.groupby("task")["run"].first()
    songs = pd.read_parquet(results.SONGS)
    songs = songs[(songs["test_data"] == main.name) & songs["run"].isin(own["run"])]
    shown = {}
    for name in ranked[ranked["task"] == "frame"]["run"]:
        trial = results.best_trial(table, name)
        shown[name] = (
            Predictions.load(config.runs[name].predictions / str(trial)),
            results.decision_of(name, trial),
        )
    rows = main.clips_of(main.songs_in("test"))
    networks = [run.name for run in _trained_on_main(config) if run.name in shown]
    clips = ranked[ranked["task"] == "clip"].set_index("run")
    # A hard vote has too few levels of confidence to rank its mistakes by.
    judge = next((name for name in clips.index if name in networks), clips.index[0])
    tested, trained = (
        main.songs_in("test"),
        [name for name in clips.index if not config.runs[name].is_baseline],
    )
    return {
        "leaderboards": {
            t: tables.leaderboard(own[own["task"] == t], songs[songs["task"] == t], run)
            for t, run in leaders.items()
        },
        "cost": trained
        and figures.cost(
            pd.Series({name: _seconds(config, name) for name in trained}), clips["accuracy"][trained]
        ),
        "shared_errors": len(networks) > 1
        and figures.shared_errors(
            {n: (shown[n][0].clips[layout.MAIN][rows] > 0.5) != main.truth(rows) for n in networks}
        ),
        "timelines": [(song, examples.timeline(song, shown)) for song in tested[:MOST_TIMELINES]],
        "more_songs": max(0, len(tested) - MOST_TIMELINES),
        "judge": judge,
        "mistakes": examples.mistakes(main, shown[judge][0]),
    }


def _seconds(config: Config, name: str) -> float:
    """With those of the members that it is made of, or starts from."""
    run = config.runs[name]
    own = pd.Series([trial.seconds for trial in trials_in(run.folder) if trial.status == "ok"]).mean()
    members = run.members if getattr(run.entry, "start", None) != "scratch" else ()
    return float(own) + sum(_seconds(config, member) for member in members)


def _search(folder: Path) -> tuple[pd.DataFrame, str]:
    trials, importance = trials_in(folder), read_document(folder / layout.IMPORTANCE)["importance"]
    return tables.search(trials, best_of(trials), Run.load(folder).epochs), figures.search(trials, importance)

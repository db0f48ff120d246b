"""The report's sections, with their tables and charts, in the order of the page."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from singdet.files import read_document
from singdet.lab import layout
from singdet.lab.evaluation import plots, results
from singdet.lab.report import cells, figures, glossary, published, tables
from singdet.lab.report.blocks import Block, Section
from singdet.lab.report.standing import FEWEST_FOR_INTERVAL, Standing
from singdet.lab.report.study import Search, Study
from singdet.text import printable

MOST_VALUES = 40  # songs or genres on the page, for each method; the files have all
YOU = "You et al. 2018"


def sections(study: Study) -> list[Section]:
    """Those with nothing to show are left out."""
    found = [
        Section("leaderboard", "Leaderboard", "How the methods rank", blocks=list(_ranking(study))),
        Section("ensembles", "Ensembles", "What combining methods gains", blocks=list(_ensembles(study))),
        Section("paper", "Papers", "The results as the papers tabulate them", blocks=list(_papers(study))),
        Section("curves", "Curves", "Thresholds, training and cost", blocks=list(_curves(study))),
        Section(
            "searches",
            "Searches",
            "What the searches found",
            "Search trials are shorter than full ones, and never see test data.",
            [block for search in study.searches if search.trials for block in _search(study, search)],
        ),
        Section("stress", "Stress", "Where the methods break", blocks=list(_stress(study))),
        Section("errors", "Errors", "Which errors the methods make", blocks=list(_errors(study))),
        Section("data", "Data", "The corpora", blocks=[_corpora(study)]),
    ]
    return [
        replace(section, blocks=blocks)
        for section in found
        if (blocks := [_marked(block, study) for block in section.blocks if not _is_empty(block)])
    ]


def _marked(block: Block, study: Study) -> Block:
    return replace(block, synthetic=block.synthetic or study.main.synthetic)


def _is_empty(block: Block) -> bool:
    return (block.table is not None and block.table.empty) or bool(block.drawing and not block.drawing.panels)


def _ranking(study: Study) -> Iterator[Block]:
    standings = list(study.standings.values())
    lines = " Lines are 95% intervals of the test accuracy." * any(s.intervals for s in standings)
    order = "Methods are in the order of their accuracy on valid." * any(s.leader for s in standings)
    yield Block("accuracy", "Accuracy of each method", order + lines, drawing=figures.leaderboard(standings))
    for task, standing in study.standings.items():
        table = tables.leaderboard(standing)
        title, note = glossary.TASKS[task], " ".join(_limits(standing))
        yield Block(f"leaderboard_{task}", title, note, table, describes_methods=True)
    yield Block(
        "boundaries",
        "Frames: how well the starts and ends of vocals are found",
        table=tables.boundaries(study.standings["frame"]),
    )


def _limits(standing: Standing) -> Iterator[str]:
    if standing.p_values:
        yield f"Each p is against `{standing.leader}`, over {standing.sample}."
    elif not standing.leader:
        yield "There is no p, because no method could be chosen on valid to test the others against."
    elif not standing.can_test:
        yield f"There is no p: with {standing.sample}, even a method that won on all of them would not pass."
    if not standing.intervals:
        yield f"There are no intervals: they take {FEWEST_FOR_INTERVAL} test {standing.unit}s."
    if standing.ranked["accuracy_std"].isna().all():
        yield "There is no standard deviation: that takes two trials."


def _ensembles(study: Study) -> Iterator[Block]:
    for task, standing in study.standings.items():
        title = f"{task.title()}s: each ensemble against its best member"
        yield Block(f"gains_{task}", title, table=tables.gains(standing, study.ensembles))
    rows = study.main.clips_of(study.main.songs_in("test"))
    wrong = {
        name: (study.answers[name][0].clips[layout.MAIN][rows] > 0.5) != study.main.truth(rows)
        for name in study.standings["clip"].methods
        if study.runs[name].is_trained
    }
    if len(wrong) > 1:
        yield Block(
            "shared_errors",
            "Clips: which methods fail together",
            "Of the test clips that either of two gets wrong, the percentage that both do. Low values make "
            "good ensembles. A dash means that neither makes a mistake.",
            drawing=figures.shared_errors(wrong),
        )


def _papers(study: Study) -> Iterator[Block]:
    clips, frames = (standing.summary for standing in study.standings.values())
    theirs, joint = published.CLIP.get(study.source, {}), clips["run"].isin(list(study.ensembles))
    note = (
        "Published figures are means of ten trials of 200 epochs, each at its best test epoch, on the whole "
        "corpus."
    )
    for name, rows, number in (("networks", clips[~joint], 2), ("ensembles", clips[joint], 6)):
        title = f"Clip accuracy of {'single methods' if number == 2 else name} ({YOU}, Table {number})"
        yield Block(f"accuracy_of_{name}", title, note * bool(theirs), tables.accuracies(rows, theirs))
    synthetic = any(corpus.synthetic for corpus in study.corpora)
    for task in results.TASKS if len(study.corpora) > 1 else ():
        yield Block(
            f"across_corpora_{task}",
            f"{task.title()} accuracy across corpora ({YOU}, Table 5)",
            "Each further column is the test split of a corpus.",
            tables.matrix(study.summary[study.summary["task"] == task], with_published=not synthetic),
            synthetic=synthetic,
        )
    on_jamendo = study.source == "jamendo"
    survey = tables.survey(frames, with_published=on_jamendo)
    yield Block(
        "survey",
        "Frame accuracy of the methods in Monir et al. 2022 (the survey's Table 2)",
        "Published figures are for 16 test songs, each paper with its own rules." * on_jamendo,
        survey
        if study.standings["frame"].intervals
        else survey.drop(columns="95% interval", errors="ignore"),
        describes_methods=True,
    )
    if (separator := read_document(results.SEPARATION)).get("tracks"):
        stems = next(corpus for corpus in study.corpora if corpus.name == separator["corpus"])
        yield Block(
            "separator",
            "What the separator gains",
            f"It trained for {cells.counted(separator['epochs'], 'epoch')} on {stems.name}. On "
            f"{cells.counted(separator['tracks'], 'test track')}, it takes the voice's scale-invariant SDR "
            f"from {separator['mixture_sdr_db']:.1f} to {separator['sdr_db']:.1f} dB.",
            synthetic=stems.synthetic,
        )
    if study.source == "rwc_popular":
        yield Block(
            "published_rwc",
            "Published frame accuracy on RWC Popular (Monir et al. 2022, Table 3)",
            "Each of these papers has its own split.",
            pd.DataFrame({"Paper": name, "Published": cells.number(v)} for name, v in published.RWC.items()),
        )


def _curves(study: Study) -> Iterator[Block]:
    standings, clips = list(study.standings.values()), study.standings["clip"]
    note = (
        f"On test, for each method's best trial on valid. The {len(figures.COLOURS)} that lead on valid "
        "are named, and any others are grey."
    )
    for path, title in ((plots.PRECISION_RECALL, "Precision against recall"), (plots.ROC, "ROC curves")):
        points = pd.read_csv(path, keep_default_na=False)
        yield Block(
            path.stem, title, note, drawing=figures.thresholds(points, standings, *plots.COLUMNS[path])
        )
    first = {}
    for name in (name for name, run in study.runs.items() if run.is_trained):
        converged = (t for t in study.trials(name) if t.status == "ok" and "train_loss" in t.history[0])
        if trial := next(converged, None):
            first[name] = (study.record(name).curve_task or "clip", trial)
    if first:
        blanked = any(pd.isna(trial.history[0]["test_accuracy"]) for _, trial in first.values())
        yield Block(
            "training",
            f"Accuracy by epoch ({YOU}, Figure 13)",
            "The first trial that converged. A ring marks the epoch that was kept."
            + " A network has no test curve if the test split has changed since it trained." * blanked,
            drawing=figures.curves(first, published.CLIP.get(study.source, {})),
        )
    for name in study.config.fusion:
        rows = study.table.query("run == @name and task == 'clip' and test_data == @study.main.name")
        accuracies = dict(zip(rows["trial"], rows["accuracy"], strict=True))
        theirs = published.FUSION_RANGE if study.source == "jamendo" else None
        drawing = figures.fusion(study.trials(name), accuracies, theirs)
        yield Block(f"trials_of_{name}", f"Each trial of {name} ({YOU}, Figure 14)", drawing=drawing)
    if clips.methods:
        yield Block(
            "cost",
            "What accuracy costs",
            "The time to train one trial, with any members. Beside each bar is the clip accuracy on test.",
            drawing=figures.cost({name: study.seconds(name) for name in clips.methods}, clips),
        )


def _search(study: Study, search: Search) -> Iterator[Block]:
    name, origin = search.model, search.origin
    yield Block(
        f"search_{name}", f"The search for {name}", f"{origin[0].upper()}{origin[1:]}.", tables.search(search)
    )
    if search.best:
        drawing = figures.search(search, study.record(search.run).curve_task or "clip")
        note = "The line is the best so far. Trial 0 is the untuned model."
        yield Block(f"search_trials_{name}", f"Each trial of the search for {name}", note, drawing=drawing)
    note, ranking = "Importance is fANOVA on the first epoch's accuracy, which pruned trials have too.", None
    if search.has_importance:
        ranking = figures.importance(search)
    else:
        note += f" None is shown: it takes {search.trials_for_importance} trials, whose accuracies differ."
    yield Block(f"importance_{name}", f"Which settings of {name} matter", note, drawing=ranking)


def _stress(study: Study) -> Iterator[Block]:
    table = pd.read_csv(layout.REPORTS / "stress.csv", keep_default_na=False)
    marked = {corpus.name: f"{corpus.name} (synthetic)" for corpus in study.corpora if corpus.synthetic}
    yield Block(
        "stress",
        "Frames, against level, the voice's share of the mix, and vibrato",
        "The tones have no voice, so every frame of them that is called vocal is wrong.",
        drawing=figures.stress(table.replace({"test_data": marked})),
        synthetic=bool(table["test_data"].isin(list(marked)).any()),
    )


def _errors(study: Study) -> Iterator[Block]:
    for task, standing in study.standings.items():
        beside = task == "clip" and study.source in published.CLIP
        title = f"{task.title()}s: missed and false vocals" + f" ({YOU}, Table 4)" * (task == "clip")
        note = "Counts are means over trials."
        yield Block(f"errors_{task}", title, note, tables.errors(standing, with_published=beside))
    for place, (column, values) in enumerate(_ways_to_split(study).items()):
        for task, standing in study.standings.items():
            heading = column[0].upper() + column[1:]
            if heading in (*glossary.COLUMNS, "Method", "Clips"):
                heading += " of the song"
            table = tables.errors_by(standing, heading, values)
            shown = _hardest(table, heading)
            # A column's name is the user's text, and need not be fit for a file's.
            name = column if re.fullmatch("[a-z]{1,40}", column) else f"column_{place + 1}"
            yield Block(
                f"errors_{task}_by_{name}",
                f"{task.title()}s: errors by {column}",
                f"The {MOST_VALUES} hardest are shown, and the files have all." * (shown is not None),
                table,
                choose="Method",
                shown=shown,
            )


def _ways_to_split(study: Study) -> dict[str, dict[int, str]]:
    """Each test song's name, and its value in each column of the corpus that puts them in groups."""
    songs = study.main.songs_in("test")
    columns = {
        song.number: {
            printable(k).lower(): printable(v) for k, v in study.main.columns.get(song.name, {}).items()
        }
        for song in songs
    }
    splits = {}
    for column in dict.fromkeys(column for own in columns.values() for column in own):
        values = {number: own.get(column) or "(none)" for number, own in columns.items()}
        if 1 < len(set(values.values())) < len(songs):
            splits[column] = values
    return splits | {"song": {song.number: printable(song.name) for song in songs}}


def _hardest(table: pd.DataFrame, column: str) -> pd.DataFrame | None:
    """None if the whole table fits the page."""
    if table.empty or table[column].nunique() <= MOST_VALUES:
        return None
    means = table["Accuracy"].map(lambda cell: cell.order).groupby(table[column]).mean()
    return table[table[column].isin(means.nsmallest(MOST_VALUES).index)]


def _corpora(study: Study) -> Block:
    credits = " ".join(f"{corpus.name}: {corpus.credit}." for corpus in study.corpora)
    synthetic = any(corpus.synthetic for corpus in study.corpora)
    return Block(
        "corpora",
        "Tracks and clips in each split",
        credits,
        tables.corpora(study.corpora),
        synthetic=synthetic,
    )

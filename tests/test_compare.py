"""`singdet compare` on results that are written by hand, and `singdet crossvalidate` on a real pipeline."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import TINY, commit, git, make_project, singdet
from singdet.errors import SettingsError, SingdetError
from singdet.lab import comparing, layout
from singdet.lab.evaluation import headline, results
from singdet.lab.project import edits

BASE = {"a": 60, "b": 70, "c": 65, "d": 80, "e": 50, "f": 75}  # right answers among each song's 100 clips


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path / "project", TINY))
    return Path.cwd()


def revision(tag, runs, settings=None):
    """`runs` has each run's valid accuracy and its right answers by song. A second trial gets two more."""
    songs = pd.DataFrame(
        {"run": run, "trial": trial, "group": song, "n": 100, "right": right + 2 * trial, "valid": valid}
        for run, (valid, by_song) in runs.items()
        for song, right in by_song.items()
        for trial in (0, 1)
    ).assign(test_data="demo", task="clip")
    totals = songs.groupby(["run", "trial", "test_data", "task", "valid"], as_index=False)[
        ["n", "right"]
    ].sum()
    rows = totals.assign(method=totals["run"], accuracy=totals["right"] / totals["n"], train_data="demo")
    results.write(results.TABLE, rows.assign(valid_accuracy=rows["valid"], status="ok", synthetic=True))
    layout.EVALUATION.mkdir(parents=True, exist_ok=True)
    songs.to_parquet(results.SONGS)
    edits.set_values(settings or {})
    git(".", "add", "--force", results.TABLE, results.SONGS)
    commit(".")
    git(".", "tag", tag)


def rows(text, start):
    return [re.split(r"\s{2,}", line) for line in text.splitlines() if line.startswith(f"{start} ")]


def test_revisions_side_by_side(project):
    gains = np.array([5, 3, 4, -1, 6, 7])
    revision("before", {"mcnn": (0.7, BASE)})
    better = dict(zip(BASE, gains + list(BASE.values()), strict=True))
    secret = {"compute.optuna_storage": "postgresql://me:secret@database/optuna"}
    revision("after", {"mcnn": (0.8, better)}, {"models.mcnn.units": 12} | secret)
    text = singdet("compare", "before", "after").stdout
    assert "before: demo (synthetic data)" in text and "secret" not in text
    assert rows(text, "models.mcnn.units") == [["models.mcnn.units", "16", "12"]] and "epochs" not in text
    first, second = rows(text, "mcnn")
    assert first == ["mcnn", "before", "2", "70.0 ± 0.0", "67.7 ± 1.4"]
    assert second[:5] == ["mcnn", "after", "2", "80.0 ± 0.0", "71.7 ± 1.4"] and second[5].startswith("+4.0 [")
    expected = stats.permutation_test((gains,), np.sum, permutation_type="samples").pvalue
    assert second[6:] == ["6", f"{expected:.2g}"]


def test_the_workspace_is_ranked_on_valid_and_dvc_leads_with_it(project):
    revision("only", {"lucky": (0.6, dict.fromkeys(BASE, 90)), "mcnn": (0.7, BASE)})
    text = comparing.report([])
    assert text.index("\nmcnn ") < text.index("\nlucky ")
    assert len(rows(text, "mcnn")[0]) == 4 and rows(text, "lucky")[0][4].startswith("+23.3")
    headline.write(SimpleNamespace(name="demo", synthetic=True))
    metrics = json.loads(Path("reports/metrics.json").read_text())
    assert list(metrics) == ["data", "on-valid", "lucky", "mcnn"]
    assert (metrics["on-valid"]["lucky"], metrics["lucky"]) == ({"clip": 0.6}, {"clip": 0.91})


def test_folds_are_pooled_by_song_and_other_songs_are_not_paired(project):
    for fold, (valid, songs) in enumerate([(0.6, "a"), (0.7, "bc"), (0.8, "def")]):
        runs = {"mcnn": (valid, {song: BASE[song] for song in songs})}
        revision(f"f{fold}", runs, {"data.folds": 3, "data.fold": fold})
    text = comparing.report(["f0", "f1", "f2"])
    assert "3 of 3 folds pooled" in text and rows(text, "mcnn") == [["mcnn", "2", "70.0 ± 0.0", "67.7 ± 1.4"]]
    assert "2 of 3 folds pooled" in comparing.report(["f0", "f1"])
    revision("wider", {"mcnn": (0.7, {"a": 1})}, {"models.mcnn.units": 12})
    text = comparing.report(["f1", "wider"])
    assert "only fold 1 of 3" in text and rows(text, "mcnn")[1][-1] == "other test songs"


def test_what_cannot_be_compared_or_cross_validated_is_named(project):
    with pytest.raises(SingdetError, match="the workspace has no reports"):
        comparing.report([])
    with pytest.raises(SettingsError, match="need a git commit"):
        comparing.cross_validate(3, [])
    commit(project)
    with pytest.raises(SettingsError, match="'nothing' is no git revision"):
        comparing.report(["nothing"])
    with pytest.raises(SingdetError, match=r"HEAD has no reports/results\.csv"):
        comparing.report(["HEAD"])
    with pytest.raises(SettingsError, match="the number of folds with --folds"):
        comparing.cross_validate(3, ["data.fold=1"])
    Path("plugins/methods/mine.py").touch()
    with pytest.raises(SettingsError, match=r"would not have plugins/methods/mine\.py"):
        comparing.cross_validate(3, [])


def test_one_command_cross_validates_a_corpus_that_git_ignores(tmp_path):
    """With only the majority baseline, so that nothing is trained."""
    data = {"name": "demo", "root": "data/my songs, 2"}
    folder = make_project(tmp_path / "project", TINY | {"data": data, "models": {}, "features": {}})
    (folder / "data/demo").rename(folder / data["root"])
    commit(folder)
    identity = {
        f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    done = singdet("crossvalidate", "--folds", 3, folder=folder, env=identity)
    assert "3 of 3 folds pooled" in done.stdout and len(rows(done.stdout, "majority")) == 2
    assert not git(folder, "status", "--porcelain")
    name = done.stderr.split()[-1]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (side,) = comparing.pooling.sides({name: comparing.revisions.read(name)})
    assert len(side.songs("frame", "majority")) == 8 and side.settings["data.root"] == data["root"]

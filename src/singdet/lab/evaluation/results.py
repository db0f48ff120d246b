"""The results table: one row for each method, trial, test corpus and task."""

from pathlib import Path

import pandas as pd

from singdet.detection.smoothing import Decision
from singdet.errors import SingdetError
from singdet.files import FORMAT_VERSION, read_document, write_text
from singdet.lab import layout

TABLE = layout.REPORTS / "results.csv"
DECISIONS = layout.EVALUATION / "decisions.json"
SEPARATION = layout.EVALUATION / layout.SEPARATION
SONGS = layout.EVALUATION / "songs.parquet"
TASKS = ("clip", "frame")
COLUMNS = (
    "method trial status train_data test_data task n accuracy precision recall f1 vocal_missed false_vocal "
    "epochs commit accuracy_low accuracy_high auc boundary_error_s valid_accuracy best_test_accuracy "
    "chosen_epoch threshold median_s train_seconds protocol synthetic run format_version calibration_error "
    "speed onset_f1 offset_f1"
).split()
WHOLE = dict.fromkeys(("n", "vocal_missed", "false_vocal", "chosen_epoch"), "Int64")


def write(path: Path, table: pd.DataFrame) -> None:
    table = table.assign(format_version=FORMAT_VERSION).reindex(columns=COLUMNS).astype(WHOLE)
    write_text(path, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def read(path: Path = TABLE) -> pd.DataFrame:
    table = pd.read_csv(path, dtype={"commit": str, **WHOLE}, keep_default_na=False, na_values=[""])
    if table["format_version"].max() > FORMAT_VERSION:
        raise SingdetError(f"{path} is from a newer singdet; upgrade this one")
    return table.reindex(columns=COLUMNS)  # a table from before a column was added lacks it


def decision_of(run: str, trial: int, project: Path = Path()) -> Decision:
    return Decision(**read_document(project / DECISIONS)["runs"][run][str(trial)])


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Means over the trials that converged, with the accuracy's standard deviation and both counts."""
    keys = ["run", "method", "train_data", "test_data", "task"]
    ok = table["status"] == "ok"
    means = table[ok].drop(columns="trial").groupby(keys, sort=False).mean(numeric_only=True)
    counts = table.assign(trials=ok, diverged=~ok).groupby(keys, sort=False)[["trials", "diverged"]].sum()
    spread = table[ok].groupby(keys, sort=False)["accuracy"].std().rename("accuracy_std")
    return counts.join([means.astype(float), spread]).reset_index()


def converged(table: pd.DataFrame) -> set[str]:
    """The runs that have a trial that did not diverge."""
    return set(table[table["status"] == "ok"]["run"])


def best_trial(table: pd.DataFrame, run: str) -> int:
    """The converged trial with the best frame accuracy on valid; the first, if all trained on valid."""
    rows = table[(table["run"] == run) & (table["task"] == "frame") & (table["status"] == "ok")]
    if rows.empty:
        raise SingdetError(f"every trial of {run} diverged; change its settings")
    return int(rows.sort_values("valid_accuracy", ascending=False, kind="stable")["trial"].iloc[0])

"""Merge a run into the current results, and remake the docs' tables: `python benchmarks/merge.py PROJECT`.

Rows go to benchmarks/results/<test corpus>.csv, replacing those of the same method and training data.
With `--into cross_corpus` they all go to that one file. Without a project, only the tables are remade.
"""

import argparse
import re
import sys
from pathlib import Path

import pandas as pd

from singdet.lab.evaluation import results
from singdet.lab.report import cells, published, tables

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[1] / "docs/results.md"
KEY = ["method", "train_data"]
SHIPPED_DATA = "jamendo+mir1k+instrumentals"


def merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    replaced = old.set_index(KEY).index.isin(new.set_index(KEY).index)
    return pd.concat([old[~replaced], new]) if not replaced.all() else new


def merge(project: Path, into: str | None) -> None:
    table = results.read(project / results.TABLE)
    if table["synthetic"].all():
        sys.exit("these results are synthetic; benchmarks/results holds only real ones")
    for name, rows in table[~table["synthetic"]].groupby((lambda _: into) if into else "test_data"):
        path = RESULTS / f"{name}.csv"
        results.write(path, merged(results.read(path), rows) if path.exists() else rows)


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, [":--", *["--:"] * (table.shape[1] - 1)], *table.to_numpy()]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def stored(name: str) -> pd.DataFrame:
    return results.summarise(results.read(RESULTS / f"{name}.csv"))


def frames(summary: pd.DataFrame, **names: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **{title: getattr(row, column) for column, title in names.items()},
            "Accuracy": cells.mean_and_spread(row),
            "95% interval": cells.interval(row.accuracy_low, row.accuracy_high),
            "F1": cells.percent(row.f1) if row.f1 else cells.NONE,
            **({"Calibration error": cells.percent(row.calibration_error)} if "test_data" in names else {}),
            "Jamendo valid": cells.percent(row.valid_accuracy),
        }
        for row in summary[summary["task"] == "frame"].itertuples()
    )


def page() -> str:
    everything = pd.concat(
        map(stored, ["jamendo", "scheirer_slaney", "instrumentals", "mir1k"]), ignore_index=True
    )
    shipped = everything.query("train_data == @SHIPPED_DATA and run in ('accurate', 'fast')")
    shipped = shipped.sort_values("run", kind="stable")
    jamendo, cross = everything[everything["test_data"] == "jamendo"], stored("cross_corpus")
    survey = tables.survey(jamendo[jamendo["task"] == "frame"], with_published=True)
    rest = jamendo[~jamendo["run"].isin(survey["Method"]) | (jamendo["run"] == "you2021")]
    made = {
        "shipped": lambda: frames(shipped, run="Model", test_data="Test split"),
        "clips": lambda: tables.accuracies(rest[rest["task"] == "clip"], published.CLIP["jamendo"]),
        "frames": lambda: frames(
            rest.query("train_data != @SHIPPED_DATA and run != 'you2021'"), run="Method"
        ),
        "survey": lambda: survey.drop(columns=["Precision", "Recall"]),
        "cross clips": lambda: tables.matrix(cross[cross["task"] == "clip"]),
        "cross frames": lambda: tables.matrix(cross[cross["task"] == "frame"]),
    }
    block = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
    return block.sub(lambda m: m[1] + markdown(made[m[2]]()) + m[3], PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, nargs="?")
    parser.add_argument("--into")
    arguments = parser.parse_args()
    if arguments.project:
        merge(arguments.project, arguments.into)
    PAGE.write_text(page(), encoding="utf-8")

"""Merge a run into the current results, and remake the docs' tables: `python benchmarks/merge.py PROJECT`.

Rows go to benchmarks/results/<test corpus>.csv, replacing those of the same method and training data.
With `--into cross_corpus` they all go to that one file. Without a project, only the tables are remade.
"""

import argparse
import re
import sys
from pathlib import Path

import pandas as pd

from singdet.lab import results
from singdet.lab.report import published, tables

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[1] / "docs/results.md"
KEY = ["method", "train_data"]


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


def frames(summary: pd.DataFrame, name: str, column: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            name: getattr(row, column),
            "Accuracy": tables.mean_and_spread(row),
            "95% interval": f"{tables.percent(row.accuracy_low)} to {tables.percent(row.accuracy_high)}",
            "F1": tables.percent(row.f1) if row.f1 else tables.NONE,
            "Jamendo valid": tables.percent(row.valid_accuracy),
        }
        for row in summary[summary["task"] == "frame"].itertuples()
    )


def page() -> str:
    jamendo = stored("jamendo")
    shipped = pd.concat(map(stored, ["jamendo", "scheirer_slaney", "mir1k", "instrumentals"]))
    made = {
        "shipped": lambda: frames(shipped[shipped["method"] == "fast"], "Test split", "test_data"),
        "clips": lambda: tables.accuracies(jamendo[jamendo["task"] == "clip"], published.CLIP["jamendo"]),
        "frames": lambda: frames(jamendo[jamendo["method"] != "fast"], "Method", "run"),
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

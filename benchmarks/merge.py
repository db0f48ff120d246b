"""Merge a run into the current results, and remake the docs' tables: `python benchmarks/merge.py PROJECT`.

Rows go to benchmarks/results/<test corpus>.csv, replacing those of the same method and training data.
Without a project, only the tables are remade.
"""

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


def merge(project: Path) -> None:
    table = results.read(project / results.TABLE)
    if table["synthetic"].all():
        sys.exit("these results are synthetic; benchmarks/results holds only real ones")
    for corpus, rows in table[~table["synthetic"]].groupby("test_data"):
        path = RESULTS / f"{corpus}.csv"
        results.write(path, merged(results.read(path), rows) if path.exists() else rows)


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, [":--", *["--:"] * (table.shape[1] - 1)], *table.to_numpy()]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def page() -> str:
    summary = results.summarise(
        pd.concat(map(results.read, sorted(RESULTS.glob("*.csv")))).reset_index(drop=True)
    )
    jamendo = summary[(summary["test_data"] == "jamendo") & summary["train_data"].str.startswith("jamendo")]
    jamendo = jamendo.assign(
        run=jamendo["method"].mask(jamendo["train_data"] != "jamendo", jamendo["method"] + " (shipped)")
    )
    frames = jamendo[jamendo["task"] == "frame"]
    crossed = summary[summary["method"].isin(summary[summary["test_data"] != "jamendo"]["method"])]
    made = {
        "clips": tables.accuracies(jamendo[jamendo["task"] == "clip"], published.CLIP["jamendo"]),
        "frames": pd.DataFrame(
            {
                "Method": row.run,
                "Accuracy": tables.mean_and_spread(row),
                "95% interval": f"{tables.percent(row.accuracy_low)} to {tables.percent(row.accuracy_high)}",
                "F1": tables.percent(row.f1),
                "Valid": tables.percent(row.valid_accuracy),
            }
            for row in frames.itertuples()
        ),
        **{f"{task} matrix": tables.matrix(rows) for task, rows in crossed.groupby("task")},
    }
    block = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
    return block.sub(
        lambda match: match[1] + markdown(made[match[2]]) + match[3], PAGE.read_text(encoding="utf-8")
    )


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        merge(Path(folder))
    PAGE.write_text(page(), encoding="utf-8")

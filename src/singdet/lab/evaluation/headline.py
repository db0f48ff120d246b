"""reports/metrics.json, which `dvc metrics show` and `dvc exp show` display.

Valid comes first, because `dvc exp show` keeps this order and is where experiments are chosen.
"""

import json
from typing import Any

import pandas as pd

from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results

VALID = "on-valid"  # no run can have this name


def write(corpus: Corpus) -> None:
    summary = results.summarise(results.read())
    valid: dict[str, dict[str, float]] = {}
    test: dict[str, dict[str, Any]] = {}
    for row in summary[summary["test_data"] == corpus.name].to_dict("records"):
        if pd.notna(row["valid_accuracy"]):
            valid.setdefault(str(row["run"]), {})[row["task"]] = round(row["valid_accuracy"], 4)
        entry = test.setdefault(str(row["run"]), {})
        entry |= {row["task"]: round(row["accuracy"], 4)} if row["trials"] else {}
        entry |= {"diverged": row["diverged"]} if row["diverged"] else {}
    metrics = {"data": f"{corpus.name}{' (synthetic)' * corpus.synthetic}"} | (
        {VALID: valid} if valid else {}
    )
    write_text(layout.REPORTS / "metrics.json", json.dumps(metrics | test, indent=1) + "\n")

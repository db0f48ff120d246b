"""reports/metrics.json, which `dvc metrics show` and `dvc exp show` display."""

import json
from typing import Any

from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import results


def write(corpus: Corpus) -> None:
    summary = results.summarise(results.read())
    metrics: dict[str, Any] = {"data": f"{corpus.name}{' (synthetic)' * corpus.synthetic}"}
    for row in summary[summary["test_data"] == corpus.name].to_dict("records"):
        entry = metrics.setdefault(str(row["run"]), {})
        entry |= {row["task"]: round(row["accuracy"], 4)} if row["trials"] else {}
        entry |= {"diverged": row["diverged"]} if row["diverged"] else {}
    write_text(layout.REPORTS / "metrics.json", json.dumps(metrics, indent=1) + "\n")

import runpy

import pandas as pd

from helpers import ROOT

MERGE = runpy.run_path(ROOT / "benchmarks/merge.py")


def test_the_docs_show_the_stored_results():
    assert MERGE["page"]() == MERGE["PAGE"].read_text(encoding="utf-8")


def test_a_merge_replaces_only_the_methods_that_ran():
    old = pd.DataFrame({"method": list("aaab"), "train_data": list("xxyx"), "accuracy": [1, 2, 3, 4]})
    new = pd.DataFrame({"method": ["a"], "train_data": ["x"], "accuracy": [5]})
    assert list(MERGE["merged"](old, new)["accuracy"]) == [3, 4, 5]

"""The lab on Jamendo, beside plain librosa and plain Keras."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

from measure import STAGE, seconds, start_project

from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.evaluation import scores
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project import edits
from singdet.lab.training.records import Trial, trials_in

PLAIN = [sys.executable, Path(__file__).with_name("plain.py")]
NETWORKS = ("mcnn", "scnn", "ecnn", "sample_cnn", "slstm", "clstm", "capsnet")
EPOCHS = int(os.environ.get("EPOCHS", "2"))
QUICK = {"method": "fast", "features": "mel50", "strided": True, "augment": True, "excerpt_hops": 25}
UNTRACKED = """
from contextlib import nullcontext
from singdet import cli
from singdet.lab import tracking
tracking.following = lambda folder: nullcontext(lambda: None)
cli.main()
"""


def clip_features(root: Path) -> None:
    start_project(root, prepared=False)
    ours = (
        seconds(*STAGE, "preprocess")
        + seconds(*STAGE, "features", "mfcc")
        + seconds(*STAGE, "features", "stft")
    )
    theirs = seconds(*PLAIN, "features", root)
    print(
        f"files to MFCC and STFT clips: {ours:.1f} s, librosa {theirs:.1f} s, ratio {theirs / ours:.1f}",
        flush=True,
    )


def networks(root: Path) -> None:
    """Two trials of each. The first epoch also traces, so the last one is what a long run is made of."""
    start_project(root, "mfcc", "stft", "pcm")
    edits.set_values({"train.trials": 2, "train.epochs": EPOCHS})
    for name in NETWORKS:
        ours_s, theirs_s = seconds(*STAGE, "train", name), seconds(*PLAIN, "fit", name)
        ours, theirs = (
            [t.history for t in trials_in(layout.MODELS / name)],
            json.loads(Path("plain.json").read_text()),
        )
        side_by_side, in_turn = max(h[-1]["seconds"] for h in ours), sum(h[-1]["seconds"] for h in theirs)
        valid = " and ".join(
            f"{mean(h[-1]['valid_accuracy'] for h in found):.1%}" for found in (ours, theirs)
        )
        print(
            f"{name}: an epoch of both trials {side_by_side:.1f} s, plain {in_turn:.1f} s, ratio "
            f"{in_turn / side_by_side:.2f}; whole process {ours_s:.0f} s and {theirs_s:.0f} s; valid {valid}",
            flush=True,
        )


def time_to_accuracy(root: Path) -> None:
    """`scnn` trains on one core. Beside it, `fast` trains for three epochs on excerpts as long as a clip."""
    start_project(root, "stft", "mel50")
    edits.set_values({"models.quick": QUICK | {"epoch_share": 0.1}})
    edits.set_values({"train.trials": 1, "compute.jobs": 1})
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: seconds(*STAGE, "train", name), ["scnn", "quick"]))
    scnn, corpus = Trial.load(layout.MODELS / "scnn/0"), Corpus(layout.CORPORA / layout.MAIN)
    scnn_s = sum(epoch["seconds"] for epoch in scnn.history[: scnn.chosen_epoch])
    print(f"scnn: {scnn.scores['valid_accuracy']:.1%} on valid at epoch {scnn.chosen_epoch}, {scnn_s:.0f} s")
    seconds(*STAGE, "predict", "quick")
    predictions = Predictions.load(layout.PREDICTIONS / "models/quick/0")
    accuracy = scores.score_clips(corpus, "valid", predictions).counts.accuracy
    taken_s = Trial.load(layout.MODELS / "quick/0").seconds
    print(f"fast: {accuracy:.1%} in {taken_s:.0f} s, ratio {scnn_s / taken_s:.1f}", flush=True)


def tracking(root: Path) -> None:
    """The second run is the same stage, with nothing published."""
    start_project(root, "mfcc")
    edits.set_values({"train.trials": 2, "train.epochs": 12})
    taken = []
    for seed, stage in enumerate([STAGE, [sys.executable, "-c", UNTRACKED, "stage"]]):
        edits.set_values({"train.seed": seed})
        taken.append(seconds(*stage, "train", "mcnn"))
    print(
        f"two trials of mcnn, 12 epochs: {taken[0]:.1f} s with MLflow, {taken[1]:.1f} s without", flush=True
    )

"""A trial's answer for each clip as a table, and the clips that it got wrong."""

import pandas as pd

from singdet.detection.sliding import CLIP_SAMPLES
from singdet.lab.corpora.corpus import Corpus
from singdet.timeline import SAMPLE_RATE, Array


def described(corpus: Corpus) -> pd.DataFrame:
    """Every clip: song, split, start_s, end_s, truth."""
    start_s = corpus.clips["start"] / SAMPLE_RATE
    columns = {
        "song": [corpus.songs[number].name for number in corpus.clips["song"]],
        "split": corpus.clips["split"],
        "start_s": start_s,
        "end_s": start_s + CLIP_SAMPLES / SAMPLE_RATE,
        "truth": corpus.clips["vocal"],
    }
    return pd.DataFrame(columns)


def answered(clips: pd.DataFrame, probabilities: Array) -> pd.DataFrame:
    """Those of the `described` clips that were predicted, with their `probability`."""
    return clips.assign(probability=probabilities).dropna().reset_index(drop=True)


def mistakes(answers: pd.DataFrame, split: str) -> pd.DataFrame:
    """The misclassified clips of a split, the most confident first."""
    wrong = answers[(answers["split"] == split) & ((answers["probability"] > 0.5) != answers["truth"])]
    ranked = wrong.sort_values("probability", key=lambda p: -abs(p - 0.5), kind="stable")
    return ranked.drop(columns="split").reset_index(drop=True)

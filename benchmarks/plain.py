"""What the lab is compared with, in a prepared project: `plain.py features ROOT` or `plain.py fit NAME`."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.project import reading


def features(root: str) -> None:
    """librosa in a loop, from audio files to the saved planes of every clip."""
    import librosa

    corpus = Corpus(layout.CORPORA / layout.MAIN)
    files = {path.stem: path for path in Path(root, "audio").iterdir()}
    for song in corpus.songs:
        samples, _ = librosa.load(files[song.name], sr=16000)
        clips = [
            samples[start : start + 32000] for start in corpus.clips.query("song == @song.number")["start"]
        ]
        mfcc = [librosa.feature.mfcc(y=clip, sr=16000, n_mfcc=81)[1:] for clip in clips]
        stft = [np.log(abs(librosa.stft(clip, window="hamming"))[:-1] + 0.01) for clip in clips]
        np.savez(f"plain{song.number}.npz", mfcc=mfcc, stft=stft)


def fit(name: str) -> None:
    """The same network and batch in float32, on arrays in memory, one trial after another, on all cores."""
    import keras

    from singdet.lab.training import model
    from singdet.lab.training.inputs import Inputs

    recipe, corpus = reading.load().recipe(name), Corpus(layout.CORPORA / layout.MAIN)
    data = {}
    for split in ("train", "valid", "test"):
        rows = corpus.clips_of(corpus.songs_in(split))
        data[split] = (
            Inputs(recipe).for_clips(corpus, rows),
            keras.utils.to_categorical(corpus.truth(rows), 2),
        )
    moments = {
        key: (x[::18].mean(axis=(0, 1)), x[::18].var(axis=(0, 1))) for key, x in data["train"][0].items()
    }
    histories, size = [], recipe.train.batch_size
    for _ in range(recipe.train.trials):
        network = model.for_training(model.build(recipe, moments), recipe.network, 1)
        histories.append([])
        for _ in range(recipe.train.epochs):
            started = time.perf_counter()
            network.fit(*data["train"], batch_size=size, verbose=0)
            valid, _ = (
                network.evaluate(*data[split], batch_size=size, verbose=0)[1] for split in ("valid", "test")
            )
            histories[-1].append({"seconds": time.perf_counter() - started, "valid_accuracy": valid})
    Path("plain.json").write_text(json.dumps(histories))


if __name__ == "__main__":
    {"features": features, "fit": fit}[sys.argv[1]](sys.argv[2])

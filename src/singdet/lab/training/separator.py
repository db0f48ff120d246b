"""A U-Net that masks a spectrogram down to its voice (Jansson et al. 2017), trained on vocal stems.

Departures: four levels where the paper has six, 16 kHz audio, and upsampling before each convolution in
place of a transposed one. Half of the training mixtures put the voice over another song's accompaniment.
"""

from pathlib import Path
from typing import Any

import numpy as np

from singdet.features import _separation
from singdet.files import replacing
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.corpora.draws import thinned
from singdet.lab.settings import Augment, Separator
from singdet.lab.training.augment import Augmenter, looped
from singdet.lab.training.checkpoint import Checkpoint
from singdet.lab.training.records import Trial
from singdet.lab.training.sources import Source
from singdet.timeline import SAMPLE_RATE, Array, rms

EXCERPT_SAMPLES = 64 * _separation.HOP_SAMPLES - 1
BATCH_SIZE, MOST_SCORED = 16, 100


def build(channels: tuple[int, ...]) -> Any:
    import keras
    from keras import layers, ops

    magnitude = keras.Input((None, _separation.BINS), name="magnitude")
    x, skips = ops.expand_dims(ops.log(magnitude + 0.01) / 2, -1), []
    for width in channels:
        skips.append(x)
        x = layers.Conv2D(width, 5, strides=2, padding="same", use_bias=False)(x)
        x = layers.LeakyReLU(0.2)(layers.BatchNormalization(momentum=0.9)(x))
    for skip in skips[:0:-1]:
        x = layers.Concatenate()([layers.UpSampling2D()(x), skip])
        x = layers.Conv2D(skip.shape[-1], 3, padding="same", use_bias=False)(x)
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))
    mask = layers.Conv2DTranspose(1, 4, strides=2, padding="same", activation="sigmoid")(x)
    return keras.Model(magnitude, mask[..., 0])


def train(settings: Separator, stems: str, seed: int, folder: Path) -> None:
    """The job. It resumes from its folder, and keeps the best epoch on valid."""
    import keras

    from singdet.lab.training.devices import Devices

    Devices()
    corpus = Corpus(layout.CORPORA / stems)
    assert settings.epochs
    sung = {split: [s for s in corpus.songs_in(split) if s.has_voice] for split in ("train", "valid")}
    source = Source(corpus, sung["train"], 1)
    mixer = Augmenter(Augment(), [Corpus(layout.CORPORA / layout.MAIN).songs_in("train")])
    steps = max(round(source.duration_s * SAMPLE_RATE / EXCERPT_SAMPLES / BATCH_SIZE), 1)
    keras.utils.set_random_seed(seed)
    network = build(settings.channels)
    model = keras.Model(network.input, network.output * network.input)
    rate = keras.optimizers.schedules.CosineDecay(1e-2, settings.epochs * steps, alpha=0.02)
    model.compile(keras.optimizers.Adam(rate), "mean_absolute_error", jit_compile=False)
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    state = Checkpoint.load(folder) or Checkpoint(Trial(number=0, seed=seed), [], [], [])
    for variable, value in zip(variables, state.live, strict=False):
        variable.assign(value)
    history = state.trial.history
    unseen = Source(corpus, sung["valid"] or sung["train"], 1)
    valid = [_batch(unseen, mixer, [seed, 0, n]) for n in range(min(steps, 8))]
    while len(history) < settings.epochs:
        for step in range(steps):
            model.train_on_batch(*_batch(source, mixer, [seed, len(history) + 1, step]))
        loss = float(
            np.mean([abs(model.predict_on_batch(mixture) - voice).mean() for mixture, voice in valid])
        )
        if all(loss <= earlier["valid_loss"] for earlier in history):
            state.best = network.get_weights()
        history.append({"valid_loss": loss})
        state.live = [variable.numpy() for variable in variables]
        state.save(folder)
    network.set_weights(state.best)
    network(valid[0][0])
    signature = [keras.InputSpec(shape=network.input.shape, dtype="float32", name="magnitude")]
    with replacing(folder / _separation.NETWORK) as temporary:
        network.export(str(temporary), format="onnx", input_signature=signature, verbose=False)


def sdr_db(estimate: Array, voice: Array) -> float:
    """The scale-invariant signal-to-distortion ratio (Le Roux et al. 2019)."""
    target = voice * (estimate @ voice / (voice @ voice + 1e-12))
    return float(20 * np.log10((rms(target) + 1e-9) / (rms(estimate - target) + 1e-9)))


def scores(folder: Path, corpus: Corpus) -> dict[str, float]:
    """On the corpus's test split."""
    songs = thinned([song for song in corpus.songs_in("test") if song.has_voice], MOST_SCORED)
    if not songs:
        return {"tracks": 0}
    before = [sdr_db(song.samples(), song.samples(voice=True)) for song in songs]
    after = [sdr_db(_separation.voice(folder, song.samples()), song.samples(voice=True)) for song in songs]
    return {"tracks": len(songs), "mixture_sdr_db": float(np.mean(before)), "sdr_db": float(np.mean(after))}


def _batch(source: Source, mixer: Augmenter, seed: list[int]) -> tuple[Array, Array]:
    rng, mixtures, voices = np.random.default_rng(seed), [], []
    for number, start in zip(*source.draw(BATCH_SIZE, EXCERPT_SAMPLES, rng), strict=True):
        song = source.corpus.songs[number]
        mixed, voice = (looped(song, start, EXCERPT_SAMPLES, voice=stem) for stem in (False, True))
        backing = mixed - voice
        if mixer.passages and rng.random() < 0.5:
            backing = mixer.backing(EXCERPT_SAMPLES, rms(backing), rng)
        voice = voice * 10 ** (rng.uniform(-9, 3) / 20) * (rng.random() < 0.85)
        mixture, level = _separation.levelled(_separation.spectrum(voice + backing))
        mixtures.append(mixture)
        voices.append(abs(_separation.spectrum(voice)[:, : _separation.BINS]) / level)
    return np.stack(mixtures), np.stack(voices)

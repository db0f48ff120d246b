"""Methods that train nothing: the commoner class, a bundle, and another tool's label files."""

from pathlib import Path

import numpy as np

from singdet import labels, scoring
from singdet.detection.bundle import Bundle
from singdet.detection.detector import Detector
from singdet.detection.sliding import CLIP_SAMPLES
from singdet.detection.smoothing import Decision
from singdet.errors import LabelError, SettingsError
from singdet.files import walk
from singdet.fingerprints import digest, file_digest, fingerprint
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus, Song
from singdet.lab.evaluation.predicting import scored_songs
from singdet.lab.evaluation.predictions import Predictions
from singdet.lab.project.sections import Baseline, BundleBaseline, LabelsBaseline
from singdet.lab.training.predict import batches
from singdet.timeline import FRAME_S, SAMPLE_RATE, Array, Series, frame_index

Answers = tuple[Series, Array]  # for one song: along it, and for each of its clips


def identity(baseline: Baseline) -> str:
    """A hash of what it answers from. Raises `SettingsError` if that is not there."""
    modules, content = [__name__], []
    if isinstance(baseline, BundleBaseline):
        bundle = Bundle.load(baseline.source)
        modules += [module for extract in bundle.features.values() for module in extract.modules()]
        content = [bundle.behaviour]
    elif isinstance(baseline, LabelsBaseline):
        if not (files := list(walk(baseline.root, labels.SUFFIXES, []))):
            raise SettingsError(f"{baseline.root} is not a folder with label files")
        content = [f"{path.relative_to(baseline.root).as_posix()} {file_digest(path)}" for path in files]
    return digest(baseline.model_dump(mode="json"), content, fingerprint(modules))


def train_data(baseline: Baseline, main: Corpus) -> str:
    if isinstance(baseline, BundleBaseline):
        return str(Bundle.load(baseline.source).provenance.get("train_data", "unknown"))
    return "unknown" if isinstance(baseline, LabelsBaseline) else main.name


def decision(baseline: Baseline) -> Decision:
    """Nothing is chosen for a baseline, so that it scores here what it scores in use."""
    return Bundle.load(baseline.source).decision if isinstance(baseline, BundleBaseline) else Decision()


def answer_share(
    baseline: Baseline, folders: list[str], first: int, step: int
) -> dict[tuple[str, int], Answers]:
    """A job: the answers for every `step`th song that is scored."""
    answers: dict[tuple[str, int], Answers] = {}
    detector = Detector(baseline.source) if isinstance(baseline, BundleBaseline) else None
    for corpus in (Corpus(layout.CORPORA / name) for name in folders):
        songs = scored_songs(corpus, layout.MAIN)[first::step]
        if detector:
            found = {song: _detected(detector, corpus, song) for song in songs}
        elif isinstance(baseline, LabelsBaseline):
            files = _label_files(baseline.root, corpus)
            found = {song: _read(files[song.name], corpus, song) for song in songs if song.name in files}
        else:
            found = _commoner_class(corpus, songs)
        answers |= {(corpus.folder.name, song.number): pair for song, pair in found.items()}
    return answers


def gathered(shares: list[dict[tuple[str, int], Answers]], corpora: list[Corpus]) -> Predictions:
    answers, predictions = {key: pair for share in shares for key, pair in share.items()}, Predictions()
    for corpus in corpora:
        name, songs = corpus.folder.name, corpus.clips["song"].to_numpy()
        predictions.clips[name] = np.full(len(songs), np.nan, np.float32)
        for song in (song for song in corpus.songs if (name, song.number) in answers):
            predictions.songs[name, song.number], clips = answers[name, song.number]
            predictions.clips[name][np.searchsorted(songs, song.number) :][: len(clips)] = clips
    return predictions


def _detected(detector: Detector, corpus: Corpus, song: Song) -> Answers:
    outputs = (detector.predict(corpus.clip_samples(rows)) for rows in batches(corpus.clips_of([song])))
    clips = [np.zeros(0), *(batch.reshape(len(batch), -1).mean(axis=1) for batch in outputs)]
    return detector.of_blocks([song.samples()]).probabilities, np.concatenate(clips)


def _label_files(root: Path, corpus: Corpus) -> dict[str, Path]:
    """A corpus's are in the subfolder of its name. The main corpus's may lie in the root itself."""
    folder = root / corpus.name
    if not folder.is_dir():
        if corpus.folder.name != layout.MAIN:
            return {}
        folder = root
    everyone = {song.name for song in corpus.songs}
    files: dict[str, Path] = {}
    for split in ("test", "valid"):
        names = [song.name for song in corpus.songs_in(split)]
        try:
            files |= scoring.pair_estimates(names, folder, others=everyone - set(names))
        except LabelError:
            if split == "test":  # without all of valid, it only lacks a score there
                raise
    return files


def _read(path: Path, corpus: Corpus, song: Song) -> Answers:
    frames = scoring.read_estimate(path, song.vocals.duration_s).frames().astype(np.float32)
    starts = [
        frame_index(start / SAMPLE_RATE) for start in corpus.clips["start"].iloc[corpus.clips_of([song])]
    ]
    length = frame_index(CLIP_SAMPLES / SAMPLE_RATE)
    return Series(frames, FRAME_S), np.array([frames[start : start + length].mean() for start in starts])


def _commoner_class(corpus: Corpus, songs: list[Song]) -> dict[Song, Answers]:
    """Its probability is the share of vocals in the main corpus's training songs, for each task."""
    main = Corpus(layout.CORPORA / layout.MAIN)
    trained = main.songs_in("train")
    of_time = sum(s.vocals.total_s for s in trained) / sum(s.vocals.duration_s for s in trained)
    of_clips = main.truth(main.clips_of(trained)).mean()
    counts = corpus.clips["song"].value_counts()
    return {s: (Series(np.array([of_time]), 1.0), np.full(counts.get(s.number, 0), of_clips)) for s in songs}

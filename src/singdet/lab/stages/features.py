"""Compute one feature set for the clips of the main corpus, into the feature cache, if any run uses it."""

from singdet import features
from singdet.files import write_document
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.project.config import Config
from singdet.lab.runs import keys, launch


def main(config: Config, name: str) -> None:
    extract, used = features.restore(config.features[name]), name in keys.used_features(config)
    # Songwise features are computed when a method first reads them, because its settings say which excerpts.
    if used and not extract.songwise:
        launch.cache_clips(config, extract, Corpus(layout.CORPORA / layout.MAIN).songs)
    write_document(layout.FEATURES / name / "features.json", config.features[name] | {"used": used})

"""Write the key of each run in one part of the pipeline. DVC trains a run again when its file changes.

dvc.yaml cannot depend on a list, such as a fusion's members, so each part waits for all of the one before.
"""

from singdet.files import write_document
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.corpora import duplicates
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.methods import Method
from singdet.lab.project.config import Config
from singdet.lab.runs import keys

PARTS = {"models": ("models", "holdout", "tuned", "cross"), "fusion": ("fusion",), "students": ("students",)}


def main(config: Config, part: str) -> None:
    if part == "separator":
        _refuse_leaks(config)
        found = {"separator": keys.separator_key(config) if keys.separator_settings(config) else ""}
    else:
        found = {run.name: _key(config, run.name) for run in config.runs.values() if run.group in PARTS[part]}
    for name, key in (found or {".none": ""}).items():
        write_document(layout.KEYS / part / f"{name}.json", {"key": key})


def _key(config: Config, name: str) -> str:
    if not config.runs[name].is_trained:
        return digest(keys.definition(config, name), Corpus(layout.CORPORA / layout.MAIN).hash_of("train"))
    parents = keys.parent_keys(config, name, without_students=True)
    return digest([keys.key(config, recipe, parents) for recipe in keys.recipes(config, name)])


def _refuse_leaks(config: Config) -> None:
    """Once, before any training, and also when a new corpus is only tested on."""
    corpora = {name: Corpus(layout.CORPORA / name) for name in config.corpus_folders()}
    entries = [run.entry for run in config.runs.values()]
    further = {name for entry in entries if isinstance(entry, Method) for name in entry.train_on}
    if keys.separator_settings(config):
        further |= {keys.stems_corpus(config).folder.name} - {layout.MAIN}
    duplicates.refuse_leaks([corpora[name] for name in sorted(further)], list(corpora.values()))

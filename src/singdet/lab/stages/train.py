"""Train one run. A baseline only gets its record."""

from singdet.errors import SettingsError
from singdet.files import read_document
from singdet.lab import layout
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.datasets import SPLITS
from singdet.lab.project.config import Config
from singdet.lab.project.sections import Baseline
from singdet.lab.runs import launch


def main(config: Config, name: str) -> None:
    run = config.runs[name]
    if isinstance(run.entry, Baseline):
        launch.register_baseline(config, name, run.entry)
        return
    if not set(Corpus(layout.CORPORA / run.corpus).clips["split"]) >= set(SPLITS):
        raise SettingsError(
            f"cross.corpora: {run.corpus} lacks clips in train, valid or test; set its split_by"
        )
    changes = read_document(layout.SEARCHES / run.search / layout.BEST)["settings"] if run.search else {}
    launch.train(config, config.recipe(name, changes))

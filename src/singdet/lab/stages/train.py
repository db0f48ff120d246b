"""Train one entry of `models` or `fusion`, or a model's variant: `holdout`, `tuned` or `on CORPUS`."""

from singdet.errors import SettingsError
from singdet.files import read_document
from singdet.lab import layout, runs
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.datasets import SPLITS


def main(config: Config, name: str, variant: str = "", corpus: str = "") -> None:
    if variant == "holdout":
        runs.train(
            config, config.recipe(f"{name}_holdout", config.models[name], holdout=config.holdout.share)
        )
    elif variant == "on":
        if set(Corpus(layout.CORPORA / corpus).clips["split"]) != set(SPLITS):
            raise SettingsError(
                f"cross.corpora: {corpus} lacks clips in train, valid or test; set its split_by"
            )
        further = {other: weight for other, weight in config.models[name].train_on.items() if other != corpus}
        network = config.changed(name, {"train_on": further})
        runs.train(config, config.recipe(f"{name}_on_{corpus}", network, corpus=corpus))
    elif variant == "tuned":
        best = read_document(layout.SEARCHES / name / layout.BEST)["settings"]
        runs.train(config, config.recipe(f"{name}_tuned", config.changed(name, best)))
    else:
        runs.train(config, config.recipe(name), members=config.fusion.get(name, {}).get("members"))

"""Train one entry of `models` or `fusion`, or a model's variant: `holdout` or `tuned`."""

from singdet.files import read_document
from singdet.lab import layout, runs
from singdet.lab.config import Config


def main(config: Config, name: str, variant: str = "") -> None:
    if variant == "holdout":
        runs.train(
            config, config.recipe(f"{name}_holdout", config.models[name], holdout=config.holdout.share)
        )
    elif variant == "tuned":
        best = read_document(layout.SEARCHES / name / layout.BEST)["settings"]
        runs.train(config, config.recipe(f"{name}_tuned", config.changed(name, best)))
    else:
        runs.train(config, config.recipe(name), members=config.fusion.get(name, {}).get("members"))

"""Search one model's settings. `singdet tune` passes its own budget, and gets the result printed."""

import sys

from ruamel.yaml import YAML

from singdet.files import write_document
from singdet.lab import layout
from singdet.lab.config import Config
from singdet.lab.records import best_of
from singdet.lab.search import Search


def main(config: Config, name: str, trials: str = "", jobs: str = "") -> None:
    folder = layout.SEARCHES / name
    if not trials and not config.tune.trials:
        write_document(folder / layout.BEST, {"settings": config.tune.models[name].known})
        return
    if jobs:
        config = config.model_copy(update={"compute": config.compute.model_copy(update={"jobs": int(jobs)})})
    search = Search(config, name)
    found, importance = search.finish(
        int(trials or config.tune.trials), None if trials else config.tune.minutes
    )
    best = best_of(found)
    score = f"{best.scores['valid_accuracy']:.1%} on valid{' (synthetic data)' * search.run.synthetic}"
    print(f"{name}: the best of {len(found)} trials is number {best.number}, with {score}", file=sys.stderr)
    if trials:
        YAML().dump(best.facts["settings"], sys.stdout)
        return
    search.run.save(folder)
    for trial in found:
        trial.save(folder / str(trial.number))
    write_document(folder / layout.IMPORTANCE, {"importance": importance})
    write_document(folder / layout.BEST, {"settings": best.facts["settings"]})

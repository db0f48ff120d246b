"""Search one model's settings. `singdet tune` passes its own budget, and gets the result printed."""

import shutil
import sys
from dataclasses import replace

from ruamel.yaml import YAML

from singdet.errors import SingdetError
from singdet.files import write_document
from singdet.lab import layout
from singdet.lab.project.config import Config
from singdet.lab.runs.search import Search
from singdet.lab.training.records import Run, best_of


def main(config: Config, name: str, trials: str = "", jobs: str = "") -> None:
    folder = layout.SEARCHES / name
    if not trials and not config.tune.trials:
        write_document(folder / layout.BEST, {"settings": config.tune.models[name].known})
        return
    if jobs:
        config = replace(config, compute=config.compute.model_copy(update={"jobs": int(jobs)}))
    search = Search(config, name)
    found, importance = search.finish(
        int(trials or config.tune.trials), None if trials else config.tune.minutes
    )
    if best := best_of(found):
        score = f"{best.scores['valid_accuracy']:.1%} on valid{' (synthetic data)' * search.run.synthetic}"
        print(
            f"{name}: the best of {len(found)} trials is number {best.number}, with {score}", file=sys.stderr
        )
    elif trials or all(trial.status == "failed" for trial in found):
        raise SingdetError(f"no trial of the search finished; the first stopped because: {found[0].reason}")
    else:  # short trials can all diverge where a full one would not
        print(f"warning: no trial of {name}'s search converged; raise tune.epoch_share", file=sys.stderr)
    settings = best.facts["settings"] if best else config.tune.models[name].known
    if trials:
        YAML().dump(settings, sys.stdout)
        return
    for trial in found:
        trial.save(folder / str(trial.number))
    for record in (Run.file, layout.CHANGES):
        if (search.folder / record).exists():
            shutil.copyfile(search.folder / record, folder / record)
    write_document(folder / layout.IMPORTANCE, {"importance": importance})
    write_document(folder / layout.BEST, {"settings": settings})

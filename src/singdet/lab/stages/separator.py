"""Train the vocal separator, if a feature set uses it."""

import shutil

from singdet import progress
from singdet.features._separation import NETWORK
from singdet.files import write_document
from singdet.lab import layout
from singdet.lab.jobs import gather
from singdet.lab.project.config import Config
from singdet.lab.runs import keys, launch
from singdet.lab.training import separator
from singdet.lab.training.records import trials_in


def main(config: Config) -> None:
    record = layout.SEPARATOR / layout.SEPARATION
    if not (settings := keys.separator_settings(config)):
        write_document(record, {})
        return
    assert settings.epochs
    stems, work = (
        keys.stems_corpus(config).folder.name,
        layout.WORK / f"separator-{keys.separator_key(config)}",
    )
    pool = launch.pool(config, 1, on_gpu=True)
    with pool, progress.meter("separator", settings.epochs, "epochs") as update:
        future = pool.submit(separator.train, settings, stems, config.train.seed, work / "0")
        gather([future], lambda: update(sum(len(trial.history) for trial in trials_in(work))))
    write_document(record, {"stems": stems, "epochs": settings.epochs})
    shutil.copyfile(work / "0" / NETWORK, layout.SEPARATOR / NETWORK)
    shutil.rmtree(work)

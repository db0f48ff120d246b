"""Train the vocal separator, if a feature set uses it and its settings, data or code have changed."""

import shutil
import sys
from pathlib import Path

from singdet import progress
from singdet.errors import SettingsError
from singdet.features._separation import NETWORK
from singdet.files import read_document, write_document
from singdet.lab import duplicates, layout, provenance
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.jobs import Pool, gather
from singdet.lab.records import trials_in

TRAINER = "singdet.lab.separator"


def main(config: Config) -> None:
    record = layout.SEPARATOR / layout.SEPARATION
    users = [
        n for n, plane in config.features.items() if Path(plane.get("separator") or "") == layout.SEPARATOR
    ]
    if not users:
        (layout.SEPARATOR / NETWORK).unlink(missing_ok=True)
        write_document(record, {})
        return
    corpora = [Corpus(layout.CORPORA / name) for name in config.corpus_folders()]
    allowed = [corpus for corpus in corpora if config.separator.corpus in (None, corpus.name)]
    if not (stems := next((c for c in allowed if any(s.has_voice for s in c.songs_in("train"))), None)):
        raise SettingsError(
            f"features.{users[0]} needs the separator, which trains on vocal stems; add a corpus that has "
            "them under `corpora`, such as mir1k: {root: FOLDER}, or remove its `separator`"
        )
    duplicates.refuse_leaks([stems] if stems is not corpora[0] else [], corpora)
    epochs = config.separator.epochs or config.train.epochs
    job = {"settings": config.separator.model_dump() | {"epochs": epochs}, "stems": stems.folder.name}
    code = provenance.code_hash([TRAINER], ["keras", "tensorflow"])
    key = provenance.digest(job, config.train.seed, stems.hash, corpora[0].hash, code)
    if record.exists() and read_document(record).get("key") == key:
        return
    work = layout.work() / f"separator-{key}"
    pool = Pool(1, scheduler=config.compute.scheduler, limit=config.compute.jobs, on_gpu=True)
    with pool, progress.meter("separator", epochs, "epochs") as update:
        future = pool.submit(f"{TRAINER}:train", **job, seed=config.train.seed, folder=str(work / "0"))
        (scores,) = gather([future], lambda: update(sum(len(trial.history) for trial in trials_in(work))))
    record.unlink(missing_ok=True)
    layout.SEPARATOR.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(work / "0" / NETWORK, layout.SEPARATOR / NETWORK)
    write_document(record, {"key": key, "corpus": stems.name, "epochs": epochs, **scores})
    shutil.rmtree(work)
    if scores["tracks"]:
        gain_db = scores["sdr_db"] - scores["mixture_sdr_db"]
        print(f"separator: SDR gain of {gain_db:.1f} dB on {stems.name}'s test split", file=sys.stderr)

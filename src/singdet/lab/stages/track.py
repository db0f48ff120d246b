"""Fill MLflow in from the files: runs that it lacks, their scores in results.csv, and registered bundles.

Its output is a stamp that neither git nor DVC carries, so it runs for whoever pulls the project, and after a
checkout of other results.
"""

import shutil

from singdet.detection.bundle import MANIFEST, identity_of
from singdet.files import write_text
from singdet.fingerprints import digest, file_digest
from singdet.lab import layout, tracking
from singdet.lab.evaluation import results
from singdet.lab.project.config import Config
from singdet.lab.tracking import registry
from singdet.lab.training.records import Run


def main(config: Config) -> None:
    folders, table = [run.folder for run in config.runs.values()], results.read()
    folders += [layout.SEARCHES / name for name in config.tune.models if config.tune.trials]
    bundles = [layout.BUNDLES / n for n in config.export.models if (layout.BUNDLES / n / MANIFEST).exists()]
    with tracking.explained():
        tracker = tracking.Tracker(config)
        for folder in folders:
            tracker.publish(folder, table)
        tracker.arrange([] if layout.in_experiment() else folders)
        for bundle in bundles:
            registry.register(tracker, bundle, table)
    for folder in folders:  # DVC holds these runs now, so their working copies can go
        shutil.rmtree(Run.load(folder).work_folder, ignore_errors=True)
    # An experiment in a copy can share runs with the workspace, whose scores must then be logged again.
    (layout.home() / layout.TRACKED).unlink(missing_ok=True)
    shown = digest(
        file_digest(results.TABLE), [identity_of(bundle) for bundle in bundles], layout.in_experiment()
    )
    write_text(layout.TRACKED, shown + "\n")

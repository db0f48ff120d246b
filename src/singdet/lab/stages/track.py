"""Fill MLflow in from the files: runs that it lacks, frame scores, and registered bundles.

Its output is a stamp that neither git nor DVC carries, so it runs for whoever pulls the project.
"""

import shutil

from singdet.detection.bundle import MANIFEST, Bundle
from singdet.files import write_text
from singdet.lab import layout, results, tracking
from singdet.lab.config import Config
from singdet.lab.records import Run

FRAME_SCORES = ("accuracy", "precision", "recall", "f1", "vocal_missed", "false_vocal", "auc")


def main(config: Config) -> None:
    folders = [layout.MODELS / name for name in config.run_names()]
    folders += [layout.STUDENTS / name for name in config.students]
    folders += [layout.ENSEMBLES / name for name in config.ensembles]
    folders += [layout.SEARCHES / name for name in config.tune.models if config.tune.trials]
    table = results.read().query("status == 'ok' and task == 'frame'")
    with tracking.explained():
        tracker = tracking.Tracker()
        for folder in folders:
            run = Run.load(folder)
            own = table[(table["run"] == run.name) & (table["test_data"] == run.train_data.partition("+")[0])]
            frames = own.set_index("trial")[list(FRAME_SCORES)].add_prefix("frame_").astype(float)
            more = {int(trial): scores.dropna().to_dict() for trial, scores in frames.iterrows()}
            tracker.publish(folder, more=None if run.kind == "search" else more)
        for name in config.export.models:
            bundle, folder = layout.BUNDLES / name, config.result_folders()[name]
            # Otherwise its export stage has yet to run, and will register it.
            if (bundle / MANIFEST).exists() and Bundle.load(bundle).provenance["key"] == Run.load(folder).key:
                tracker.register(bundle, folder)
    for folder in folders:  # DVC holds these runs now, so their working copies can go
        shutil.rmtree(Run.load(folder).work_folder, ignore_errors=True)
    write_text(layout.TRACKED, "MLflow holds every run of this pipeline.\n")

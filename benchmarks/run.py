"""The benchmarks: `make benchmark SONGS=FOLDER JAMENDO=ROOT [ONLY="songs clips"]`.

Those of the detector need SONGS and ffmpeg, and those of the lab need JAMENDO. All need an idle machine.
"""

import argparse
import os
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import detect
import scaling
import training

ON_SONGS = [detect.songs, detect.clips, detect.accurate, detect.interfaces, detect.features]
ON_JAMENDO = [training.clip_features, training.networks, training.time_to_accuracy, training.tracking]
ON_JAMENDO += [scaling.prepare, scaling.workers, scaling.bookkeeping, scaling.demo]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs")
    parser.add_argument("--jamendo")
    parser.add_argument("only", nargs="*", choices=[[], *(b.__name__ for b in ON_SONGS + ON_JAMENDO)])
    arguments = parser.parse_args()
    if not (arguments.songs or arguments.jamendo):
        parser.error("name SONGS, JAMENDO or both")
    os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "DVC_NO_ANALYTICS": "1"}
    for name in ("MLFLOW_TRACKING_URI", "OPTUNA_STORAGE", "DASK_SCHEDULER_ADDRESS"):
        os.environ.pop(name, None)  # nothing is written to a shared server
    for folder, benchmarks in ((arguments.songs, ON_SONGS), (arguments.jamendo, ON_JAMENDO)):
        for benchmark in benchmarks if folder else []:
            if not arguments.only or benchmark.__name__ in arguments.only:
                source = Path(folder).resolve()
                with TemporaryDirectory() as work, chdir(work):
                    benchmark(source)

"""How the lab scales, on Jamendo: `python benchmarks/scaling.py prepare|workers JAMENDO_ROOT`.

`prepare` times the corpus and ten times the corpus; `workers` times two trials on one Dask worker and on two.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster
from measure import seconds, seconds_and_megabytes

from singdet.lab import presets, project

STAGE = [sys.executable, "src/singdet/lab/stages"]


def repeated(root: Path, times: int) -> str:
    folder = Path(f"data/jamendo{times}")
    for part in ("audio", "labels", "filelists"):
        (folder / part).mkdir(parents=True)
        for path in (root / part).iterdir():
            if part == "filelists":
                names = path.read_text(encoding="utf-8").splitlines()
                (folder / part / path.name).write_text(
                    "".join(f"{n} {name}\n" for name in names for n in range(times))
                )
            else:
                for n in range(times):
                    (folder / part / f"{n} {path.name}").symlink_to(path)
    return str(folder)


def prepare(root: Path) -> None:
    for times in (10, 1):
        presets.set_values({"data.name": "jamendo", "data.root": repeated(root, times)})
        taken_s, megabytes = seconds_and_megabytes(*STAGE, "preprocess")
        print(f"preparing {times} x the corpus: {taken_s:.0f} s, {megabytes:.0f} MB", flush=True)


def workers(root: Path) -> None:
    presets.set_values({"data.name": "jamendo", "data.root": str(root)})
    seconds(*STAGE, "preprocess")
    seconds(*STAGE, "features", "mfcc")
    subprocess.run([sys.executable, "-c", "from singdet.lab import tracking; tracking.Tracker()"], check=True)
    for count in (1, 2):
        presets.set_values(
            {"train.trials": 2, "train.epochs": 2, "train.batch_size": 64, "train.seed": count}
        )
        with LocalCluster(
            n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            os.environ["DASK_SCHEDULER_ADDRESS"] = cluster.scheduler_address
            print(
                f"two trials of mcnn on {count} worker(s): {seconds(*STAGE, 'train', 'mcnn'):.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    corpus = Path(sys.argv[2]).resolve()
    with TemporaryDirectory() as work:
        os.chdir(work)
        project.create(Path())
        {"prepare": prepare, "workers": workers}[sys.argv[1]](corpus)

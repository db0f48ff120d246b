"""How the lab grows with its songs, workers, trials and MLflow runs, and how long its demo takes."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from distributed import LocalCluster
from measure import STAGE, seconds, seconds_and_megabytes, start_project, timed

from singdet.lab import layout
from singdet.lab.project import creation, edits
from singdet.lab.training.records import Run, Trial

ARITHMETIC = "import numpy as np; a = np.ones((512, 512), 'f'); [(a @ a).sum() for _ in range(1500)]"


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
    start_project(root, prepared=False)
    for times in (10, 1):
        edits.set_values({"data.root": repeated(root, times)})
        taken_s, megabytes = seconds_and_megabytes(*STAGE, "preprocess")
        print(f"preparing {times} x the corpus: {taken_s:.0f} s, {megabytes:.0f} MB", flush=True)


def workers(root: Path) -> None:
    start_project(root, "mfcc")
    for count in (1, 2):
        edits.set_values({"train.trials": 2, "train.epochs": 8, "train.seed": count})
        addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            LocalCluster(n_workers=count, threads_per_worker=1, **addresses) as cluster,
            mock.patch.dict(
                os.environ, DASK_SCHEDULER_ADDRESS=cluster.scheduler_address, OMP_NUM_THREADS="1"
            ),
            ThreadPoolExecutor(count) as pool,
        ):
            taken_s = seconds(*STAGE, "train", "mcnn")
            bare_s = timed(list, pool.map(lambda _: seconds(sys.executable, "-c", ARITHMETIC), range(2)))
        print(
            f"{count} worker(s): two trials of mcnn {taken_s:.0f} s, two bare NumPy loops {bare_s:.1f} s",
            flush=True,
        )


def bookkeeping(_: Path) -> None:
    """The stages after training, for copies of one trial. Each is a run in MLflow."""
    creation.create(Path())
    nothing = {"fusion": {}, "ensembles": {}, "holdout.models": [], "tune.models": {}, "stress.models": []}
    one = {"models": {"mcnn": {"method": "mcnn", "features": "mfcc"}}, "train.trials": 1, "export.models": []}
    edits.set_values(nothing | one)
    for stage in (["preprocess"], ["features", "mfcc"], ["train", "mcnn"], ["ensembles"]):
        seconds(*STAGE, *stage)
    folder = layout.MODELS / "mcnn"
    for count in (20, 200):
        Run.load(folder).model_copy(update={"trials": count, "key": f"copies{count}"}).save(folder)
        for number in range(1, count):
            shutil.copytree(folder / "0", folder / str(number), dirs_exist_ok=True)
            Trial.load(folder / "0").model_copy(update={"number": number}).save(folder / str(number))
        found = {
            name: seconds_and_megabytes(*STAGE, name) for name in ("evaluate", "stress", "report", "track")
        }
        print(
            f"{count} trials:",
            ", ".join(f"{n} {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in found.items()),
            flush=True,
        )


def demo(_: Path) -> None:
    creation.create(Path())
    print(f"dvc repro on the demo: {seconds(sys.executable, '-m', 'dvc', 'repro'):.0f} s", flush=True)

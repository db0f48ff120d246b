"""How the lab grows with its songs, workers, trials and MLflow runs, and how long its demo takes."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from unittest import mock

import requests
from distributed import LocalCluster
from measure import STAGE, seconds, seconds_and_megabytes, start_project, timed

from singdet.fingerprints import digest
from singdet.lab import layout, tracking
from singdet.lab.project import creation, edits, reading
from singdet.lab.training.records import Run, Trial, trials_in

ARITHMETIC = "import numpy as np; a = np.ones((512, 512), 'f'); [(a @ a).sum() for _ in range(1500)]"
TRAINED, PREDICTED = layout.MODELS / "mcnn", layout.PREDICTIONS / "models/mcnn"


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
    """The stages after training, for copies of one trial. Then MLflow, with 1,500 runs."""
    creation.create(Path(), ["mcnn"])
    nothing = {"holdout.models": [], "tune.models": {}, "stress.models": [], "export.models": []}
    edits.set_values(nothing | {"train.trials": 1})
    for stage in ("preprocess", "features mfcc", "separator", "train mcnn", "predict mcnn", "ensembles"):
        seconds(*STAGE, *stage.split())
    for count in (20, 200):
        copy_trials("mcnn", count)
        found = {
            name: seconds_and_megabytes(*STAGE, name) for name in ("evaluate", "stress", "report", "track")
        }
        print(
            f"{count} trials:",
            ", ".join(f"{n} {s:.1f} s, {mb:.0f} MB" for n, (s, mb) in found.items()),
            flush=True,
        )
    many_runs()


def many_runs() -> None:
    """As from the `paper` preset: 26 methods of 10 trials of 200 epochs, and 12 searches of 100 trials."""
    names = [f"net{number}" for number in range(14)]
    entry, searches = {"method": "mcnn", "features": "mfcc"}, {name: {} for name in names[:12]}
    edits.set_values({"models": dict.fromkeys(names, entry), "tune.models": searches, "train.trials": 10})
    config = reading.load()
    for run in (run for run in config.runs.values() if run.is_trained):
        copy_trials(run.name, 10, run.folder, run.predictions, epochs=200)
    for name in searches:
        copy_search(name, 100)
    seconds(*STAGE, "evaluate")
    folders = [*(run.folder for run in config.runs.values()), *(layout.SEARCHES / name for name in searches)]
    count = sum(1 + len(trials_in(folder)) for folder in folders)
    Path("mlflow.db").unlink()
    for folder in folders:  # what training would have logged
        tracking.Tracker(config).follow(folder, "FINISHED")
    for case in ("after training", "with nothing new", "into an empty database"):
        if "empty" in case:
            print(f"{count} runs: `singdet ui` serves the methods after {seconds_to_view():.1f} s")
            Path("mlflow.db").unlink()
        taken_s, megabytes = seconds_and_megabytes(*STAGE, "track")
        print(f"{count} runs: track {case} {taken_s:.1f} s, {megabytes:.0f} MB", flush=True)


def copy_trials(
    name: str, count: int, folder: Path = TRAINED, predictions: Path = PREDICTED, *, epochs: int = 0
) -> None:
    run, trial = Run.load(TRAINED), Trial.load(TRAINED / "0")
    history = (trial.history * epochs)[:epochs] or trial.history
    for number in range(count):
        for source, target in ((TRAINED, folder), (PREDICTED, predictions)):
            if (source, 0) != (target, number):
                shutil.copytree(source / "0", target / str(number), dirs_exist_ok=True)
        trial.model_copy(update={"number": number, "history": history}).save(folder / str(number))
    run.model_copy(update={"name": name, "trials": count, "key": digest(name, count, epochs)}).save(folder)


def copy_search(name: str, count: int) -> None:
    """Successive halving stops most trials after 1, 3 or 9 epochs."""
    run, trial, folder = Run.load(TRAINED), Trial.load(TRAINED / "0"), layout.SEARCHES / name
    run.model_copy(update={"name": name, "kind": "search", "key": digest(name), "epochs": 40}).save(folder)
    for number, epochs in zip(range(count), cycle([40, 9, 3, 3, 1, 1, 1, 1, 1]), strict=False):
        facts = {"role": "sampled", "settings": {"dropout": number / count / 2}, "recipe": run.settings}
        changes = {"number": number, "facts": facts, "history": (trial.history * epochs)[:epochs]}
        trial.model_copy(update=changes | {"status": "ok" if epochs == 40 else "pruned"}).save(
            folder / str(number)
        )


def seconds_to_view() -> float:
    """From the start of `singdet ui` until its server has answered the first view's query."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "singdet", "ui", "--no-browser", "--port", str(port)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout and server.stdout.readline()
            query = {
                "experiment_ids": ["1"],
                "filter": "tags.role = 'method' AND tags.standing = 'current'",
                "order_by": ["metrics.valid_accuracy_mean DESC"],
            }
            answer = requests.post(f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search", json=query)
            assert answer.json()["runs"]
            return time.perf_counter() - started
        finally:
            server.terminate()


def demo(_: Path) -> None:
    creation.create(Path())
    print(f"dvc repro on the demo: {seconds(sys.executable, '-m', 'dvc', 'repro'):.0f} s", flush=True)

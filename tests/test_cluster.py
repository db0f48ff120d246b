"""The shared set-up, on loopback: a Dask scheduler, two workers, an MLflow server and PostgreSQL."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import optuna
import psutil
import pytest

from helpers import (
    all_runs,
    copy_project,
    free_port,
    listens,
    run,
    stage,
    stage_command,
    start,
    trial_of,
    wait_for,
    write,
)
from singdet.lab.project import edits

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
PASSWORD = "s3cret-word"
pytestmark = pytest.mark.skipif(not POSTGRES, reason="PostgreSQL is not installed in /usr/lib/postgresql")


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def stop(process):
            with suppress(psutil.NoSuchProcess):
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.wait()

        def serve(*command, folder=None, env=None, **options):
            process = start(
                command, folder, env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
            )
            stack.callback(stop, process)
            return process

        yield serve


@pytest.fixture
def database(serve):
    user = {"user": "postgres"} if os.getuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "postgres")
        create = [
            POSTGRES / "initdb",
            "data",
            "--no-sync",
            "-U",
            "lab",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
        ]
        subprocess.run(create, cwd=folder, check=True, capture_output=True, **user)
        port = free_port()
        server = serve(
            POSTGRES / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            folder,
            folder=folder,
            **user,
        )
        wait_for(lambda: listens(port))
        yield f"postgresql+psycopg://lab:{PASSWORD}@127.0.0.1:{port}/postgres"
        server.send_signal(signal.SIGINT)
        server.wait()


def test_a_search_and_training_survive_the_loss_of_a_worker(prepared, tmp_path, serve, database):
    from mlflow import MlflowClient

    dask, mlflow = free_port(), free_port()
    values = {
        "train.trials": 2,
        "models.mcnn.method": "mine",
        "compute.jobs": None,
        "compute.optuna_storage": database,
        "tune.models.mcnn": {
            "space": {"augment": False, "optimizer": "adam", "dropout": 0, "learning_rate": [1, 2]}
        },
    }
    folder = copy_project(prepared, tmp_path / "project", values)
    write(
        folder / "plugins/methods/mine.py", "from singdet.lab.methods.mcnn import Mcnn\nclass Mine(Mcnn): ..."
    )
    light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    serve(
        "mlflow",
        "server",
        "--workers",
        "1",
        "--host",
        "127.0.0.1",
        "--port",
        mlflow,
        folder=tmp_path,
        env=light,
    )
    serve(
        "dask",
        "scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        dask,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    worker = [
        "dask",
        "worker",
        f"127.0.0.1:{dask}",
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    workers = [serve(*worker, folder=tmp_path) for _ in range(2)]
    wait_for(lambda: listens(mlflow) and listens(dask))
    env = {
        "DASK_SCHEDULER_ADDRESS": f"tcp://127.0.0.1:{dask}",
        "MLFLOW_TRACKING_URI": f"http://lab:{PASSWORD}@127.0.0.1:{mlflow}",
    }

    with (tmp_path / "log").open("w") as log:
        pipeline = start(["dvc", "repro", "train", "tune"], folder, env, stdout=log, stderr=log)
        wait_for(lambda: list(folder.glob(".singdet/work/*/*/checkpoint.npz")) or pipeline.poll() is not None)
        next(w for w in workers if psutil.Process(w.pid).children()).kill()
        status = pipeline.wait(300)
    output = (tmp_path / "log").read_text()
    assert status == 0 and "warning" not in output, output

    assert [len(trial_of(folder, number=n)["history"]) for n in (0, 1)] == [3, 3]
    (name,) = optuna.get_all_study_names(database)
    assert [t.state.is_finished() for t in optuna.load_study(study_name=name, storage=database).trials] == [
        True,
        True,
    ]
    runs = all_runs(MlflowClient(f"http://127.0.0.1:{mlflow}"))
    assert [r.info.status for r in runs] == ["FINISHED"] * 6
    assert not (folder / "optuna.db").exists() and not (folder / "mlflow.db").exists()

    refused = stage(
        folder, "tune", "mcnn", env={"OPTUNA_STORAGE": database.replace(PASSWORD, PASSWORD + "x")}, status=1
    ).stderr
    assert "password authentication failed" in refused
    written = [path.read_text() for path in (folder / "dvc.lock", *folder.glob("build/**/*.json"))]
    assert PASSWORD not in "".join([output, refused, repr(runs), *written])
    assert "up to date" in run(["dvc", "status", "tune@mcnn"], folder).stdout

    edits.set_values({"train.epochs": 10_000, "train.trials": 1}, folder / "params.yaml")
    (survivor,) = (psutil.Process(w.pid) for w in workers if w.poll() is None)
    stopped = start(stage_command("train", "mcnn"), folder, env, stderr=subprocess.DEVNULL)
    wait_for(lambda: list(folder.glob(".singdet/work/*/0/checkpoint.npz")))
    assert survivor.children()
    stopped.kill()
    stopped.wait()
    wait_for(lambda: not survivor.children(), 10)  # its job does not run on

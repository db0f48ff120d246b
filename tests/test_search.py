import json
import os
import shutil
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import Future
from contextlib import closing, nullcontext

import optuna
import pytest

from helpers import all_runs, copy_project, mlflow_client, singdet, stage, stage_command, start, wait_for
from singdet.errors import SingdetError
from singdet.lab import jobs, layout
from singdet.lab.project import edits, reading
from singdet.lab.project.space import Range
from singdet.lab.runs import search, study
from singdet.lab.training.records import Trial


def studies(folder):
    storage = f"sqlite:///{folder}/optuna.db"
    return [
        optuna.load_study(study_name=name, storage=storage) for name in optuna.get_all_study_names(storage)
    ]


def test_a_killed_search_loses_and_repeats_nothing_and_never_reads_test_songs(prepared, tmp_path):
    values = {"tune.trials": 3, "tune.models.mcnn": {"space": {"augment": False}}, "train.protocol": "paper"}
    folder = copy_project(prepared, tmp_path / "project", values)
    for number in (6, 7):  # the test songs
        (folder / f"build/corpora/main/audio/{number}.npy").unlink()
    process = start(stage_command("tune", "mcnn"), folder, start_new_session=True, stderr=subprocess.DEVNULL)
    wait_for(lambda: list(folder.glob(".singdet/work/*/2/trial.json")))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    before = studies(folder)[0].trials
    assert before[2].state.name == "RUNNING"

    stage(folder, "tune", "mcnn")
    (study,) = studies(folder)
    assert [t.params for t in study.trials] == [t.params for t in before]
    assert {t.state.name for t in study.trials} <= {"COMPLETE", "PRUNED"}
    assert all(old == new for old, new in zip(before, study.trials, strict=True) if old.state.is_finished())
    assert study.trials[0].params == {
        "dropout": 0.1,
        "weight_decay": 0,
        "augment": False,
        "optimizer": "adam",
        "learning_rate": 2,
    }
    assert sorted(r.info.status for r in all_runs(mlflow_client(folder))) == ["FINISHED"] * 4
    assert "test" not in "".join(path.read_text() for path in folder.glob("build/searches/mcnn/*/trial.json"))


def test_the_command_prepares_its_data_and_counts_the_studys_total(prepared, tmp_path):
    folder = copy_project(prepared, tmp_path / "project", {"train.epochs": 1})
    shutil.rmtree(folder / "build")
    for _ in range(2):
        assert (
            "best of 2 trials"
            in singdet("tune", "mcnn", "--trials", "2", "--jobs", "2", folder=folder).stderr
        )
    assert [len(study.trials) for study in studies(folder)] == [2]
    assert "not among models" in singdet("tune", "nothing", folder=folder, status=2).stderr


@pytest.fixture
def simulated(prepared, tmp_path, monkeypatch):
    """Trials that do not train: their accuracy peaks at a dropout of 0.1, and the fourth crashes."""
    monkeypatch.chdir(copy_project(prepared, tmp_path / "project", {"train.epochs": 9, "compute.jobs": 1}))
    monkeypatch.setattr(search.tracking, "following", lambda _: nullcontext(lambda: None))
    watch, futures = search.Search._watch, {}

    def submit(pool, recipe, number, folder):
        futures[number] = Future(), 1 - abs(recipe.network.dropout - 0.1)
        return futures[number][0]

    def one_more_epoch(self, trial):
        folder, (future, accuracy) = self.folder / str(trial.number), futures[trial.number]
        record = Trial.load(folder)
        if future.done():
            return False
        if trial.number == 3:
            future.set_exception(SingdetError("out of memory"))
        elif (folder / layout.STOP).exists() or len(record.history) == 9:
            record.status = "ok" if len(record.history) == 9 else "pruned"
            future.set_result(None)
        else:
            record.history.append({"valid_accuracy": accuracy, "seconds": 0})
            record.scores = {"valid_accuracy": accuracy}
        record.save(folder)
        return watch(self, trial)

    monkeypatch.setattr(search.launch, "submit", submit)
    monkeypatch.setattr(search.Search, "_watch", one_more_epoch)
    monkeypatch.setattr(search, "wait", lambda running, **_: ({f for f in running if f.done()}, None))
    return lambda trials, minutes=None: search.Search(reading.load(), "mcnn").finish(trials, minutes)


def test_pruning_failure_and_importance(simulated):
    simulated(8)
    trials, importance = simulated(20)
    assert [trial.number for trial in trials] == list(range(20))
    assert len({json.dumps(trial.facts["settings"]) for trial in trials}) == 20
    assert [(t.number, t.reason) for t in trials if t.status == "failed"] == [(3, "out of memory")]
    assert sum(len(trial.history) for trial in trials) < 0.6 * 20 * 9
    assert max(trial.scores["valid_accuracy"] for trial in trials if trial.status == "ok") > 0.97
    assert max(importance, key=importance.get) == "dropout"


def test_a_time_limit_and_a_new_study_for_a_new_space_or_new_data(simulated):
    assert len(simulated(20, minutes=1e-9)[0]) == 1
    edits.set_values({"tune.models.mcnn": {"space": {"dropout": {"low": 0.0, "high": 0.2}}}})
    trials, _ = simulated(3)
    assert all(trial.facts["settings"]["dropout"] <= 0.2 for trial in trials[1:])
    manifest = layout.CORPORA / "main/corpus.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"name": "other"}))
    simulated(2)
    assert sorted(len(study.trials) for study in studies(os.getcwd())) == [1, 2, 3]  # noqa: PTH109


def test_an_outage_costs_nothing_of_the_budget(simulated, monkeypatch):
    def unreachable(*_):
        future = Future()
        future.set_exception(jobs.Outage("a Dask worker cannot see the project"))
        return future

    with monkeypatch.context() as broken:
        broken.setattr(search.launch, "submit", unreachable)
        broken.setattr(search.Search, "_watch", lambda *_: False)
        for _ in range(4):
            with pytest.raises(jobs.Outage, match="run it again"):
                simulated(3)
    assert [(trial.number, trial.status != "failed") for trial in simulated(3)[0]] == [
        (n, True) for n in range(3)
    ]


def test_checkouts_that_share_a_study_keep_to_their_own_trials(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address, space = f"sqlite:///{tmp_path}/shared.db", {"dropout": Range(low=0.0, high=1.0)}
    mine, theirs = (study.Study(address, tmp_path / name / "mcnn-key", space) for name in ("mine", "theirs"))
    first, second = mine.ask(), theirs.ask()
    settings = mine.settings(first, 1)
    assert [[t.number for t in own.interrupted()] for own in (mine, theirs)] == [[0], [1]]
    theirs.keep_alive([second])
    assert theirs.count() == (0, 2)

    with closing(sqlite3.connect(tmp_path / "shared.db")) as database, database:  # my machine sleeps
        database.execute("UPDATE trial_heartbeats SET heartbeat = '2020-01-01 00:00:00.000000'")
    monkeypatch.setattr(study, "BEAT_S", 0)
    theirs.keep_alive([second])
    assert theirs.count() == (0, 1) and theirs.settings(theirs.ask(), 2) == settings
    assert mine.should_prune(first, 1, 0.9) and not mine.interrupted()
    mine.tell(first, Trial(number=0, seed=0, status="pruned"))
    assert mine.count() == (0, 2)


def test_a_job_that_is_killed_fails_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with jobs.Pool(2, limit=2) as pool:
        killed, fine = pool.submit(os.abort), pool.submit(json.loads, s="[1]")
        with pytest.raises(SingdetError, match="ended by signal"):
            killed.result()
        assert fine.result() == [1]


def test_each_trial_on_a_worker_claims_its_own_gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(jobs.tempfile, "gettempdir", lambda: tmp_path)
    claimed, both = [], threading.Barrier(2, timeout=20)

    def trial():
        with jobs.claim_gpu(jobs.visible_gpus()) as variables:
            claimed.append(variables["CUDA_VISIBLE_DEVICES"])
            both.wait()

    threads = [threading.Thread(target=trial) for _ in range(2)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(claimed) == ["3", "5"]
    assert jobs.Pool(10, on_gpu=True).slots == 1  # without Dask, one trial is mirrored over both

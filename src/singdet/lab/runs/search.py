"""Hyperparameter search, on validation accuracy alone.

The stage asks the study for settings, hands them to the ordinary trainer, watches each trial's curve and
prunes it. So a trial that was running when the search was killed carries on from its checkpoint under its own
number, and workers need no database.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import Any

import optuna
from filelock import FileLock

from singdet import progress
from singdet.errors import SingdetError
from singdet.files import write_document
from singdet.lab import layout, tracking
from singdet.lab.jobs import Outage, Pool
from singdet.lab.project.config import Config
from singdet.lab.runs import keys, launch
from singdet.lab.runs.study import Study
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Trial

POLL_S = 0.2


def storage_address(config: Config) -> str:
    return config.compute.optuna_storage or f"sqlite:///{(layout.home() / 'optuna.db').as_posix()}"


class Search:
    def __init__(self, config: Config, name: str) -> None:
        self._config, self._name = config, name
        self._space = config.space(name)
        self._known = config.tune.models[name].known if name in config.tune.models else {}
        self._reported: dict[int, int] = {}  # by trial, the epochs that the study knows of
        # The budget is left out of the key, so that raising it continues the same study.
        others = [keys.key(config, self._recipe(change), []) for change in config.feature_choices(name)]
        self.run = launch.describe(config, self._recipe({}), "search", repr(self._space), self._known, others)
        self.folder = launch.begin(self.run)

    def finish(self, trials: int, minutes: float | None) -> tuple[list[Trial], dict[str, float]]:
        """Run until the study has `trials` finished trials or has had `minutes`.

        Returns its trials, and each setting's importance.
        """
        with FileLock(layout.home() / f".singdet/{self.folder.name}.lock"):
            self._study = Study(storage_address(self._config), self.folder, self._space)
            self._study.explain(tracking.objective(self.run))
            self._enqueue("paper", {})
            if self._known:
                self._enqueue("known", self._known)
            launch.cache_features(self._config, self._recipe({}))
            with (
                launch.pool(self._config, trials, on_gpu=True) as pool,
                tracking.following(self.folder) as publish,
                progress.meter(f"tune {self._name}", trials, "trials") as update,
            ):
                for finished in self._steps(pool, trials, (minutes or math.inf) * 60):
                    publish()
                    update(finished)
                for trial in (found := self._study.finished()):  # some can be from other checkouts
                    trial.save(self.folder / str(trial.number))
                importance = self._study.importance()
                write_document(self.folder / layout.IMPORTANCE, {"importance": importance})  # for MLflow
        return found, importance

    def _enqueue(self, role: str, settings: dict[str, Any]) -> None:
        values = self._recipe(settings).network.model_dump(mode="json")
        nested = {name: own for name, own in values.items() if isinstance(own, dict)}
        values |= {f"{name}.{part}": value for name, own in nested.items() for part, value in own.items()}
        self._study.enqueue(role, settings, values | {"augment": bool(values["augment"])})

    def _steps(self, pool: Pool, budget: int, limit_s: float) -> Iterator[int]:
        """Keep the pool busy, yielding the number of finished trials whenever there is news."""
        study, running = self._study, dict[Future[None], optuna.Trial]()
        interrupted, unbooked_s, last = study.interrupted(), 0.0, time.monotonic()
        while True:
            study.keep_alive([*running.values(), *interrupted])
            while len(running) < pool.slots:
                count = sum(study.count())
                if not interrupted and (count >= budget or (count and study.seconds + unbooked_s > limit_s)):
                    break
                trial = interrupted.pop(0) if interrupted else study.ask()
                running[self._submit(pool, trial)] = trial
            if not running:
                if not study.count()[1]:
                    return
                time.sleep(POLL_S)  # for the trials of other checkouts, so that all get the same winner
                last = time.monotonic()
                continue
            over, _ = wait(running, timeout=POLL_S, return_when=FIRST_COMPLETED)
            now = time.monotonic()
            unbooked_s, last = unbooked_s + (now - last) * pool.has_workers(), now
            news = [self._watch(trial) for trial in running.values()]
            for future in over:
                self._tell(future, running.pop(future))
                study.spend(unbooked_s)
                unbooked_s = 0
            if over or any(news):
                yield study.count()[0]

    def _submit(self, pool: Pool, trial: optuna.Trial) -> Future[None]:
        seed, folder = self._recipe({}).seed(trial.number), self.folder / str(trial.number)
        settings = self._study.settings(trial, seed)
        if not (folder / Trial.file).exists():
            facts = {"settings": settings, "role": trial.user_attrs.get("role", "sampled")}
            with suppress(SingdetError):  # the trial fails for it below
                facts["recipe"] = self._recipe(settings).model_dump(mode="json")
            Trial(number=trial.number, seed=seed, facts=facts).save(folder)
        self._reported[trial.number] = self._study.reported_epochs(trial)
        try:
            return launch.submit(pool, self._recipe(settings), trial.number, self.folder)
        except SingdetError as error:  # settings that are each allowed, but not together
            refused: Future[None] = Future()
            refused.set_exception(error)
            return refused

    def _watch(self, trial: optuna.Trial) -> bool:
        """Report new epochs, and say whether there were any."""
        folder = self.folder / str(trial.number)
        curve = [epoch["valid_accuracy"] for epoch in Trial.load(folder).history]
        new = range(self._reported[trial.number] + 1, len(curve) + 1)
        for epoch in new:
            if self._study.should_prune(trial, epoch, max(curve[:epoch])) and epoch < self.run.epochs:
                (folder / layout.STOP).touch()
            self._reported[trial.number] = epoch
        return bool(new)

    def _tell(self, future: Future[None], trial: optuna.Trial) -> None:
        folder = self.folder / str(trial.number)
        record = Trial.load(folder)
        try:
            future.result()
        except Outage as error:  # the trial stays open, and so costs nothing of the budget
            raise Outage(f"{error}\nrun it again to carry on with the search") from None
        except SingdetError as error:
            record.status, record.reason = "failed", str(error).strip().splitlines()[-1]
            record.save(folder)
        self._study.tell(trial, record)

    def _recipe(self, settings: dict[str, Any]) -> Recipe:
        recipe = self._config.recipe(self._name, settings)
        epochs = math.ceil(recipe.train.epochs * self._config.tune.epoch_share)
        train = recipe.train.model_copy(update={"protocol": "valid", "trials": 1, "epochs": epochs})
        return recipe.model_copy(update={"train": train, "for_search": True})

"""Hyperparameter search with Optuna, on validation accuracy alone.

One process owns the study. It asks for settings, hands them to the ordinary trainer, watches each
trial's curve and prunes it. So a trial that was running when the search was killed carries on from
its checkpoint under its own number, and workers need no database.
"""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import TrialState

from singdet import progress
from singdet.errors import SingdetError, without_credentials
from singdet.lab import layout, runs, tracking
from singdet.lab.config import Config
from singdet.lab.jobs import Pool
from singdet.lab.recipe import Recipe
from singdet.lab.records import Trial
from singdet.lab.space import Range, extremes

STATES = {"ok": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def storage_address(config: Config) -> str:
    return config.compute.optuna_storage or f"sqlite:///{(layout.home() / 'optuna.db').as_posix()}"


class Search:
    def __init__(self, config: Config, name: str) -> None:
        self._config, self._name = config, name
        self._space = config.space(name)
        self._known = config.tune.models[name].known if name in config.tune.models else {}
        # The budget is left out of the key, so that raising it continues the same study.
        planes = [
            config.recipe(name, config.changed(name, {"features": f}))
            for f in extremes(self._space.get("features", []))
        ]
        keys = [runs.describe(config, self._blind(recipe), "search").key for recipe in planes]
        self.run = runs.describe(config, self._recipe({}), "search", repr(self._space), self._known, keys)
        self.folder = runs.begin(self.run)

    def finish(self, trials: int, minutes: float | None) -> tuple[list[Trial], dict[str, float]]:
        """Run until the study has `trials` finished trials or has had `minutes`.

        Returns its trials, and each setting's importance.
        """
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with FileLock(layout.home() / f".singdet/{self.folder.name}.lock"):
            self._open()
            runs.warm(self._config, self._recipe({}))
            compute = self._config.compute
            pool = Pool(trials, limit=compute.jobs, scheduler=compute.scheduler, on_gpu=True)
            with (
                pool,
                tracking.following(self.folder) as publish,
                progress.meter(f"tune {self._name}", trials, "trials") as update,
            ):
                for _ in self._steps(pool, trials, (minutes or math.inf) * 60):
                    publish()
                    update(len(self._finished()))
        return [Trial.model_validate(t.user_attrs["record"]) for t in self._finished()], self._importance()

    def _open(self) -> None:
        address = storage_address(self._config)
        try:
            with FileLock(layout.home() / ".singdet/optuna.lock"):
                self._storage = optuna.storages.RDBStorage(address, engine_kwargs={"pool_pre_ping": True})
            self._study = optuna.create_study(
                storage=self._storage,
                study_name=self.folder.name,
                direction="maximize",
                pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
                load_if_exists=True,
            )
        except Exception as error:  # each database driver has errors of its own
            raise SingdetError(
                without_credentials(f"Optuna cannot open {address}: {error.__cause__ or error}", address)
            ) from None
        given = {"paper": {}, "known": self._known} if self._known else {"paper": {}}
        for role, settings in list(given.items())[len(self._study.trials) :]:
            values = self._config.changed(self._name, settings).model_dump(mode="json")
            values |= {
                f"{k}.{part}": v
                for k, own in values.items()
                if isinstance(own, dict)
                for part, v in own.items()
            }
            values["augment"] = bool(values["augment"])
            inside = {n: values[n] for n, entry in self._space.items() if n in values and values[n] in entry}
            self._study.enqueue_trial(inside, {"role": role, "settings": settings, "inside": list(inside)})
        for frozen in self._finished():
            Trial.model_validate(frozen.user_attrs["record"]).save(self.folder / str(frozen.number))

    def _steps(self, pool: Pool, trials: int, limit_s: float) -> Iterator[None]:
        """Keep the pool busy, yielding whenever there is news."""
        study_id = self._storage.get_study_id_from_name(self._study.study_name)
        interrupted = [
            optuna.Trial(
                self._study, self._storage.get_trial_id_from_study_id_trial_number(study_id, frozen.number)
            )
            for frozen in self._study.get_trials(states=[TrialState.RUNNING])
        ]
        running: dict[Future[Any], optuna.Trial] = {}
        self._reported: dict[int, int] = {}
        done = len(self._finished())
        started = time.monotonic() - self._study.user_attrs.get("seconds", 0)
        while True:
            while len(running) < pool.slots:
                count = done + len(running)
                if not interrupted and (count >= trials or (count and time.monotonic() - started > limit_s)):
                    break
                # A fixed seed would propose the same settings again after every resume.
                self._study.sampler = optuna.samplers.TPESampler(
                    seed=self._recipe({}).seed(count),
                    n_startup_trials=8,
                    multivariate=True,
                    constant_liar=True,
                )
                trial = interrupted.pop(0) if interrupted else self._study.ask()
                running[self._submit(pool, trial)] = trial
            if not running:
                return
            finished, _ = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
            changed = [self._watch(trial) for trial in running.values()]
            for future in finished:
                self._tell(future, running.pop(future))
                self._study.set_user_attr("seconds", time.monotonic() - started)
                done += 1
            if finished or any(changed):
                yield

    def _settings(self, trial: optuna.Trial) -> dict[str, Any]:
        given = trial.user_attrs
        drawn = {name: _suggest(trial, name, self._space[name]) for name in given.get("inside", self._space)}
        return dict(given.get("settings", drawn))

    def _submit(self, pool: Pool, trial: optuna.Trial) -> Future[Any]:
        settings = self._settings(trial)
        folder = self.folder / str(trial.number)
        if not (folder / Trial.file).exists():
            facts = {"settings": settings, "role": trial.user_attrs.get("role", "sampled")}
            Trial(number=trial.number, seed=self._recipe({}).seed(trial.number), facts=facts).save(folder)
        try:
            return runs.submit(pool, self._config, self._recipe(settings), trial.number, self.folder)
        except SingdetError as error:  # settings that are each allowed, but not together
            refused: Future[Any] = Future()
            refused.set_exception(error)
            return refused

    def _watch(self, trial: optuna.Trial) -> bool:
        """Report new epochs, and say whether there were any. Given settings are never pruned."""
        folder = self.folder / str(trial.number)
        curve = [epoch["valid_accuracy"] for epoch in Trial.load(folder).history]
        if trial.number not in self._reported:
            self._reported[trial.number] = len(self._study.trials[trial.number].intermediate_values)
        new = range(self._reported[trial.number] + 1, len(curve) + 1)
        for epoch in new:
            trial.report(max(curve[:epoch]), epoch)
            if trial.should_prune() and "role" not in trial.user_attrs and epoch < self.run.epochs:
                (folder / layout.STOP).touch()
            self._reported[trial.number] = epoch
        return bool(new)

    def _tell(self, future: Future[Any], trial: optuna.Trial) -> None:
        folder = self.folder / str(trial.number)
        record = Trial.load(folder)
        try:
            future.result()
        except SingdetError as error:
            record.status, record.reason = "failed", str(error).strip().splitlines()[-1]
            record.save(folder)
        trial.set_user_attr("record", record.model_dump(mode="json"))
        value = record.scores["valid_accuracy"] if record.status == "ok" else None
        self._study.tell(trial, value, STATES.get(record.status, TrialState.FAIL))

    def _finished(self) -> list[optuna.trial.FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=[*STATES.values(), TrialState.FAIL])

    def _importance(self) -> dict[str, float]:
        """By fANOVA on the first epoch's accuracy, which pruned trials have too."""
        first_epochs = optuna.create_study(direction="maximize")
        for t in self._finished():
            if 1 in t.intermediate_values and set(t.params) == set(self._space):
                first_epochs.add_trial(
                    optuna.create_trial(
                        params=t.params, distributions=t.distributions, value=t.intermediate_values[1]
                    )
                )
        if len({t.value for t in first_epochs.trials}) < 2:
            return {}
        evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
        return {
            k: float(v)
            for k, v in optuna.importance.get_param_importances(first_epochs, evaluator=evaluator).items()
        }

    def _recipe(self, settings: dict[str, Any]) -> Recipe:
        return self._blind(self._config.recipe(self._name, self._config.changed(self._name, settings)))

    def _blind(self, recipe: Recipe) -> Recipe:
        epochs = math.ceil(recipe.train.epochs * self._config.tune.epoch_share)
        train = recipe.train.model_copy(update={"protocol": "valid", "trials": 1, "epochs": epochs})
        return recipe.model_copy(update={"name": self._name, "train": train, "blind": True})


def _suggest(trial: optuna.Trial, name: str, entry: list[Any] | Range) -> Any:
    if not isinstance(entry, Range):
        return trial.suggest_categorical(name, entry)
    if isinstance(entry.low, int) and isinstance(entry.high, int):
        return trial.suggest_int(name, entry.low, entry.high, log=entry.log)
    return trial.suggest_float(name, entry.low, entry.high, log=entry.log)

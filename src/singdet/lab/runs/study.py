"""An Optuna study that several checkouts can work on at once.

A running trial belongs to the checkout that started it, which alone has its checkpoint. That checkout keeps
the trial's heartbeat going. If the heartbeat stops for long, the trial is queued again for anyone.
"""

import socket
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import FrozenTrial, TrialState

from singdet.errors import SingdetError, without_credentials
from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.project.space import Range, Space
from singdet.lab.training.records import Trial

STATES = {"ok": TrialState.COMPLETE, "pruned": TrialState.PRUNED}
BEAT_S, GRACE_S = 5, 120
ABOUT_IMPORTANCE = (
    "This dashboard's importance is PED-ANOVA on the objective of the trials that ran to the end. That in "
    "singdet's report and in MLflow is fANOVA on the first epoch's accuracy, pruned trials included. The two "
    "can rank the settings differently."
)


class Study:
    def __init__(self, address: str, folder: Path, space: Space) -> None:
        """`folder` is where this checkout trains the study's trials, and gives the study its name."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        warnings.filterwarnings("ignore", "Heartbeat of storage")  # `keep_alive` does what `optimize` would
        self._space, self._owner = space, digest(socket.gethostname(), str(folder.resolve()))
        self._beaten = -float("inf")
        try:
            with FileLock(layout.home() / ".singdet/optuna.lock"):
                self._storage = optuna.storages.RDBStorage(
                    address,
                    engine_kwargs={"pool_pre_ping": True},
                    heartbeat_interval=BEAT_S,
                    grace_period=GRACE_S,
                    heartbeat_stale_trial_callback=optuna.storages.RetryHeartbeatStaleTrialCallback(),
                )
            self._study = optuna.create_study(
                storage=self._storage,
                study_name=folder.name,
                direction="maximize",
                pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
                load_if_exists=True,
            )
        except Exception as error:  # each database driver has errors of its own
            raise SingdetError(
                without_credentials(f"Optuna cannot open {address}: {error.__cause__ or error}", address)
            ) from None
        self._study_id = self._storage.get_study_id_from_name(folder.name)

    def explain(self, objective: str) -> None:
        """For those who open the study in optuna-dashboard."""
        self._study.set_metric_names([objective])
        self._study.set_user_attr("importance", ABOUT_IMPORTANCE)

    def enqueue(self, role: str, settings: dict[str, Any], values: dict[str, Any]) -> None:
        """Try these `settings` first, once. `values` are all the method's settings, with dotted names."""
        if not any(trial.user_attrs.get("role") == role for trial in self._trials()):
            inside = {n: values[n] for n, entry in self._space.items() if n in values and values[n] in entry}
            self._study.enqueue_trial(inside, {"role": role, "settings": settings, "inside": list(inside)})

    def finished(self) -> list[Trial]:
        """Those that count against the budget; an abandoned trial has no record, and does not."""
        over = self._trials(*STATES.values(), TrialState.FAIL)
        return [Trial.model_validate(t.user_attrs["record"]) for t in over if "record" in t.user_attrs]

    def count(self) -> tuple[int, int]:
        """How many trials are finished, and how many are running in any checkout."""
        trials = self._trials()
        finished = sum(trial.state.is_finished() and "record" in trial.user_attrs for trial in trials)
        return finished, sum(trial.state == TrialState.RUNNING for trial in trials)

    def interrupted(self) -> list[optuna.Trial]:
        """This checkout's trials that were running when it was stopped."""
        own = [t for t in self._trials(TrialState.RUNNING) if t.user_attrs.get("owner") == self._owner]
        return [optuna.Trial(self._study, self._identifier(frozen.number)) for frozen in own]

    def ask(self) -> optuna.Trial:
        trial = self._study.ask()
        self._storage.record_heartbeat(self._identifier(trial.number))
        trial.set_user_attr("owner", self._owner)
        return trial

    def settings(self, trial: optuna.Trial, seed: int) -> dict[str, Any]:
        """Each trial needs its own `seed`; a fixed one would propose the same again after every resume."""
        self._study.sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=8, multivariate=True, constant_liar=True
        )
        given = trial.user_attrs
        drawn = {name: _suggest(trial, name, self._space[name]) for name in given.get("inside", self._space)}
        return dict(given.get("settings", drawn))

    def keep_alive(self, trials: list[optuna.Trial]) -> None:
        """Beat for these trials, and queue again those that another checkout has abandoned."""
        if time.monotonic() - self._beaten >= BEAT_S:
            self._beaten = time.monotonic()
            for trial in trials:
                self._storage.record_heartbeat(self._identifier(trial.number))
            optuna.storages.fail_stale_trials(self._study)

    def reported_epochs(self, trial: optuna.Trial) -> int:
        return len(self._storage.get_trial(self._identifier(trial.number)).intermediate_values)

    def should_prune(self, trial: optuna.Trial, epoch: int, accuracy: float) -> bool:
        """Given settings are never pruned."""
        try:
            trial.report(accuracy, epoch)
            return trial.should_prune() and "role" not in trial.user_attrs
        except optuna.exceptions.UpdateFinishedTrialError:  # this machine slept, and the trial was handed on
            return True

    def tell(self, trial: optuna.Trial, record: Trial) -> None:
        value = record.scores["valid_accuracy"] if record.status == "ok" else None
        with suppress(optuna.exceptions.UpdateFinishedTrialError):
            trial.set_user_attr("record", record.model_dump(mode="json"))
            self._study.tell(trial, value, STATES.get(record.status, TrialState.FAIL), skip_if_finished=True)

    @property
    def seconds(self) -> float:
        """The time that has been spent on it."""
        return float(self._study.user_attrs.get("seconds", 0))

    def spend(self, seconds: float) -> None:
        self._study.set_user_attr("seconds", self.seconds + seconds)

    def importance(self) -> dict[str, float]:
        """By fANOVA on the first epoch's accuracy, which pruned trials have too."""
        first_epochs = optuna.create_study(direction="maximize")
        for t in self._trials(*STATES.values(), TrialState.FAIL):
            if "record" in t.user_attrs and 1 in t.intermediate_values and set(t.params) == set(self._space):
                value = t.intermediate_values[1]
                first_epochs.add_trial(
                    optuna.create_trial(params=t.params, distributions=t.distributions, value=value)
                )
        if len({t.value for t in first_epochs.trials}) < 2:
            return {}
        evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
        found = optuna.importance.get_param_importances(first_epochs, evaluator=evaluator)
        return {name: float(value) for name, value in found.items()}

    def _trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=states or None)

    def _identifier(self, number: int) -> int:
        return self._storage.get_trial_id_from_study_id_trial_number(self._study_id, number)


def _suggest(trial: optuna.Trial, name: str, entry: list[Any] | Range) -> Any:
    if not isinstance(entry, Range):
        return trial.suggest_categorical(name, entry)
    if isinstance(entry.low, int) and isinstance(entry.high, int):
        return trial.suggest_int(name, entry.low, entry.high, log=entry.log)
    return trial.suggest_float(name, entry.low, entry.high, log=entry.log)

"""Showing a run in MLflow while it trains. Only the stage does this, so workers need not reach MLflow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from singdet.errors import SingdetError, without_credentials
from singdet.lab.project import reading
from singdet.lab.tracking.connection import optional
from singdet.lab.tracking.tracker import Tracker


@contextmanager
def following(folder: Path) -> Iterator[Callable[[], None]]:
    """Yield a function that publishes what is new in a running run's folder."""
    tracker: Tracker | None = None
    works, config = True, None
    with suppress(SingdetError):  # params.yaml can be in the middle of an edit
        config = reading.load()

    def publish(status: str = "RUNNING", reason: str = "") -> None:
        nonlocal tracker, works
        if works:
            works = False
            with optional():
                tracker = tracker or Tracker(config)
                tracker.follow(folder, status, reason)
                works = True

    try:
        yield publish
    except Exception as error:
        lines = str(error).strip().splitlines()  # a job's traceback ends with its cause
        cause = lines[-1] if lines else type(error).__name__
        for address in (config.compute.scheduler, config.compute.optuna_storage) if config else ():
            cause = without_credentials(cause, address or "")
        publish("FAILED", f"training stopped: {cause}")
        raise
    except BaseException:
        publish("KILLED")
        raise
    publish("FINISHED")

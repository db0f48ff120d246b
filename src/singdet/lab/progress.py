"""Progress and time left, on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LOG_EVERY_S = 30


@contextmanager
def meter(label: str, total: float, unit: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn(label, markup=False), BarColumn(), TextColumn("{task.description}")
    start: list[float] = []  # the time and amount at the first call, which is not 0 on a resume
    logged = time.monotonic()
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def update(done: float) -> None:
            nonlocal logged
            now = time.monotonic()
            start[:] = start or (now, done)
            text = f"{done:.0f}/{total:.0f} {unit}"
            if start[1] < done < total:
                text += f", {timedelta(seconds=round((total - done) * (now - start[0]) / (done - start[1])))} left"
            bar.update(task, completed=done, description=text)
            if not console.is_terminal and now - logged > LOG_EVERY_S:
                console.print(f"{label}: {text}")
                logged = now

        yield update


def gather(futures: Sequence[Future[Any]], tick: Callable[[], None]) -> list[Any]:
    """The jobs' results, calling `tick` every second meanwhile. The first failure is raised at once."""
    while True:
        tick()
        done, waiting = wait(futures, timeout=1, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not waiting:
            tick()
            return [future.result() for future in futures]

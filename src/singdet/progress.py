"""Progress and time left, on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

DRAW_EVERY_S, LOG_EVERY_S = 0.1, 30


@contextmanager
def meter(label: str, total: float, unit: str, *, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far."""
    start: list[float] = []  # the time and amount at the first call, which is not 0 on a resume
    told, bar = time.monotonic(), None
    with ExitStack() as stack:
        if shown and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = TextColumn(label, markup=False), BarColumn(), TextColumn("{task.description}")
            bar = stack.enter_context(
                Progress(*columns, console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)
            )
            task = bar.add_task("", total=total)

        def update(done: float) -> None:
            nonlocal told
            now = time.monotonic()
            start[:] = start or (now, done)
            text = f"{done:.0f}/{total:.0f} {unit}"
            if start[1] < done < total:
                left_s = (total - done) * (now - start[0]) / (done - start[1])
                text += f", {timedelta(seconds=round(left_s))} left"
            due = shown and now - told > (DRAW_EVERY_S if bar else LOG_EVERY_S)
            if bar:
                bar.update(task, completed=done, description=text, refresh=due)
            elif due:
                print(f"{label}: {text}", file=sys.stderr)
            told = now if due else told

        yield update

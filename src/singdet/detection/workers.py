"""Worker processes for decoders that may crash or hang. Either loses only the file at hand."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from time import monotonic
from typing import Any, TypeVar

from singdet.errors import SingdetError

Item = TypeVar("Item")
Result = TypeVar("Result")
Beat = Callable[[], None]
PATIENCE_S = 30


def run(
    work: Callable[[Item, Beat], Result], items: Iterable[Item], *, jobs: int, patience_s: int = PATIENCE_S
) -> Iterator[tuple[Item, Result | SingdetError]]:
    """Yield each item with its result or its failure, as they finish.

    `work` must call its second argument whenever it advances; after `patience_s` without, it is killed.
    """
    waiting = list(items)[::-1]
    busy: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                busy.append(_Worker(work).give(waiting.pop()))
            ready = wait([worker.pipe for worker in busy], timeout=1)
            for worker in list(busy):
                item, result = worker.item, worker.collect(worker.pipe in ready, patience_s)
                if result is None:
                    continue
                if waiting and worker.process.is_alive():
                    worker.give(waiting.pop())
                else:
                    busy.remove(worker)
                    worker.stop()
                yield item, result
    finally:
        for worker in busy:
            worker.stop()


class _Worker:
    def __init__(self, work: Callable[..., Any]) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self._beats = multiprocessing.RawValue("Q", 0)
        self.process = multiprocessing.Process(target=_serve, args=(work, theirs, self._beats), daemon=True)
        self.process.start()
        theirs.close()

    def give(self, item: Any) -> "_Worker":
        self.item, self._seen, self._idle_s, self._looked = item, -1, 0.0, monotonic()
        with suppress(OSError):  # it has died, which `collect` will find
            self.pipe.send(item)
        return self

    def collect(self, ready: bool, patience_s: int) -> Any:
        """The result, a `SingdetError`, or None while there is hope."""
        if ready:
            try:
                return self.pipe.recv()
            except (EOFError, OSError):
                self.stop()
                return SingdetError(f"{self.item}: the decoder crashed (exit status {self.process.exitcode})")
        now = monotonic()
        # Time during which this process was suspended too, as by Ctrl-Z, does not count.
        self._idle_s = self._idle_s + min(now - self._looked, 2) if self._beats.value == self._seen else 0
        self._seen, self._looked = self._beats.value, now
        if self._idle_s < patience_s:
            return None
        self.stop()
        return SingdetError(f"{self.item}: the decoder made no progress for {patience_s} s")

    def stop(self) -> None:
        self.process.kill()
        self.process.join(5)
        self.pipe.close()


def _serve(work: Callable[..., Any], pipe: Any, beats: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    parent = multiprocessing.parent_process()
    assert parent

    def beat() -> None:
        beats.value += 1

    while pipe in wait([pipe, parent.sentinel]):
        item = pipe.recv()
        try:
            result = work(item, beat)
        except SingdetError as error:
            result = error
        except Exception as error:  # whatever one file provokes, the batch goes on
            result = SingdetError(f"{item}: {type(error).__name__}: {error}")
        pipe.send(result)

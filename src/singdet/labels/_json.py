"""Reading JSON label files, with errors that say where."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from singdet.labels._rows import RowError


@contextmanager
def expecting(what: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise RowError(f"line {error.lineno}", f"is not JSON ({error.msg}); mend it there") from None
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError, OverflowError):
        raise RowError("", f"should hold {what}") from None

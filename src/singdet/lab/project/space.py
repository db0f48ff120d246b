"""Search spaces: for each setting a list of choices, or a range `{low, high, log}`."""

from typing import Any, Self

from pydantic import ValidationError, model_validator

from singdet.errors import SettingsError
from singdet.lab.settings import Settings


class Range(Settings):
    """Of whole numbers if both ends are whole."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError
        return self

    def __contains__(self, value: Any) -> bool:
        return bool(self.low <= value <= self.high)


Space = dict[str, list[Any] | Range]


def parse(entries: dict[str, Any], where: str) -> Space:
    """A lone value fixes its setting."""
    space: Space = {}
    for name, entry in entries.items():
        if isinstance(entry, dict):
            try:
                space[name] = Range.model_validate(entry)
            except ValidationError:
                raise SettingsError(
                    f"{where}.{name}: a range has low, a high that is no lower, and optionally log"
                ) from None
            continue
        space[name] = choices = entry if isinstance(entry, list) else [entry]
        if not choices or any(isinstance(choice, list | dict) for choice in choices):
            raise SettingsError(f"{where}.{name}: choices are one or more numbers, words or booleans")
    return space


def extremes(entry: list[Any] | Range) -> list[Any]:
    return [entry.low, entry.high] if isinstance(entry, Range) else entry

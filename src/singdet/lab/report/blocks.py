"""What the page is made of. Each table and chart is also written to files, under its name."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

Spec = dict[str, Any]  # of Vega-Lite


@dataclass(frozen=True)
class Drawing:
    """Panels in a grid. Widths are in pixels; the page fits them to its own, and the files use `width`."""

    panels: list[Spec]
    width: int = 300  # of a panel's plot; a row has as many as fit
    gutter: int = 60  # beside each plot, for its axis
    least_width: int = 120  # on a narrower screen the drawing scrolls
    methods: tuple[str, ...] = ()  # that a reader can choose from, to highlight one
    separate_colours: bool = False  # each panel has its own legend


@dataclass(frozen=True)
class Block:
    name: str
    title: str
    note: str = ""
    table: pd.DataFrame | None = None  # of text and `Cell`s
    drawing: Drawing | None = None
    synthetic: bool = False
    choose: str = ""  # a column, of whose values the page shows one at a time
    shown: pd.DataFrame | None = None  # the part of a long table that is on the page
    describes_methods: bool = False

    @property
    def stem(self) -> str:
        return f"{self.name}{'-synthetic' * self.synthetic}"


@dataclass(frozen=True)
class Section:
    name: str
    label: str  # in the page's menu
    title: str
    note: str = ""
    blocks: list[Block] = field(default_factory=list)

"""`singdet score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(exists=True, file_okay=False)]


def score(
    reference_dir: Folder,
    estimate_dir: Folder,
    songs: Annotated[bool, Option("--songs", help="Also give each song's scores.")] = False,
) -> None:
    """Score any tool's label files against references, pooled over 10 ms frames."""
    from singdet.metrics import Counts
    from singdet.scoring import score_folders

    counts = score_folders(reference_dir, estimate_dir)

    def rounded(found: Counts) -> dict[str, float]:
        return {name: round(value, 4) for name, value in found.scores().items()}

    each = {"songs": {name: rounded(found) for name, found in counts.items()}} if songs else {}
    print(json.dumps({"files": len(counts), **rounded(sum(counts.values(), Counts())), **each}, indent=1))

"""The files that let a trial stand alone in MLflow."""

import json
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from PIL import Image, ImageDraw, ImageFont
from ruamel.yaml import YAML

from singdet.lab.corpora.corpus import Corpus
from singdet.lab.datasets import SPLITS
from singdet.lab.evaluation import clips
from singdet.metrics import Counts

PARAMS, MISTAKES, CONFUSION, SONGS = "params.yaml", "mistakes.json", "confusion.png", "splits.json"
LABELS = {MISTAKES: "misclassified clips", CONFUSION: "confusion matrix", PARAMS: PARAMS}
# The UI shows a JSON file as a table only if this tag lists it.
TABLE_TAG = {"mlflow.loggedArtifacts": json.dumps([{"path": MISTAKES, "type": "table"}])}
CELL, LEFT, TOP = 150, 130, 80  # in pixels
CLASSES = ("vocal", "non-vocal")


def yaml(settings: dict[str, Any]) -> bytes:
    writer, stream = YAML(typ="safe"), StringIO()
    writer.default_flow_style = writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(json.loads(json.dumps(settings)), stream)
    return stream.getvalue().encode()


def songs(corpus: Corpus) -> bytes:
    names = {split: [song.name for song in corpus.songs_in(split)] for split in SPLITS}
    return json.dumps(names, indent=1, ensure_ascii=False).encode()


def mistakes(answers: pd.DataFrame) -> bytes:
    """In the form that `mlflow.log_table` writes. That call would append to an earlier table."""
    return str(
        clips.mistakes(answers, "test").to_json(orient="split", index=False, double_precision=6)
    ).encode()


def confusion(answers: pd.DataFrame, *, synthetic: bool) -> bytes:
    """Drawn with Pillow, because Matplotlib would take minutes for the trials of a large project."""
    tested = answers[answers["split"] == "test"]
    counts = Counts.of(tested["truth"].to_numpy(), tested["probability"].to_numpy() > 0.5)
    image = Image.new("L", (LEFT + 2 * CELL + 20, TOP + 2 * CELL + 20), 255)
    draw = ImageDraw.Draw(image)

    def write(x: float, y: float, words: str, shade: int = 0) -> None:
        draw.text((x, y), words, shade, _font(), anchor="mm", align="center")

    write(LEFT + CELL, 22, f"Test clips{' (synthetic data)' * synthetic}")
    for row, cells in enumerate(((counts.tp, counts.fn), (counts.fp, counts.tn))):
        write(LEFT / 2, TOP + (row + 0.5) * CELL, f"truly\n{CLASSES[row]}")
        write(LEFT + (row + 0.5) * CELL, TOP - 18, f"called {CLASSES[row]}")
        for column, count in enumerate(cells):
            share, x, y = count / max(sum(cells), 1), LEFT + column * CELL, TOP + row * CELL
            draw.rectangle((x, y, x + CELL, y + CELL), round(245 - 205 * share), outline=255, width=2)
            write(x + CELL / 2, y + CELL / 2, f"{count}\n{share:.1%}", 255 if share > 0.5 else 0)
    stream = BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()


def store(location: str, tracking_address: str, files: dict[str, bytes]) -> None:
    """Write files at a run's `artifact_uri`. The client's own call would first read the run again."""
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        get_artifact_repository(location, tracking_uri=tracking_address).log_artifacts(folder)


@cache
def _font() -> Any:
    return ImageFont.load_default(17)

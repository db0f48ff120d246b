"""One file's detection, rendered as the user asked. This is what a worker process does."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from singdet import audio, labels
from singdet.detection.detector import Detection, Detector
from singdet.detection.workers import Beat
from singdet.text import printable
from singdet.timeline import Array

PICTURE = ".vocals.png"  # not plain .png, which is often the cover


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    spans: tuple[tuple[float, float], ...]
    files: dict[str, bytes]  # by suffix


@dataclass(frozen=True)
class Analysis:
    detector: Detector
    format: str
    plot: bool = False

    @property
    def suffix(self) -> str:
        return str(labels.find(self.format).SUFFIX)

    @property
    def suffixes(self) -> list[str]:
        return [self.suffix, PICTURE] if self.plot else [self.suffix]

    def __call__(self, path: Path, beat: Beat) -> Outcome:
        def blocks(file: Any) -> Iterator[Array]:
            for block in audio.decode(file):
                beat()
                yield block

        with audio.opened(path) as file:
            detection = self.detector.of_blocks(blocks(file))
            outcome = self.render(detection, path)
            if self.plot:
                from singdet.detection import plot

                file.seek(0)
                threshold = self.detector.decision.threshold
                outcome.files[PICTURE] = plot.draw(
                    blocks(file), detection, title=printable(path.name), threshold=threshold
                )
        return outcome

    def render(self, detection: Detection, path: Path) -> Outcome:
        more = {}
        if self.format == "json":
            series = detection.probabilities
            probabilities = {"hop_s": series.hop_s, "values": series.values.astype(float).round(3).tolist()}
            more = {"file": str(path), **detection.summary(), "probabilities": probabilities}
        text = labels.find(self.format).render(detection.segments, **more)
        return Outcome(detection.summary(), detection.segments.spans, {self.suffix: text.encode()})

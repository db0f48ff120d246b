"""One file's detection, rendered as the user asked. This is what a worker process does."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from singdet import audio, labels
from singdet.detection.detector import Detection, Detector
from singdet.detection.identity import fingerprint
from singdet.detection.workers import Beat
from singdet.text import printable

PICTURE = ".vocals.png"  # not plain .png, which is often the cover


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    spans: tuple[tuple[float, float], ...]
    files: dict[str, bytes]  # by suffix
    fingerprint: str = ""  # of the audio file
    is_partial: bool = False  # it would have been refused without --partial


@dataclass(frozen=True)
class Analysis:
    detector: Detector
    format: str
    plot: bool = False
    track: int | None = None
    partial: bool = False

    @property
    def suffix(self) -> str:
        return str(labels.find(self.format).SUFFIX)

    @property
    def suffixes(self) -> list[str]:
        return [self.suffix, PICTURE] if self.plot else [self.suffix]

    def __call__(self, path: Path, beat: Beat) -> Outcome:
        with audio.opened(path) as file:
            decoding = audio.decode(file, track=self.track, partial=self.partial, progress=beat)
            detection = self.detector.of_blocks(decoding)
            outcome = self.render(detection, path)
            if self.plot:
                from singdet.detection import plot

                file.seek(0)
                again = audio.decode(file, track=self.track, partial=self.partial, progress=beat)
                threshold = self.detector.decision.threshold
                outcome.files[PICTURE] = plot.draw(
                    again, detection, title=printable(path.name), threshold=threshold
                )
            return replace(outcome, fingerprint=fingerprint(file), is_partial=decoding.is_partial)

    def render(self, detection: Detection, path: Path) -> Outcome:
        more = {}
        if self.format == "json":
            series = detection.probabilities
            probabilities = {"hop_s": series.hop_s, "values": series.values.astype(float).round(3).tolist()}
            more = {"file": str(path), **detection.summary(), "probabilities": probabilities}
        text = labels.find(self.format).render(detection.segments, **more)
        return Outcome(detection.summary(), detection.segments.spans, {self.suffix: text.encode()})

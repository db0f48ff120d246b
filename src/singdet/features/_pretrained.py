"""Feature sets that run a published encoder. Its weights come from Hugging Face, or from a folder."""

import hashlib
import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from singdet import runtime
from singdet.errors import SingdetError
from singdet.features import FeatureSet
from singdet.timeline import Array

FILE, FOLDER_VARIABLE = "model.safetensors", "SINGDET_WEIGHTS"
# Other weights of the same shape, such as fine-tuned ones, would give wrong answers without an error.
FINGERPRINTS = {
    "facebook/wav2vec2-base-960h": "1c954865a2a7625e",
    "openai/whisper-base": "004fdc48bdf8d142",
    "openai/whisper-small": "000a4f39d5de149e",
    "openai/whisper-tiny": "9cdad8ce45f46fa0",
}


@dataclass(frozen=True)
class Pretrained(FeatureSet):
    @property
    def repository(self) -> str:
        raise NotImplementedError

    def graph(self, weights: Any) -> bytes:
        raise NotImplementedError

    def fetch(self, folder: Path | None = None) -> None:
        if folder or "weights_path" not in vars(self):
            vars(self)["weights_path"] = _locate(self.repository, folder)

    @cached_property
    def weights_path(self) -> Path:
        return _locate(self.repository, None)

    def encode(self, batch: Array) -> Array:
        return np.asarray(self._session.run(None, {"input": batch})[0])

    @cached_property
    def _session(self) -> Any:
        return runtime.session(self.graph(_open(self.weights_path)), large=True)


def fingerprint(path: Path) -> str:
    """A hash of the encoder's first and fourth layers."""
    weights, digest = _open(path), hashlib.sha256()
    for name in sorted(weights.keys()):
        if "encoder.layers.0." in name or "encoder.layers.3." in name:
            digest.update(weights.get_tensor(name).tobytes())
    return digest.hexdigest()[:16]


def _open(path: Path) -> Any:
    import safetensors

    try:
        return safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise SingdetError(f"{path} is damaged ({error}); delete it and get it again") from error


def _locate(repository: str, folder: Path | None) -> Path:
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        places = [Path(named, repository.partition("/")[2], FILE), Path(named, FILE)]
        if not (path := next((place for place in places if place.is_file()), None)):
            raise SingdetError(f"{named} has no {FILE}; get it from https://huggingface.co/{repository}")
    else:
        path = _download(repository)
    if fingerprint(path) != FINGERPRINTS[repository]:
        raise SingdetError(f"{path} does not hold the weights of {repository}")
    return path


def _download(repository: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, FILE), str):
        return Path(cached)
    try:
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, FILE))
        print(f"downloading {repository}, once", file=sys.stderr)
        return Path(huggingface_hub.hf_hub_download(repository, FILE))
    except Exception as error:  # the client raises its own errors, its transport's, and the disk's
        raise SingdetError(
            f"the weights of {repository} are not on this machine, and could not be downloaded "
            f"({type(error).__name__}); connect to huggingface.co once, or copy its {FILE} into a folder "
            f"and name that in {FOLDER_VARIABLE}"
        ) from error

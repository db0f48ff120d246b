"""A bundle: a folder with `model.onnx` and `bundle.json`, which is all that detection needs."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from singdet import features
from singdet.detection.sliding import Window
from singdet.detection.smoothing import Decision
from singdet.errors import SettingsError
from singdet.files import read_document, write_document

SHIPPED = Path(__file__).with_name("models")
NETWORK, MANIFEST = "model.onnx", "bundle.json"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    features: dict[str, features.FeatureSet]  # by the name of the network's input
    window: Window
    decision: Decision
    provenance: dict[str, Any]

    @classmethod
    def load(cls, model: str | Path) -> Self:
        """A shipped model by its name, or any bundle by its folder."""
        folder = _folder_of(model)
        try:
            manifest = read_document(folder / MANIFEST)
            if manifest["network_sha256"] != _sha256(folder / NETWORK):
                raise ValueError(f"{NETWORK} is not the one that was exported")
            return cls(
                folder,
                {name: features.restore(description) for name, description in manifest["features"].items()},
                Window(**manifest["window"]),
                Decision(**manifest["decision"]),
                manifest["provenance"],
            )
        except ImportError as error:
            raise SettingsError(
                f"the features of {folder} need {error.name}; install singdet[lab]"
            ) from error
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise SettingsError(
                f"the bundle {folder} is damaged ({error}); export or copy it again"
            ) from error

    def save(self) -> None:
        """Write the manifest beside the network, which must be there already."""
        manifest = {
            "network_sha256": _sha256(self.folder / NETWORK),
            "features": {name: extract.describe() for name, extract in self.features.items()},
            "window": asdict(self.window),
            "decision": asdict(self.decision),
            "provenance": self.provenance,
        }
        write_document(self.folder / MANIFEST, manifest)

    @property
    def identity(self) -> str:
        return identity_of(self.folder)


def identity_of(model: str | Path) -> str:
    """A hash of the manifest, which holds that of the network."""
    return _sha256(_folder_of(model) / MANIFEST)[:16]


def _folder_of(model: str | Path) -> Path:
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    folder = SHIPPED / model if model in shipped else Path(model)
    if not (folder / MANIFEST).is_file():
        raise SettingsError(
            f"the model {str(model)!r} is neither {' nor '.join(shipped)} nor a folder with {MANIFEST}"
        )
    return folder


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()

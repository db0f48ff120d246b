"""A bundle: a folder with `model.onnx` and `bundle.json`, which is all that detection needs."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from singdet import features, fingerprints, plugins
from singdet.detection.sliding import Window
from singdet.detection.smoothing import Decision
from singdet.errors import SettingsError
from singdet.files import read_document, write_document

SHIPPED = Path(__file__).with_name("models")
NETWORK, MANIFEST = "model.onnx", "bundle.json"


class MissingPlugin(SettingsError):
    """A bundle's features are a project's own, and their code is absent or has changed."""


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
            if manifest["network_sha256"] != fingerprints.file_digest(folder / NETWORK):
                raise ValueError(f"{NETWORK} is not the one that was exported")
            return cls(
                folder,
                _restored(manifest["features"], manifest.get("plugins", {}), folder),
                Window(**manifest["window"]),
                Decision(**manifest["decision"]),
                manifest["provenance"],
            )
        except ImportError as error:
            raise SettingsError(
                f"the features of {folder} need {error.name}; install singdet[lab]"
            ) from error
        except MissingPlugin:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise SettingsError(
                f"the bundle {folder} is damaged ({error}); export or copy it again"
            ) from error

    def save(self) -> None:
        """Write the manifest beside the network, which must be there already."""
        write_document(self.folder / MANIFEST, self._workings() | {"provenance": self.provenance})

    @property
    def behaviour(self) -> str:
        """A hash of all that decides its answers, which its provenance does not."""
        return fingerprints.digest(self._workings())

    def _workings(self) -> dict[str, Any]:
        return {
            "network_sha256": fingerprints.file_digest(self.folder / NETWORK),
            "features": {name: extract.describe() for name, extract in self.features.items()},
            **({"plugins": needed} if (needed := plugin_code(self.features)) else {}),
            "window": asdict(self.window),
            "decision": asdict(self.decision),
        }

    @property
    def identity(self) -> str:
        return identity_of(self.folder)


def identity_of(model: str | Path) -> str:
    """A hash of the manifest, which holds that of the network."""
    return fingerprints.file_digest(_folder_of(model) / MANIFEST)[:16]


def plugin_code(extracts: dict[str, features.FeatureSet]) -> dict[str, str]:
    """The fingerprint of each file in `plugins` that these feature sets run."""
    own = [module for extract in extracts.values() for module in extract.modules()]
    code = fingerprints.by_module(module for module in own if module.startswith(f"{plugins.PACKAGE}."))
    return {
        module.replace(".", "/") + ".py": code[module]
        for module in sorted(code)
        if module.startswith(f"{plugins.PACKAGE}.")
    }


def _restored(
    descriptions: dict[str, Any], needed: dict[str, str], folder: Path
) -> dict[str, features.FeatureSet]:
    """Other code than the network was trained with would give wrong answers without an error."""

    def restore() -> dict[str, features.FeatureSet]:
        return {name: features.restore(description) for name, description in descriptions.items()}

    if not needed:
        with suppress(plugins.UnknownName), plugins.using(None):
            return restore()
    remedy = f"run this in the bundle's project, or set {plugins.VARIABLE} to that project's `plugins` folder"
    try:
        extracts = restore()  # a bundle of singdet 0.2 can have a user's features, and does not list them
    except plugins.UnknownName as error:
        what = ", ".join(needed) or f"a plug-in ({error})"
        raise MissingPlugin(f"the features of {folder} need {what}; {remedy}") from None
    if needed and (found := plugin_code(extracts)) != needed:
        differing = ", ".join(name for name in needed | found if needed.get(name) != found.get(name))
        raise MissingPlugin(f"the features of {folder} need {differing} as it was at export; {remedy}")
    return extracts


def _folder_of(model: str | Path) -> Path:
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    folder = SHIPPED / model if model in shipped else Path(model)
    if not (folder / MANIFEST).is_file():
        raise SettingsError(
            f"the model {str(model)!r} is neither {' nor '.join(shipped)} nor a folder with {MANIFEST}"
        )
    return folder

"""Which singdet a project belongs to. `singdet.json` records that, so that no other retrains it unasked."""

from importlib.metadata import version
from pathlib import Path

from singdet import fingerprints, plugins
from singdet.errors import SettingsError
from singdet.files import read_document, write_document
from singdet.lab import layout

INSTALLED = version("singdet")
# What trains, and what it leaves out: a metric is only recorded there, and decides nothing.
TRAINING_MODULES = ("singdet.lab.training.trial", "singdet.lab.training.distillation")
NOT_TRAINING = ("singdet.metrics",)


def record(folder: Path = Path()) -> None:
    write_document(folder / layout.VERSION, {"singdet": INSTALLED, "training_code": _training_code()})


def recorded() -> str | None:
    return read_document(layout.VERSION)["singdet"] if layout.VERSION.exists() else None


def require_installed(*, same_code: bool = False) -> None:
    """With `same_code`, also another build of the same version is refused, if it would train otherwise."""
    if layout.is_source_checkout():
        return
    if not (made_with := recorded()):
        raise SettingsError(f"this project has no {layout.VERSION}; run `singdet upgrade`")
    if made_with != INSTALLED:
        difference = f"singdet {made_with}, and {INSTALLED} is installed"
    elif same_code and read_document(layout.VERSION)["training_code"] != _training_code():
        difference = f"a build of singdet {made_with} whose training code differs from the installed one's"
    else:
        return
    raise SettingsError(
        f"this project belongs to {difference}. Nothing was trained. Install the project's version, or run "
        "`singdet upgrade`, which says what will be trained again"
    )


def _training_code() -> str:
    with plugins.using(None):
        packages = ("singdet.features", "singdet.lab.methods")
        modules = [f"{package}.{name}" for package in packages for name in plugins.names(package)]
        trainers = [f"singdet.lab.training.{name}" for name in ("fit", "classical", "separator")]
        return fingerprints.fingerprint([*TRAINING_MODULES, *trainers, *modules], ignoring=NOT_TRAINING)

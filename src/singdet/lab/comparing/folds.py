"""Running a cross-validation: one DVC experiment for each fold, each in a temporary copy of the project."""

import subprocess
import sys
from pathlib import Path

from singdet.errors import SettingsError, SingdetError
from singdet.fingerprints import digest
from singdet.lab import layout, provenance
from singdet.lab.comparing.revisions import fold_name
from singdet.lab.project import pipeline, reading, version
from singdet.lab.project.config import Config
from singdet.lab.project.sections import BundleBaseline, LabelsBaseline

STAGES = ("separator", "track")  # with those before them: all but `stress` and `report`


def cross_validate(folds: int, overrides: list[str]) -> str:
    """Returns its name, which follows from its settings and code, so that a rerun replaces only itself."""
    config, revision = reading.load(), provenance.revision()
    version.require_installed()
    if not revision.commit:
        raise SettingsError(
            "the folds are DVC experiments, which need a git commit; commit the project first"
        )
    _require_tracked()
    for override in overrides:
        key, equals, _ = override.partition("=")
        if not equals or key.lstrip("+") in ("data.fold", "data.folds"):
            raise SettingsError(f"-S {override}: give KEY=VALUE, and the number of folds with --folds")
    name = f"cv{folds}-{digest(revision.commit, revision.changes, overrides)[:6]}"
    for fold in range(folds):
        print(f"fold {fold + 1} of {folds}: experiment {fold_name(name, fold)}", file=sys.stderr)
        # `++` sets a key whether or not params.yaml has it. A fold's model is not one to export.
        own = [f"++data.folds={folds}", f"++data.fold={fold}", "++export.models=[]"]
        options = [part for value in (*_absolute_paths(config), *overrides, *own) for part in ("-S", value)]
        command = ["exp", "run", "--temp", "--force", "--name", fold_name(name, fold), *options]
        if not pipeline.dvc(*command, *STAGES):
            raise SingdetError(
                f"fold {fold + 1} failed, as shown above; DVC's cache keeps the finished folds"
            )
    return name


def _absolute_paths(config: Config) -> list[str]:
    """A temporary copy has only what git or DVC tracks, so its folders are read where they are."""
    paths = {"data.root": config.data.root} | {
        f"corpora.{n}.root": data.root for n, data in config.corpora.items()
    }
    for name, entry in config.models.items():
        if isinstance(entry, LabelsBaseline):
            paths[f"models.{name}.root"] = entry.root
        elif isinstance(entry, BundleBaseline) and Path(entry.source).is_dir():
            paths[f"models.{name}.source"] = Path(entry.source)
    # In quotes, within which only a quote has a meaning for DVC.
    places = {key: (layout.home() / path).as_posix().replace('"', '\\"') for key, path in paths.items()}
    return [f'{key}="{place}"' for key, place in places.items()]


def _require_tracked() -> None:
    """A new plug-in would silently be missing from the copies."""
    command = ["git", "ls-files", "--others", "--exclude-standard", *map(str, provenance.INPUTS)]
    if new := subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines():
        raise SettingsError(f"the folds would not have {', '.join(new)}; `git add` them first")

"""The settings and the code of each stage, as small files for DVC to watch."""

from dataclasses import fields
from typing import Any

from pydantic_core import to_jsonable_python

from singdet import features, labels, plugins
from singdet.errors import SettingsError
from singdet.features._pretrained import Pretrained
from singdet.fingerprints import PACKAGE, digest, fingerprint
from singdet.lab import datasets, layout
from singdet.lab.jobs import Pool
from singdet.lab.methods import Network
from singdet.lab.project.config import Config
from singdet.lab.project.reading import Reading
from singdet.lab.project.sections import Baseline
from singdet.lab.runs import baselines, keys
from singdet.lab.training import misfits
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run

STAGES = "singdet.lab.stages"
# What these do to a stage is in its settings, and in the outputs of the stages before it.
READERS_OF_SETTINGS = (STAGES, "singdet.lab.project.config", "singdet.lab.runs.launch")


def documents(config: Config) -> dict[str, dict[str, Any]]:
    """By their names in `layout.PLAN`."""
    settings = {
        field.name: getattr(config, field.name) for field in fields(config) if field.name != "compute"
    }
    settings = to_jsonable_python(settings, serialize_as_any=True)
    runs = {name: keys.definition(config, name) for name in config.runs}
    separator = keys.separator_settings(config) and keys.separator_definition(config)

    def code(stage: str, *more: str) -> str:
        return fingerprint([f"{STAGES}.{stage}", *more], ignoring=READERS_OF_SETTINGS)

    # Read as text, so that a checkout with Windows's line ends has the same plan.
    assets = {
        path.name: digest(path.read_text(encoding="utf-8"))
        for path in sorted((PACKAGE / "lab/report/assets").glob("[!.]*"))
    }
    found: dict[str, dict[str, Any]] = {
        "runs": {"runs": runs, "separator": separator, "corpora": list(config.corpora), "code": code("keys")},
        "predict": {
            "corpora": list(config.corpora),
            "code": code("predict", "singdet.lab.evaluation.predicting"),
        },
        "ensembles": {"runs": runs, "code": code("ensembles", "singdet.lab.runs.baselines")},
        "evaluate": {"runs": runs, "code": code("evaluate")},
        "stress": {"settings": settings["stress"], "code": code("stress")},
        "export": {"code": code("export")},
        "report": {"settings": settings, "code": code("report"), "assets": assets},
        # An experiment moves no alias, so this stage is due again when its result becomes the workspace.
        "track": {"settings": settings, "code": code("track"), "experiment": layout.in_experiment()},
    }
    formats = [f"{labels.__name__}.{name}" for name in plugins.names(labels.__name__)]
    for folder in config.corpus_folders():
        data = config.corpus_settings(folder)
        reader = datasets.find(data.reader or data.name).__name__
        about = data.model_dump(mode="json") | {"root": data.root.as_posix()}
        found[f"corpora/{folder}"] = {"settings": about, "code": code("preprocess", reader, *formats)}
    used = keys.used_features(config)
    for name, description in config.features.items():
        modules = features.restore(description).modules()
        found[f"features/{name}"] = (
            {"settings": description, "code": fingerprint(modules)} if name in used else {}
        )
    for name, search in config.tune.models.items():
        budget = config.tune.model_dump(exclude={"models"})
        own = fingerprint(["singdet.lab.runs.search"], ignoring=(*READERS_OF_SETTINGS, *keys.NOT_SEARCHING))
        found[f"searches/{name}"] = budget | {
            "space": repr(config.space(name)),
            "known": search.known,
            "code": own,
        }
    return found


def further_mistakes(reading: Reading) -> list[str]:
    """Those that params.yaml alone does not show: an absent baseline, or a network that cannot be built."""
    config, mistakes, networks = reading.config, [], {}
    for section in ("models", "students"):
        for name, entry in getattr(config, section).items():
            key = f"{section}.{name}"
            if isinstance(entry, Baseline):
                try:
                    baselines.identity(entry)
                except SettingsError as error:
                    mistakes.append(f"{key}: {error}")
            elif isinstance(entry, Network) and entry.features in config.features:
                has_its_name = config.runs[name].entry is entry  # which another run can have taken
                if has_its_name and not reading.blames(key):
                    networks[key] = config.recipe(name)
    for name, search in config.tune.models.items():
        if f"models.{name}" in networks and search.known and not reading.blames(f"tune.models.{name}"):
            networks[f"tune.models.{name}.known"] = config.recipe(name, search.known)
    return mistakes + _misfits(config, networks)


def _misfits(config: Config, networks: dict[str, Recipe]) -> list[str]:
    """Building them takes TensorFlow, so those that were seen to fit are not tried again."""
    marks = {
        key: layout.home() / ".singdet/fitting" / keys.recipe_definition(config, recipe)
        for key, recipe in networks.items()
        if not _needs_download(recipe)
    }
    if not (untried := [key for key, mark in marks.items() if not mark.exists()]):
        return []
    with Pool(1) as pool:
        reasons = pool.submit(misfits.find, [networks[key] for key in untried]).result()
    for key in (key for key, reason in zip(untried, reasons, strict=True) if not reason):
        marks[key].parent.mkdir(parents=True, exist_ok=True)
        marks[key].touch()
    return [f"{key}: {reason}" for key, reason in zip(untried, reasons, strict=True) if reason]


def _needs_download(recipe: Recipe) -> bool:
    kinds = [kind for extract in recipe.feature_sets().values() for kind in extract.kinds()]
    return any(issubclass(features.find(kind), Pretrained) for kind in kinds)


def outdated(config: Config) -> list[str]:
    """The trained runs whose settings or code have changed since."""
    present = [run for run in config.runs.values() if run.is_trained and (run.folder / Run.file).exists()]
    return [
        run.name for run in present if Run.load(run.folder).definition != keys.definition(config, run.name)
    ]

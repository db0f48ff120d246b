"""What identifies a run.

Its *definition* is a hash of its settings and code, and of its parents' definitions. Its *key* adds the data
that it learns from, and nothing that it is only tested on. Neither depends on the machine or on Python.
"""

from pathlib import Path

from singdet.errors import SettingsError
from singdet.fingerprints import digest, file_digest, fingerprint
from singdet.lab import layout
from singdet.lab.corpora.cache import features_key
from singdet.lab.corpora.corpus import Corpus
from singdet.lab.methods import Method
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import version
from singdet.lab.project.config import Config
from singdet.lab.runs import baselines
from singdet.lab.settings import Separator
from singdet.lab.training import distillation, separator, trial
from singdet.lab.training.recipe import Recipe
from singdet.lab.training.records import Run

# What a search imports, and reaches its trials only through their keys, or not at all.
NOT_SEARCHING = (__name__, "singdet.lab.tracking", *version.NOT_TRAINING)


def definition(config: Config, name: str) -> str:
    run = config.runs[name]
    if isinstance(run.entry, Method):
        own = [recipe_definition(config, recipe) for recipe in recipes(config, name)]
    elif isinstance(run.entry, Ensemble):
        own = [run.entry.model_dump_json(), _training_code([distillation.__name__])]
    else:
        own = [baselines.identity(run.entry)]
    return digest(own, [definition(config, parent) for parent in run.parents])


def recipes(config: Config, name: str) -> list[Recipe]:
    """A trained run's recipe or, if a search settles it, one for each feature set that it can get."""
    search = config.runs[name].search
    return [
        config.recipe(name, change) for change in [{}, *(config.feature_choices(search) if search else [])]
    ]


def key(config: Config, recipe: Recipe, parents: list[str]) -> str:
    """`parents` are the keys of the trained runs that it starts, or learns, from."""
    planes = [features_key(extract) for extract in recipe.feature_sets().values()]
    return digest(recipe_definition(config, recipe), learned(recipe), planes, parents)


def parent_keys(config: Config, name: str, *, without_students: bool = False) -> list[str]:
    """An ensemble that teaches is fitted again for its student, so its settings and members stand for it."""
    found = []
    for parent in config.runs[name].parents:
        entry = config.runs[parent].entry
        found += [entry.model_dump_json()] if isinstance(entry, Ensemble) else []
        trained = [
            run for run in config.networks_of(parent) if run.group != "students" or not without_students
        ]
        found += [Run.load(run.folder).key for run in trained]
    return found


def learned(recipe: Recipe) -> list[tuple[str, str]]:
    """The name of each corpus that it learns from, and a hash of the splits that it sees."""
    own = Corpus(layout.CORPORA / recipe.corpus)
    splits = ("train", "valid", "test") if recipe.train.protocol == "paper" else ("train", "valid")
    further = [Corpus(layout.CORPORA / name) for name in recipe.network.train_on]
    return [(own.name, own.hash_of(*splits)), *((corpus.name, corpus.hash_of("train")) for corpus in further)]


def used_features(config: Config) -> set[str]:
    return {
        name for run in config.runs.values() if run.is_trained for name in config.recipe(run.name).features
    }


def separator_settings(config: Config) -> Separator | None:
    """None unless some run can use the separator."""
    trained = [
        recipe for run in config.runs.values() if run.is_trained for recipe in recipes(config, run.name)
    ]
    extracts = [extract for recipe in trained for extract in recipe.feature_sets().values()]
    if not any(_is_the_separators(path) for extract in extracts for path in extract.files()):
        return None
    return _separator_with_epochs(config)


def separator_definition(config: Config) -> str:
    settings = _separator_with_epochs(config).model_dump()
    return digest(settings, config.train.seed, _training_code([separator.__name__]))


def separator_key(config: Config) -> str:
    """It mixes its stems with the accompaniment of the main corpus's training songs."""
    stems, main = stems_corpus(config), Corpus(layout.CORPORA / layout.MAIN)
    return digest(separator_definition(config), stems.hash_of("train", "valid"), main.hash_of("train"))


def stems_corpus(config: Config) -> Corpus:
    for corpus in (Corpus(layout.CORPORA / name) for name in config.corpus_folders()):
        if config.separator.corpus in (None, corpus.name) and any(
            s.has_voice for s in corpus.songs_in("train")
        ):
            return corpus
    raise SettingsError(
        "a feature set needs the separator, which trains on vocal stems; add a corpus that has them under "
        "`corpora`, such as mir1k: {root: FOLDER}, or remove the feature set's `separator`"
    )


def recipe_definition(config: Config, recipe: Recipe) -> str:
    extracts = recipe.feature_sets().values()
    modules = [trial.__name__, recipe.network.trainer, type(recipe.network).__module__]
    modules += [distillation.__name__] if recipe.teacher else []
    modules += [module for extract in extracts for module in extract.modules()]
    files = [
        separator_definition(config) if _is_the_separators(path) else file_digest(path)
        for extract in extracts
        for path in extract.files()
    ]
    return digest(recipe.model_dump(mode="json", exclude={"name"}), _training_code(modules), files)


def _separator_with_epochs(config: Config) -> Separator:
    return config.separator.model_copy(update={"epochs": config.separator.epochs or config.train.epochs})


def _is_the_separators(path: Path) -> bool:
    return path.parent == layout.SEPARATOR


def _training_code(modules: list[str]) -> str:
    return fingerprint(modules, ignoring=version.NOT_TRAINING)

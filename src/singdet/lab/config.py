"""params.yaml as typed settings. Every stage reads all of it, so a mistake is refused at once."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError, field_validator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from singdet import features as feature_sets
from singdet.errors import SettingsError
from singdet.lab import layout, methods, space
from singdet.lab.methods import Method, Network
from singdet.lab.recipe import Recipe
from singdet.lab.sections import Compute, Cross, Data, Ensemble, Export, Holdout, Stress, Tune
from singdet.lab.settings import Name, Separator, Settings, Train

T = TypeVar("T")


def _feature_set(settings: Any) -> dict[str, Any]:
    options = TypeAdapter(dict[str, Any]).validate_python(settings)
    found = TypeAdapter(feature_sets.find(str(options.pop("kind", None)))).validate_python(options)
    return found.describe()


def _network(settings: Any) -> Method:
    return methods.parse(TypeAdapter(dict[str, Any]).validate_python(settings))


class Config(Settings):
    data: Data
    corpora: dict[Name, Data] = {}
    features: dict[Name, Annotated[dict[str, Any], BeforeValidator(_feature_set)]]
    train: Train
    models: dict[Name, Annotated[Method, BeforeValidator(_network)]]
    students: dict[Name, Annotated[Method, BeforeValidator(_network)]] = {}
    separator: Separator = Separator()
    fusion: dict[Name, dict[str, Any]] = {}
    holdout: Holdout = Holdout()
    ensembles: dict[Name, Ensemble] = {}
    tune: Tune = Tune()
    cross: Cross = Cross()
    stress: Stress = Stress()
    export: Export = Export()
    compute: Compute = Compute()

    @field_validator("corpora", mode="before")
    @classmethod
    def _named_by_key(cls, corpora: Any) -> Any:
        entries = TypeAdapter(dict[str, dict[str, Any]]).validate_python(corpora)
        return {name: {**entry, "name": name} for name, entry in entries.items()}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if taken := {layout.MAIN, self.data.name} & set(self.corpora):
            raise ValueError(f"corpora.{taken.pop()}: that name is the main corpus's; choose another")
        names = [*self.run_names(), *self.students, *self.ensembles]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} names two methods; rename one")
        for section in ("models", "students"):
            for name, method in getattr(self, section).items():
                self._check_method(f"{section}.{name}", method)
        for name in self.fusion:
            self._fused(name)
        for name, ensemble in self.ensembles.items():
            _require(
                f"ensembles.{name}.members", ensemble.members, "the trained methods", self.scored_names()
            )
            if ensemble.member_runs() != ensemble.members:
                _require(f"ensembles.{name}.members", ensemble.members, "holdout.models", self.holdout.models)
        _require("holdout.models", self.holdout.models, "models", self.models)
        _require("tune.models", self.tune.models, "models", self.models)
        _require("cross.models", self.cross.models, "models", self.models)
        _require("cross.corpora", self.cross.corpora, "corpora", self.corpora)
        _require("stress.models", self.stress.models, "the methods", self.result_folders())
        _require("export.models", self.export.models, "the methods", self.result_folders())
        _require(
            "separator.corpus", filter(None, [self.separator.corpus]), "the corpora", self.corpus_names()
        )
        if not self.data.labelled or not all(self.corpora[name].labelled for name in self.cross.corpora):
            raise ValueError("an unlabelled corpus can only be in `corpora`, for a student to `train_on`")
        for name in self.export.models:
            self._check_export(name)
        return self

    def _check_method(self, key: str, method: Method) -> None:
        _require(f"{key}.features", method.feature_names(), "features", self.features)
        try:
            method.check(self.features[method.features])
        except ValueError as error:
            raise SettingsError(f"{key}.features: {error}") from None
        _require(f"{key}.train_on", method.train_on, "corpora", self.corpora)
        teacher = method.teacher if isinstance(method, Network) else None
        if bool(teacher) != key.startswith("students."):
            raise SettingsError(f"{key}: a network with a `teacher` goes under `students`, and no other does")
        for corpus in method.train_on:
            if not self.corpora[corpus].labelled and (not teacher or corpus in teacher.skip):
                raise SettingsError(f"{key}.train_on: {corpus} has no labels, so it needs a teacher")
        if not teacher:
            return
        able = [name for name in self.scored_names() if name not in self.students]
        ensemble = self.ensembles.get(teacher.name)
        _require(f"{key}.teacher.name", ensemble.members if ensemble else [teacher.name], "the models", able)
        _require(f"{key}.teacher.skip", teacher.skip, "its train_on", method.train_on)
        source = None if ensemble else self.method_of(teacher.name)
        if teacher.features and teacher.layer == "embedding" and not isinstance(source, Network):
            raise SettingsError(f"{key}.teacher.features: only a single network has an embedding")
        if teacher.features and teacher.layer == "input" and not (source and source.window().step_hops):
            raise SettingsError(
                f"{key}.teacher.layer: only a teacher with songwise features can teach its input"
            )

    def _check_export(self, name: str) -> None:
        ensemble = self.ensembles.get(name)
        if ensemble and ensemble.kind == "post":
            raise SettingsError(f"export.models: {name} is a post-classifier; export a network or a vote")
        for member in ensemble.members if ensemble else [name]:
            method = self.method_of(member)
            separated = any(self.features[plane].get("separator") for plane in method.feature_names())
            if not isinstance(method, Network) or method.smooth or separated:
                raise SettingsError(
                    f"export.models: {member} is not a network without `smooth` or a separator"
                )

    def method_of(self, run: str) -> Method:
        """The entry that a trained method is, or is a tuned or cross-corpus variant of."""
        entries = self.models | self.students
        variants = {f"{m}_on_{c}": m for m in self.cross.models for c in self.cross.corpora}
        variants |= {f"{name}_tuned": name for name in self.tune.models}
        return self._fused(run) if run in self.fusion else entries[variants.get(run, run)]

    def corpus_names(self) -> list[str]:
        return [self.data.name, *self.corpora]

    def corpus_folders(self) -> list[str]:
        return [layout.MAIN, *self.corpora]

    def scored_names(self) -> list[str]:
        """The methods that are trained on the main corpus and scored."""
        return [*self.models, *(f"{name}_tuned" for name in self.tune.models), *self.fusion, *self.students]

    def cross_names(self) -> list[str]:
        return [f"{model}_on_{corpus}" for model in self.cross.models for corpus in self.cross.corpora]

    def run_names(self) -> list[str]:
        """Every folder in `layout.MODELS`."""
        return [
            *(name for name in self.scored_names() if name not in self.students),
            *self.cross_names(),
            *(f"{name}_holdout" for name in self.holdout.models),
        ]

    def result_folders(self) -> dict[str, Path]:
        """The runs that are evaluated. They are listed, not searched for: removed ones can stay on disk."""
        trained = {name: layout.MODELS / name for name in [*self.scored_names(), *self.cross_names()]}
        trained |= {name: layout.STUDENTS / name for name in self.students}
        return trained | {name: layout.ENSEMBLES / name for name in self.ensembles}

    def recipe(self, name: str, network: Method | None = None, **changes: Any) -> Recipe:
        """The recipe of an entry in params.yaml, or of another method under that name."""
        network = network or self.method_of(name)
        used = {feature: self.features[feature] for feature in network.feature_names()}
        if network.features in used:
            network = network.reading(used[network.features])
        train = self.train.model_copy(update={"epochs": network.epochs(self.train)})
        return Recipe(name=name, network=network, features=used, train=train).model_copy(update=changes)

    def changed(self, name: str, settings: dict[str, Any]) -> Method:
        """An entry of `models` with some settings replaced. A dot reaches into a nested one."""
        values = self.models[name].model_dump()
        for key, value in settings.items():
            outer, _, inner = key.partition(".")
            values[outer] = (values.get(outer) or {}) | {inner: value} if inner else value
        network = _validated(_network, values, ("tune", "models", name))
        _require(f"tune.models.{name}: features", network.feature_names(), "features", self.features)
        return network

    def space(self, name: str) -> space.Space:
        """The method's search space, with what params.yaml narrows. Every extreme is checked."""
        narrowed = self.tune.models[name].space if name in self.tune.models else {}
        found = space.parse(self.models[name].search_space() | narrowed, f"tune.models.{name}.space")
        for setting, entry in found.items():
            for value in space.extremes(entry):
                self.changed(name, {setting: value})
        return found

    def _fused(self, name: str) -> Method:
        names = self.fusion[name].get("members")
        if not isinstance(names, list) or len(set(map(str, names))) != 3 or len(names) != 3:
            raise SettingsError(f"fusion.{name}.members: should name three different models")
        _require(f"fusion.{name}.members", names, "models", self.models)
        if dense := [member for member in names if self.models[member].window().dense]:
            raise SettingsError(f"fusion.{name}.members: {dense[0]} is not a clip network")
        members = {member: self.models[member].model_dump(mode="json") for member in names}
        return _validated(
            _network, self.fusion[name] | {"method": "fusion", "members": members}, ("fusion", name)
        )


def _require(key: str, names: Any, where: str, known: Any) -> None:
    for name in names:
        if name not in list(known):
            raise SettingsError(f"{key}: {name!r} is not among {where} ({', '.join(known) or 'none'})")


def _validated(parse: Callable[[Any], T], value: Any, prefix: tuple[str, ...] = ()) -> T:
    try:
        return parse(value)
    except ValidationError as error:
        raise SettingsError("; ".join(_explain(problem, prefix) for problem in error.errors())) from None


def _explain(problem: Any, prefix: tuple[str, ...]) -> str:
    key = ".".join(map(str, (*prefix, *problem["loc"])))
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key}: no such setting; check its spelling"
    message: str = problem["msg"].removeprefix("Value error, ")
    # Addresses under `compute` can hold passwords.
    shown = isinstance(problem["input"], str | int | float) and not key.startswith("compute")
    return (f"{key}: " if key else "") + message + (f", not {problem['input']!r}" if shown else "")


def load(path: Path = layout.PARAMS, *, name: Path | None = None) -> Config:
    """`name` stands for the path in messages."""
    try:
        content = YAML(typ="safe", pure=True).load(path.read_bytes())
        config = _validated(Config.model_validate, content)
        for model, search in config.tune.models.items():
            config.changed(model, search.known)
            config.space(model)
    except FileNotFoundError:
        raise SettingsError(
            f"no {path} here; run this in a project, or make one with `singdet init DIR`"
        ) from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise SettingsError(f"{path} line {line}: {error.problem}") from None
    except (SettingsError, YAMLError) as error:
        raise SettingsError(f"{name or path}: {error}") from None
    variables = {"scheduler": "DASK_SCHEDULER_ADDRESS", "optuna_storage": "OPTUNA_STORAGE"}
    overrides = {key: os.environ[name] for key, name in variables.items() if os.environ.get(name)}
    return config.model_copy(update={"compute": config.compute.model_copy(update=overrides)})

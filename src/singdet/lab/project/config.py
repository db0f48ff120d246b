"""The settings of a project, and the one list of the runs that they ask for. `reading` makes them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pydantic import ValidationError

from singdet.errors import SettingsError
from singdet.lab import layout, methods
from singdet.lab.methods import Method, Network
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import sections, space
from singdet.lab.project.planned import PlannedRun
from singdet.lab.settings import Separator, Train
from singdet.lab.training.recipe import Recipe

T = TypeVar("T")


@dataclass(frozen=True)
class Config:
    """One field for each section of params.yaml. An absent section is an empty one."""

    data: sections.Data
    corpora: dict[str, sections.Data] = field(default_factory=dict)
    features: dict[str, dict[str, Any]] = field(default_factory=dict)
    train: Train = field(default_factory=Train)
    models: dict[str, Method | sections.Baseline] = field(default_factory=dict)
    students: dict[str, Method] = field(default_factory=dict)
    separator: Separator = field(default_factory=Separator)
    fusion: dict[str, Method] = field(default_factory=dict)
    holdout: sections.Holdout = field(default_factory=sections.Holdout)
    ensembles: dict[str, Ensemble] = field(default_factory=dict)
    tune: sections.Tune = field(default_factory=sections.Tune)
    cross: sections.Cross = field(default_factory=sections.Cross)
    stress: sections.Stress = field(default_factory=sections.Stress)
    export: sections.Export = field(default_factory=sections.Export)
    compute: sections.Compute = field(default_factory=sections.Compute)

    @cached_property
    def trainable(self) -> dict[str, Method]:
        """`models` without its baselines."""
        return {name: entry for name, entry in self.models.items() if isinstance(entry, Method)}

    @cached_property
    def runs(self) -> dict[str, PlannedRun]:
        """They are listed, and never searched for on disk, where removed ones can stay."""
        runs = {run.name: run for run in self.listed_runs()}
        if not any(isinstance(run.entry, sections.MajorityBaseline) for run in runs.values()):
            name = "majority_class" if "majority" in runs else "majority"
            runs[name] = PlannedRun(name, "ensembles", sections.MajorityBaseline(), name)
        return runs

    def listed_runs(self) -> Iterator[PlannedRun]:
        """This is the only place that makes up a run's name; dvc.yaml repeats its patterns."""
        for name, entry in self.models.items():
            yield PlannedRun(name, "models", entry, name)
        for name, method in self.trainable.items():
            if name in self.tune.models:
                yield PlannedRun(f"{name}_tuned", "tuned", method, f"{name}_tuned", search=name)
        for name, method in self.fusion.items():
            yield PlannedRun(name, "fusion", method, name, members=tuple(getattr(method, "members", ())))
        for name, method in self.students.items():
            teacher = method.teacher.name if isinstance(method, Network) and method.teacher else None
            yield PlannedRun(name, "students", method, name, teacher=teacher)
        for name, method in self.trainable.items():
            for corpus in self.cross.corpora if name in self.cross.models else []:
                further = {other: weight for other, weight in method.train_on.items() if other != corpus}
                moved = method.model_copy(update={"train_on": further})
                yield PlannedRun(f"{name}_on_{corpus}", "cross", moved, name, corpus=corpus)
            if name in self.holdout.models:
                yield PlannedRun(f"{name}_holdout", "holdout", method, name, holdout=self.holdout.share)
        for name, ensemble in self.ensembles.items():
            members = (
                f"{member}_holdout" if ensemble.uses_holdout else member for member in ensemble.members
            )
            yield PlannedRun(name, "ensembles", ensemble, name, members=tuple(members))

    def scored_runs(self) -> list[PlannedRun]:
        return [run for run in self.runs.values() if run.is_scored]

    def networks_of(self, name: str) -> list[PlannedRun]:
        """The trained runs that answer for this one: an ensemble's members, or the run itself."""
        run = self.runs[name]
        return [self.runs[member] for member in run.members] if isinstance(run.entry, Ensemble) else [run]

    def corpus_folders(self) -> list[str]:
        return [layout.MAIN, *self.corpora]

    def corpus_settings(self, folder: str) -> sections.Data:
        return self.data if folder == layout.MAIN else self.corpora[folder]

    def recipe(self, name: str, changes: dict[str, Any] | None = None) -> Recipe:
        """Of a trained run, with some of its method's settings replaced. A dot reaches into a nested one."""
        run = self.runs[name]
        assert isinstance(run.entry, Method)
        network = self._changed(run.entry, changes, run.search or name) if changes else run.entry
        used = {feature: self.features[feature] for feature in network.feature_names()}
        if network.features in used:
            network = network.reading(used[network.features])
        train = self.train.model_copy(update={"epochs": network.epochs(self.train)})
        return Recipe(
            name=name, network=network, features=used, train=train, corpus=run.corpus, holdout=run.holdout
        )

    def space(self, name: str) -> space.Space:
        """A model's search space, with what params.yaml narrows."""
        narrowed = self.tune.models[name].space if name in self.tune.models else {}
        return space.parse(self.trainable[name].search_space() | narrowed, f"tune.models.{name}.space")

    def feature_choices(self, name: str) -> list[dict[str, Any]]:
        """A change of settings for each other feature set that a model's search can give it."""
        known = self.tune.models[name].known if name in self.tune.models else {}
        choices = [*space.extremes(self.space(name).get("features", [])), known.get("features")]
        return [{"features": choice} for choice in dict.fromkeys(choices) if choice]

    def _changed(self, method: Method, changes: dict[str, Any], name: str) -> Method:
        values = method.model_dump()
        for key, value in changes.items():
            outer, _, inner = key.partition(".")
            values[outer] = (values.get(outer) or {}) | {inner: value} if inner else value
        changed = validated(methods.parse, values, f"tune.models.{name}")
        if changed.features not in self.features:
            raise SettingsError(
                f"tune.models.{name}: features: {changed.features!r} is not among features "
                f"({', '.join(self.features)})"
            )
        return changed


def validated(parse: Callable[[Any], T], value: Any, key: str) -> T:
    """The parsed value of a key in params.yaml, or an error with a line for each mistake in it."""
    try:
        return parse(value)
    except ValidationError as error:
        raise SettingsError("\n".join(_explain(problem, key) for problem in error.errors())) from None
    except ValueError as error:
        raise SettingsError(f"{key}: {error}") from None


def _explain(problem: Any, prefix: str) -> str:
    key = ".".join(map(str, (prefix, *problem["loc"])))
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key}: no such setting; check its spelling"
    message: str = problem["msg"].removeprefix("Value error, ")
    # Addresses under `compute` can hold passwords.
    shown = isinstance(problem["input"], str | int | float) and not key.startswith("compute")
    return f"{key}: {message}" + (f", not {problem['input']!r}" if shown else "")

"""The mistakes that show only when the sections of params.yaml are held against each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from singdet.errors import SettingsError
from singdet.lab import layout
from singdet.lab.methods import Method, Network
from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project import space
from singdet.lab.project.config import Config
from singdet.lab.settings import Teacher


class Checker:
    def __init__(self, config: Config, unread: set[str]) -> None:
        """`unread` holds the keys of what has a mistake of its own; naming that is no further mistake."""
        self._config, self._unread = config, unread
        self._excused = {key.rpartition(".")[2] for key in unread if "." in key}
        self._excused |= {f"{name}_tuned" for name in config.tune.models if name not in config.trainable}
        runs = config.scored_runs()
        self._methods = [run.name for run in runs if not run.is_baseline]
        self._on_main = [run.name for run in runs if run.is_trained and run.group != "cross"]

    def mistakes(self) -> Iterator[str]:
        config = self._config
        for name in (
            {layout.MAIN, config.data.name} & set(config.corpora) if "data" not in self._unread else []
        ):
            yield f"corpora.{name}: that name is the main corpus's; choose another"
        for name, count in Counter(run.name for run in config.listed_runs()).items():
            if count > 1:
                yield f"{name} names two methods; rename one"
        for name, method in config.trainable.items():
            yield from self._method(f"models.{name}", method)
        for name, method in config.students.items():
            yield from self._method(f"students.{name}", method)
        yield from self._teaching_order()
        for name in config.fusion:
            yield from self._fusion(f"fusion.{name}.members", config.runs[name].members)
        for name, ensemble in config.ensembles.items():
            key = f"ensembles.{name}.members"
            yield from self._among(key, ensemble.members, "the trained methods", self._on_main)
            if ensemble.uses_holdout:
                known = [member for member in ensemble.members if member in self._on_main]
                yield from self._among(key, known, "holdout.models", config.holdout.models)
        for section in ("holdout", "tune", "cross"):
            names = getattr(config, section).models
            yield from self._among(f"{section}.models", names, "the models that train", config.trainable)
        yield from self._among("cross.corpora", config.cross.corpora, "corpora", config.corpora)
        yield from self._among("stress.models", config.stress.models, "the methods", self._methods)
        yield from self._among("export.models", config.export.models, "the methods", self._methods)
        if corpus := config.separator.corpus:
            yield from self._among(
                "separator.corpus", [corpus], "corpora", [config.data.name, *config.corpora]
            )
        scored = [
            config.data,
            *(data for name, data in config.corpora.items() if name in config.cross.corpora),
        ]
        if not all(data.labelled for data in scored):
            yield "an unlabelled corpus can only be in `corpora`, for a student to `train_on`"
        for name in config.export.models:
            yield from self.export(name) if name in self._methods else []
        for name in config.tune.models:
            yield from self.search(name) if name in config.trainable and config.runs[name].is_trained else []

    def export(self, name: str) -> Iterator[str]:
        entry = self._config.runs[name].entry
        if isinstance(entry, Ensemble) and entry.kind == "post":
            yield f"export.models: {name} is a post-classifier; export a network or a vote"
            return
        for member in entry.members if isinstance(entry, Ensemble) else [name]:
            if member in self._config.runs and not self._is_exportable(self._config.runs[member].entry):
                yield f"export.models: {member} is not a network without `smooth` or a separator"

    def search(self, name: str) -> Iterator[str]:
        """The known settings, and every extreme of the space, must each be allowed."""
        config = self._config
        if config.trainable[name].features not in config.features or self._excused & set(
            self._features(name)
        ):
            return
        try:
            entries = config.space(name).items()
        except SettingsError as error:
            yield str(error)
            return
        changes = [{setting: value} for setting, entry in entries for value in space.extremes(entry)]
        for change in [config.tune.models[name].known, *changes] if name in config.tune.models else changes:
            try:
                config.recipe(name, change)
            except SettingsError as error:
                yield from str(error).splitlines()

    def _features(self, name: str) -> list[str]:
        try:
            return [str(change["features"]) for change in self._config.feature_choices(name)]
        except SettingsError:
            return []

    def _is_exportable(self, method: object) -> bool:
        if not isinstance(method, Network) or method.smooth:
            return False
        planes = [method.features, *(m.get("features") for m in getattr(method, "members", {}).values())]
        return not any(self._config.features.get(plane, {}).get("separator") for plane in planes)

    def _among(self, key: str, names: Iterable[str], where: str, known: Collection[str]) -> Iterator[str]:
        if where.partition(".")[0] not in self._unread:
            for name in names:
                excused = name in self._excused or ("tune" in self._unread and name.endswith("_tuned"))
                if name not in known and not excused:
                    yield f"{key}: {name!r} is not among {where} ({', '.join(known) or 'none'})"

    def _method(self, key: str, method: Method) -> Iterator[str]:
        config = self._config
        yield from self._among(f"{key}.features", method.feature_names(), "features", config.features)
        if method.features in config.features:
            try:
                method.check(config.features[method.features])
            except ValueError as error:
                yield f"{key}.features: {error}"
        yield from self._among(f"{key}.train_on", method.train_on, "corpora", config.corpora)
        teacher = method.teacher if isinstance(method, Network) else None
        if bool(teacher) != key.startswith("students."):
            yield f"{key}: a network with a `teacher` goes under `students`, and no other does"
        for name, corpus in config.corpora.items():
            if name in method.train_on and not corpus.labelled and (not teacher or name in teacher.skip):
                yield f"{key}.train_on: {name} has no labels, so it needs a teacher"
        if teacher:
            yield from self._among(f"{key}.teacher.skip", teacher.skip, "its train_on", method.train_on)
            yield from self._teacher(f"{key}.teacher", teacher)

    def _teacher(self, key: str, teacher: Teacher) -> Iterator[str]:
        config, able = self._config, [*self._on_main, *self._config.ensembles]
        yield from self._among(f"{key}.name", [teacher.name], "the methods", able)
        if teacher.name not in able:
            return
        source = config.runs[teacher.name].entry
        if isinstance(source, Ensemble) and (students := set(source.members) & set(config.students)):
            yield f"{key}.name: an ensemble with a student in it cannot teach; name {min(students)} itself"
        if teacher.features and teacher.layer == "embedding" and not isinstance(source, Network):
            yield f"{key}.features: only a single network has an embedding"
        songwise = isinstance(source, Method) and source.window().step_hops
        if teacher.features and teacher.layer == "input" and not songwise:
            yield f"{key}.layer: only a teacher with songwise features can teach its input"

    def _teaching_order(self) -> Iterator[str]:
        try:
            TopologicalSorter(
                {name: self._config.runs[name].parents for name in self._config.students}
            ).prepare()
        except CycleError as error:
            yield f"students: {' teaches '.join(error.args[1])}; one of them needs another teacher"

    def _fusion(self, key: str, members: Iterable[str]) -> Iterator[str]:
        trainable = self._config.trainable
        yield from self._among(key, members, "the models that train", trainable)
        for name, method in trainable.items():
            if name in members and (method.window().dense or not isinstance(method, Network)):
                yield f"{key}: {name} is not a clip network"

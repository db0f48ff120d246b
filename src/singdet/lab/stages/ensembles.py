"""Fit every ensemble. Trial N of an ensemble is made of trial N of each member."""

from singdet.lab import ensembles, layout, provenance
from singdet.lab.config import Config
from singdet.lab.corpus import Corpus
from singdet.lab.predictions import Predictions
from singdet.lab.recipe import Recipe
from singdet.lab.records import Run, Trial
from singdet.lab.sections import Ensemble
from singdet.metrics import Counts


def main(config: Config) -> None:
    layout.ENSEMBLES.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(layout.CORPORA / layout.MAIN)
    for name, ensemble in config.ensembles.items():
        # Only the listed members are read: a removed model's folder can still be on disk.
        members = [Run.load(layout.trained(member)) for member in ensemble.member_runs()]
        settings = ensemble.model_dump(
            exclude={"soft"} if ensemble.kind == "post" else {"fit_on", "hidden_units"}
        )
        about = {
            "name": name,
            "kind": "ensemble",
            "key": provenance.digest(
                name, settings, [m.key for m in members], provenance.code_hash([__name__], ["scikit-learn"])
            ),
            "settings": settings,
            "epochs": max(member.epochs for member in members),
            "train_data": "+".join(dict.fromkeys(part for m in members for part in m.train_data.split("+"))),
            "commit": provenance.commit(),
        }
        members[0].model_copy(update=about).save(layout.ENSEMBLES / name)
        recipe = members[0].recipe()
        for number in recipe.trial_numbers():
            _trial(name, ensemble, recipe, corpus, number).save(layout.ENSEMBLES / name / str(number))


def _trial(name: str, ensemble: Ensemble, recipe: Recipe, corpus: Corpus, number: int) -> Trial:
    trial = Trial(number=number, seed=recipe.seed(number), status="ok")
    folders = [layout.trained(member) / str(number) for member in ensemble.member_runs()]
    if failed := [folder.parent.name for folder in folders if Trial.load(folder).status != "ok"]:
        trial.status, trial.reason = "diverged", f"its member {failed[0]} diverged"
        return trial
    members = [Predictions.load(folder) for folder in folders]
    predictions = ensembles.combined(members, ensembles.fit(ensemble, number))
    predictions.save(layout.ENSEMBLES / name / str(number))
    for split, prefix in (("valid", "valid_"), ("test", "")):
        rows = corpus.clips_of(corpus.songs_in(split))
        counts = Counts.of(corpus.truth(rows), predictions.clips[layout.MAIN][rows] > 0.5)
        trial.scores |= {prefix + score: value for score, value in counts.scores().items()}
    return trial

"""Train every entry of `students`. Those whose settings, data, code and teacher are unchanged are kept."""

from functools import partial
from pathlib import Path

from singdet.lab import layout, provenance, runs
from singdet.lab.config import Config
from singdet.lab.jobs import Pool, gather
from singdet.lab.recipe import Recipe
from singdet.lab.records import trials_in

LESSONS = "singdet.lab.lessons"


def main(config: Config) -> None:
    layout.STUDENTS.mkdir(parents=True, exist_ok=True)
    layout.prune(layout.STUDENTS, config.students)
    for name in config.students:
        recipe = config.recipe(name)
        assert recipe.teacher
        ensemble = config.ensembles.get(recipe.teacher.name)
        members = ensemble.member_runs() if ensemble else [recipe.teacher.name]
        identity = [ensemble and ensemble.model_dump(), provenance.code_hash([LESSONS])]
        prepare = partial(_teach, config, recipe, members)
        runs.train(config, recipe, members=members, identity=identity, into=layout.STUDENTS, prepare=prepare)


def _teach(config: Config, recipe: Recipe, members: list[str], folder: Path) -> None:
    assert recipe.teacher
    ensemble = config.ensembles.get(recipe.teacher.name)
    over = {trial.number for trial in trials_in(folder) if trial.status != "running"}
    waiting = [
        n for n in recipe.trial_numbers() if n not in over and not (folder / str(n) / layout.LESSONS).exists()
    ]
    if not waiting:
        return
    settings = recipe.model_dump(mode="json")
    with Pool(runs.MOST_SHARES, limit=config.compute.jobs, scheduler=config.compute.scheduler) as pool:
        job = {"recipe": settings, "members": members, "step": pool.slots}
        gather([pool.submit(f"{LESSONS}:warm", **job, first=n) for n in range(pool.slots)])
    with Pool(
        len(waiting), limit=config.compute.jobs, scheduler=config.compute.scheduler, on_gpu=True
    ) as pool:
        job = {"recipe": settings, "ensemble": ensemble and ensemble.model_dump()}
        gather(
            [pool.submit(f"{LESSONS}:write", **job, trial=n, folder=str(folder / str(n))) for n in waiting]
        )

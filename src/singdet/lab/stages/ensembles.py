"""Fit every ensemble, and the baseline that every project has."""

from singdet.lab.parts.combiners import Ensemble
from singdet.lab.project.config import Config
from singdet.lab.project.sections import MajorityBaseline
from singdet.lab.runs import ensembles, launch


def main(config: Config) -> None:
    for run in config.runs.values():
        if isinstance(run.entry, Ensemble):
            ensembles.build(config, run.name, run.entry)
        elif run.group == "ensembles" and isinstance(run.entry, MajorityBaseline):
            launch.register_baseline(config, run.name, run.entry)
            launch.predict(config, run.name)

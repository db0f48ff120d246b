"""Run one trained method, or baseline, on the clips and songs of every corpus."""

from singdet.lab.project.config import Config
from singdet.lab.runs import launch


def main(config: Config, name: str) -> None:
    launch.predict(config, name)

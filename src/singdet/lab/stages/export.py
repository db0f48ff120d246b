"""Write a run's best trial as a bundle for `singdet detect`. `track` registers it."""

import sys
from pathlib import Path

from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.evaluation import results
from singdet.lab.export import bundles
from singdet.lab.project.config import Config


def main(config: Config, name: str, into: str = "", number: str = "") -> None:
    """`Project.detector` passes a folder and a trial of its own."""
    folder, table = Path(into or layout.BUNDLES / name), results.read()
    if name not in results.converged(table):
        message = (
            f"every trial of {name} diverged, so it has no bundle; train it longer, or change its settings"
        )
        write_text(folder / "diverged.txt", message + "\n")
        print(f"warning: {message}", file=sys.stderr)
        return
    trial = int(number) if number else results.best_trial(table, name)
    bundles.write(config, name, trial, folder)
    print(f"{name}: trial {trial} is in {folder}", file=sys.stderr)

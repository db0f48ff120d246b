"""The pipeline's stages, which dvc.yaml runs as `singdet stage NAME`.

Each has a `main` that takes the settings and its arguments in dvc.yaml.
"""

from importlib import import_module

from singdet.lab.project import reading, version


def run(name: str, arguments: list[str]) -> None:
    stage = import_module(f"{__name__}.{name}")
    if name == "plan":  # it reads the settings itself, to report more of their mistakes
        stage.main()
    else:
        version.require_installed()
        stage.main(reading.load(), *arguments)

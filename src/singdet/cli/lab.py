"""The commands that need the `lab` extra."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from singdet.cli.messages import require_lab, say
from singdet.errors import SettingsError, SingdetError
from singdet.text import printable

app = Typer()
data = Typer(no_args_is_help=True, help="Get and check corpora.")
app.add_typer(data, name="data")
Count = Annotated[int | None, Option(min=1, metavar="N")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", file_okay=False)],
    models: Annotated[
        str, Option(help="Only these methods, such as scnn,capsnet, and what they need.", metavar="NAMES")
    ] = "",
) -> None:
    """Make a new lab project."""
    require_lab("init")
    from singdet.lab.project import creation

    creation.create(folder, models.replace(",", " ").split())
    say(f"made {folder}; run `dvc repro` there")


@app.command()
def upgrade() -> None:
    """Bring the project in this folder up to the installed singdet, and say what will be trained again."""
    require_lab("upgrade")
    from singdet.lab.upgrading import upgrade_project

    for line in upgrade_project():
        say(line)


@app.command()
def preset(name: Literal["demo", "cpu", "paper", "survey"]) -> None:
    """Set the training budget and protocol in params.yaml."""
    require_lab("preset")
    from singdet.lab.project import presets

    presets.apply(name)
    say(f"params.yaml now has the {name} preset")


@app.command()
def add(names: Annotated[list[str], Argument(metavar="NAME...")]) -> None:
    """Add ready-made methods to params.yaml, such as lehner2014, accurate or vote_resolutions."""
    require_lab("add")
    from singdet.lab.project import edits

    edits.add(names)
    say(f"params.yaml now has {', '.join(names)}")


@app.command()
def remove(names: Annotated[list[str], Argument(metavar="NAME...")]) -> None:
    """Remove methods from params.yaml, with all that is built on them."""
    require_lab("remove")
    from singdet.lab.project import creation, edits

    removed = edits.remove(names, spared=creation.default_features())
    say(f"params.yaml no longer has {', '.join(removed)}")


@app.command()
def methods() -> None:
    """List the methods: name, paper and features."""
    require_lab("methods")
    from singdet import plugins
    from singdet.lab import methods

    for name in plugins.names(methods.__name__):
        method = methods.find(name)
        source = "plug-in" if name in plugins.own_names(methods.__name__) else method.paper
        features = method.model_fields["features"]
        print(f"{name:16} {source:26} {'' if features.is_required() else features.default}")


@app.command()
def tune(method: str, trials: Count = None, jobs: Count = None) -> None:
    """Search a model's settings until its study has N trials, and print the best."""
    require_lab("tune")
    from singdet.lab.project import pipeline, reading, version

    version.require_installed()
    settings = reading.load()
    if method not in settings.trainable:
        raise SettingsError(
            f"{method!r} is not among models in params.yaml ({', '.join(settings.trainable)}); "
            "`singdet add` adds ready-made ones"
        )
    settings.space(method)
    if not pipeline.dvc("repro", "separator"):  # and so every corpus
        raise Exit(1)
    search = [
        *("-P", "-m", "singdet", "stage"),
        "tune",
        method,
        str(trials or settings.tune.trials or 20),
        str(jobs or ""),
    ]
    _become(search, pipeline.environment())


@app.command(hidden=True)
def stage(name: str, arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage of the pipeline. This is what dvc.yaml calls."""
    require_lab("the pipeline")
    from singdet import fingerprints
    from singdet.lab import layout

    snapshot = Path("src").resolve()
    if layout.is_source_checkout() and snapshot != fingerprints.PACKAGE.resolve().parent:
        # `dvc exp run --temp` has copied a clone, and the copy's source is the experiment's.
        _become(["-P", "-m", "singdet", *sys.argv[1:]], os.environ | {"PYTHONPATH": str(snapshot)})
    from singdet.lab import stages

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        stages.run(name, arguments or [])
    except KeyboardInterrupt:
        raise SingdetError("stopped; run it again to carry on from the last finished epoch") from None


@data.command()
def get(
    name: str,
    root: Annotated[Path | None, Argument(help="By default data/NAME.", file_okay=False)] = None,
    url: Annotated[str | None, Option(help="A mirror of the corpus's record in Zenodo's API.")] = None,
) -> None:
    """Download, verify and unpack a public corpus."""
    require_lab("data get")
    from singdet.lab.corpora import download

    root = root or Path("data", name)
    download.get(name, root, url)
    say(f"{name} is in {root}; set data.name and data.root in params.yaml")


@data.command()
def check(
    name: Annotated[str, Argument(help="The reader, such as jamendo or labelled.")],
    root: Annotated[Path, Argument(exists=True, file_okay=False)],
) -> None:
    """Print a corpus's hours, balance and splits, and find what is missing or on both sides of a split."""
    require_lab("data check")
    from singdet.lab import datasets, layout
    from singdet.lab.corpora import inspection, splits
    from singdet.lab.project import reading
    from singdet.lab.settings import Splits

    settings, remembered = Splits(), None
    if layout.PARAMS.exists():  # a project that uses this corpus decides how it is split
        config = reading.load()
        for entry in (config.data, *config.corpora.values()):
            if entry.root.resolve() == root.resolve():
                settings, remembered = entry, splits.Memory(entry.name, entry).places
    findings = inspection.inspect(datasets.find(name).read(root), settings, remembered)
    if not findings.table.empty:
        print(findings.table.rename_axis(None).to_string())
    for kind, lines in (("note", findings.notes), ("error", findings.errors)):
        for line in lines:
            print(printable(f"{kind}: {line}"))
    raise Exit(1 if findings.errors else 0)


@data.command()
def checked(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Songs or their label files.", exists=True, dir_okay=False),
    ],
) -> None:
    """Say that these songs' labels are right as singdet wrote them, so that they may be scored on."""
    require_lab("data checked")
    from singdet.lab.datasets import labelled

    say(f"songs marked as checked, in checked.list beside them: {labelled.mark_checked(files)}")


def _become(arguments: list[str], environment: dict[str, str]) -> None:
    """Hand over to another Python program, so that signals reach it and nothing is left behind."""
    if os.name == "nt":  # there exec returns to the shell at once
        raise Exit(subprocess.run([sys.executable, *arguments], env=environment, check=False).returncode)
    os.execve(sys.executable, [sys.executable, *arguments], environment)

"""The commands that set the lab's results side by side."""

import os
import sys
from typing import Annotated

from typer import Argument, Context, Option, Typer

from singdet.cli.messages import require_lab, say
from singdet.errors import SettingsError

app = Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def ui(
    context: Context,
    browser: Annotated[bool, Option(help="Open the view in a browser, as well as printing it.")] = True,
) -> None:
    """Open the current methods in MLflow's UI. Options such as --port are passed on to `mlflow ui`."""
    require_lab("ui")
    from singdet.lab.project import reading
    from singdet.lab.tracking import ui

    config, server = reading.load(), ui.server_address()
    if server and context.args:
        raise SettingsError(
            f"MLFLOW_TRACKING_URI names a server, which has its own UI; leave out {' '.join(context.args)}"
        )
    if not (page := ui.first_page(config)):
        say("MLflow has no runs yet; `dvc repro` makes them")

    # Standard output is kept for the address, so the server's messages go to standard error.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def show(address: str) -> None:
        print(f"{address}/{page}", file=output, flush=True)
        if browser:
            ui.open_in_browser(f"{address}/{page}")

    if server:
        show(server)
    else:
        ui.serve(context.args, show)


@app.command()
def compare(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[REVISION_OR_EXPERIMENT]...",
            help="Or a cross-validation, or `workspace` (the default). The first is the reference.",
        ),
    ] = None,
) -> None:
    """Set DVC experiments or git revisions side by side. Folds of one cross-validation are pooled."""
    require_lab("compare")
    from singdet.lab import comparing

    print(comparing.report(names or []))


@app.command()
def crossvalidate(
    folds: Annotated[int, Option(min=3, metavar="N")] = 5,
    settings: Annotated[
        list[str] | None,
        Option("--set-param", "-S", metavar="KEY=VALUE", help="As for `dvc exp run`; can be repeated."),
    ] = None,
) -> None:
    """Run each fold as a DVC experiment, and print the pooled scores. The workspace stays as it is."""
    require_lab("crossvalidate")
    from singdet.lab import comparing

    name = comparing.cross_validate(folds, settings or [])
    print(comparing.report([name]))
    say(f"to see this again, or beside others: singdet compare {name}")

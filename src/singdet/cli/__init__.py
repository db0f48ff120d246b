"""The `singdet` command. Exit status: 0 all done, 1 some input failed, 2 wrong usage.

Results go to standard output, and progress and messages to standard error. Commands import what
they need when they run, so that `detect` starts at once and works without the lab.
"""

import io
import os
import sys

import typer

from singdet.cli import detect, lab, results, score
from singdet.cli.messages import say
from singdet.errors import SettingsError, SingdetError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    help="Find the singing voice in music.",
)
app.command()(detect.detect)
app.command()(score.score)
app.add_typer(lab.app)
app.add_typer(results.app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # whose encoding may lack the letters of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # here, where a full disk gets a message
    except BrokenPipeError:
        os._exit(1)
    except (SingdetError, OSError) as error:
        for line in f"error: {error}".split("\n"):
            say(line)
        if isinstance(error, OSError):  # Python would try the failed write again, and print its own complaint
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(2 if isinstance(error, SettingsError) else 1)

"""What commands tell their users."""

import sys
from importlib.util import find_spec

from singdet.errors import SettingsError
from singdet.text import printable


def say(message: object) -> None:
    print(printable(message), file=sys.stderr)


def require_lab(what: str) -> None:
    if not all(find_spec(package) for package in ("dvc", "mlflow", "tensorflow")):
        raise SettingsError(f'{what} needs the lab: in singdet\'s source folder, run pip install ".[lab]"')

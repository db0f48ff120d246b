"""Running DVC on the project from one of singdet's commands."""

import os
import subprocess
import sys
from pathlib import Path


def environment() -> dict[str, str]:
    """dvc.yaml's commands call `singdet`, which has to be this one."""
    return os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    }


def dvc(*arguments: str) -> bool:
    """Whether it succeeded. All that it says goes to standard error."""
    command = [sys.executable, "-m", "dvc", *arguments]
    return not subprocess.run(command, env=environment(), stdout=sys.stderr, check=False).returncode

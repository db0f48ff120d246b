"""The git commit behind a result, and what that commit lacks of the result's settings and code."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from singdet.errors import without_credentials
from singdet.files import write_text
from singdet.lab import layout

# dvc.lock and `splits` are not among them, because the pipeline itself writes those as it runs.
INPUTS = (layout.PARAMS, layout.VERSION, layout.PLUGINS, Path("dvc.yaml"), Path("src"))


@dataclass(frozen=True)
class Revision:
    commit: str = ""  # empty outside git, and ends in `-dirty` if there are changes
    changes: str = ""  # as a patch to the commit

    def save_changes(self, folder: Path) -> None:
        if self.changes:
            write_text(folder / layout.CHANGES, self.changes)


def revision() -> Revision:
    """Of the current folder. New files count as changes, unless git ignores them."""
    with TemporaryDirectory() as folder:

        def git(*arguments: object) -> str:
            own_index = os.environ | {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            command = ["git", *map(str, arguments)]
            output = subprocess.run(command, env=own_index, capture_output=True, check=True).stdout
            return output.decode(errors="replace")

        try:
            commit = git("rev-parse", "--short=12", "HEAD").strip()
            git("read-tree", "HEAD")
            if new := git("ls-files", "-z", "--others", "--exclude-standard", *INPUTS).split("\0")[:-1]:
                git("--literal-pathspecs", "add", "--intent-to-add", "--", *new)
            changes = git("diff", "--no-color", "--no-ext-diff", "HEAD", "--", *INPUTS)
        except (OSError, subprocess.CalledProcessError):
            return Revision()
    for address in re.findall(r"\w+://[^\s'\"]+", changes):  # those under `compute` can hold passwords
        changes = changes.replace(address, without_credentials(address, address))
    return Revision(f"{commit}-dirty" if changes else commit, changes)

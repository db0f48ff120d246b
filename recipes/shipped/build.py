"""Rebuild the shipped models, `fast` and `accurate`, with the ordinary pipeline.

In `make fast DATA=FOLDER`, FOLDER holds `jamendo`, `mir1k` and `scheirer_slaney`. Run it again to resume.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from singdet.detection.bundle import SHIPPED
from singdet.lab import layout
from singdet.lab.project import creation

HERE = Path(__file__).parent
PACKAGES = (
    "drascula-music fretsonfire-songs-muldjord fretsonfire-songs-sectoid hyperrogue-music "
    "singularity-music wesnoth-1.16-music"
)


def main(data: Path, work: Path) -> None:
    links = {name: data.resolve() / name for name in ("jamendo", "mir1k", "scheirer_slaney")}
    for line in (HERE / "instrumentals.txt").read_text().splitlines():
        if not line.startswith("#"):
            split, piece = line.split(" ", 1)
            links[f"instrumentals/{split}/non_vocal/{piece.replace('/', ' ')}"] = Path("/usr/share", piece)
    if absent := [target for target in links.values() if not target.exists()]:
        sys.exit(f"{absent[0]} is missing. This needs the three corpora, and Debian's {PACKAGES}")
    if not (work / "dvc.yaml").exists():
        creation.create(work)
    shutil.copy(HERE / "params.yaml", work)
    for name, target in links.items():
        link = work / "data" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
    if status := subprocess.run(["dvc", "repro"], cwd=work, check=False).returncode:
        sys.exit(status)
    shutil.copytree(work / layout.BUNDLES, SHIPPED, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

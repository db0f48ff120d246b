"""Runs a stage: `python src/singdet/lab/stages STAGE [ARGUMENT...]`.

dvc.yaml names this folder, and not an installed module, so that the source that runs is the source
that DVC hashes, also in the copy that `dvc exp run --temp` makes.
"""

import importlib
import signal
import sys
from pathlib import Path


def main(stage: str, *arguments: str) -> None:
    from singdet.errors import SingdetError

    if stage == "job":
        from singdet.lab import jobs

        jobs.serve()
    from singdet.lab import config

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        importlib.import_module(f"singdet.lab.stages.{stage}").main(config.load(), *arguments)
    except (SingdetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; run it again to carry on from the last finished epoch")


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[3])
    main(*sys.argv[1:])

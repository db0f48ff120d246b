"""`singdet upgrade`: a project's files, then its MLflow database, and what will be trained again."""

from collections.abc import Iterator

from singdet.errors import SettingsError
from singdet.lab import layout, tracking
from singdet.lab.evaluation import results
from singdet.lab.project import reading, upgrade, version
from singdet.lab.runs import plan
from singdet.lab.tracking import connection, registry
from singdet.lab.training.records import Run


def upgrade_project() -> Iterator[str]:
    """Yields what it has done, a line at a time."""
    old = upgrade.present_version()
    try:
        version.require_installed(same_code=True)
        yield f"this project already belongs to singdet {version.INSTALLED}"
    except SettingsError:
        yield from upgrade.files(old)
        if old == upgrade.WITH_OWN_SOURCE:
            yield from _mend_mlflow()
    config = reading.load()
    if outdated := plan.outdated(config):
        yield f"`dvc repro` will train these again, because their code has changed: {', '.join(outdated)}"
        yield "until then their models and results stay, and MLflow keeps their runs and registered versions"
    else:
        yield "nothing that is trained will be trained again"
    if searches := [run.search for run in config.runs.values() if run.search and run.name in outdated]:
        yield f"the searches of {', '.join(searches)} will start new studies beside the old ones"


def _mend_mlflow() -> Iterator[str]:
    if not (connection.uses_own_database() and connection.own_database().exists()):
        return
    with tracking.optional():
        tracker = tracking.Tracker()
        registry.move_out_of_runs(tracker.client)
        if results.TABLE.exists():
            table = results.read()
            for home in (layout.MODELS, layout.STUDENTS, layout.ENSEMBLES, layout.SEARCHES):
                for record in home.glob(f"*/{Run.file}"):
                    tracker.publish(record.parent, table)
            registry.describe_earlier(tracker, table)
        tracker.arrange()
        yield "gave MLflow's current runs the scores of results.csv, and put its bundles beyond `mlflow gc`"

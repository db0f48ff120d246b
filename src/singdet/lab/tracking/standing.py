"""Which runs are current, and names that tell the others apart.

A run's `standing` is `new` until `track` has scored it, and `current` while the workspace's results are its.
It is `superseded` once its method is trained again, and `removed` once params.yaml no longer has it. The runs
of `dvc exp run` stand as `experiment`. Trials stand as their parent does.
"""

import socket
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from singdet.fingerprints import digest
from singdet.lab import layout
from singdet.lab.tracking import connection
from singdet.lab.tracking.connection import KEY, PARENT, all_pages

STANDING, ROLE = "standing", "role"
LABEL = "singdet.label"  # what the names of a parent and of its trials start with
GIVEN = "singdet.name"  # the name that singdet last gave; any other is the user's, and stays
PROJECT = "singdet.project"
NAME = "mlflow.runName"
THRESHOLDS = " (chooses thresholds)"
MOST_DIFFERENCES, LONGEST_VALUE = 3, 24
Tags = dict[str, str]


def role(kind: str, *, is_trial: bool, chooses_thresholds: bool = False) -> str:
    if kind == "holdout" or chooses_thresholds:
        return "helper"
    if kind == "search":
        return "search trial" if is_trial else "search"
    return "trial" if is_trial else "method"


def plain_label(tags: Tags) -> str:
    return tags.get("run", tags["method"]) + " search" * (tags["kind"] == "search")


def name_tags(found: Tags, wanted: Tags) -> Tags:
    """The tags that name a run, which has the `found` tags and is about to get the `wanted` ones."""
    tags = found | wanted
    name = tags[LABEL]
    if "trial" in tags:
        name += THRESHOLDS if tags[ROLE] == "helper" and tags["kind"] != "holdout" else f" #{tags['trial']}"
        name += " (pruned)" * (tags["status"] == "pruned")
    plain = plain_label(tags)
    given = [found[GIVEN]] if GIVEN in found else [plain, f"{plain} #{tags.get('trial')}", plain + THRESHOLDS]
    return {NAME: name, GIVEN: name} if found.get(NAME, given[0]) in given else {}


def parents_in(client: Any, experiment_id: str) -> list[Any]:
    """singdet's own, the newest first."""
    query = f"tags.`{PARENT}` IS NULL AND tags.`{KEY}` IS NOT NULL"
    return list(all_pages(client.search_runs, [experiment_id], query, order_by=["start_time DESC"]))


def trials_of(client: Any, experiment_id: str, parent_id: str) -> list[Any]:
    """Those that the user deleted too."""
    from mlflow.entities import ViewType

    query = f"tags.`{PARENT}` = '{parent_id}' AND tags.`{KEY}` IS NOT NULL"
    return list(all_pages(client.search_runs, [experiment_id], query, ViewType.ALL))


def arrange(client: Any, experiment_id: str, current: Collection[str], *, is_whole: bool) -> None:
    """`current` holds the keys of the workspace's runs, if they are known.

    With `is_whole`, the workspace has no other runs in this experiment.
    """
    families: dict[str, list[Any]] = defaultdict(list)
    for parent in parents_in(client, experiment_id):
        families[plain_label(parent.data.tags)].append(parent)
    for plain, family in families.items():
        standings = _standings(family, current, is_whole=is_whole)
        references = [run for run, standing in zip(family, standings, strict=True) if standing == "current"]
        for parent, standing in zip(family, standings, strict=True):
            notes = []
            if standing not in ("current", "new"):
                notes = _differences(parent, references or family)
                notes += [standing] * (standing != "experiment")
            tags = {STANDING: standing, LABEL: f"{plain} ({', '.join(notes)})" if notes else plain}
            if not tags.items() <= parent.data.tags.items():
                for run in (*trials_of(client, experiment_id, parent.info.run_id), parent):
                    _mark(client, run, tags)
            if parent.data.tags[KEY] in current and parent.data.tags.get(PROJECT) != _project():
                client.set_tag(parent.info.run_id, PROJECT, _project())


def _standings(family: list[Any], current: Collection[str], *, is_whole: bool) -> list[str]:
    """For the runs of one method, the newest first."""
    replaced = any(run.data.tags[KEY] in current for run in family)
    taken = replaced or any(run.data.tags.get(STANDING) == "current" for run in family)
    standings = []
    for run in family:
        tags = run.data.tags
        if not (standing := tags.get(STANDING)):  # of singdet 0.2
            latest = not taken and run.info.status == "FINISHED"
            standing = "experiment" if "dvc_experiment" in tags else "current" if latest else "superseded"
            taken = taken or standing == "current"
        # On a shared server, a method that this project lacks can be a colleague's.
        is_ours = connection.uses_own_database() or tags.get(PROJECT) == _project()
        if tags[KEY] in current:
            standing = "current"
        elif replaced and standing != "experiment" and run.info.status != "RUNNING":
            standing = "superseded"
        elif standing == "current" and is_whole and is_ours:
            standing = "removed"
        standings.append(standing)
    return standings


def _differences(run: Any, others: list[Any]) -> list[str]:
    """Its settings that differ from the others'. An ensemble has none if only its members changed."""
    own, tags = run.data.params, run.data.tags
    others = [other for other in others if other is not run]
    differing, unshared = set(), set()
    for other in others:
        theirs = other.data.params
        differing |= {name for name in own.keys() & theirs.keys() if own[name] != theirs[name]}
        if other.data.tags.get("singdet_version") == tags.get("singdet_version"):  # so they log alike
            unshared |= own.keys() ^ theirs.keys()
    # `augment=True` says all of `augment.speed` and the like, and `features=mfcc` all of `features.mfcc.*`.
    differing |= {name for name in unshared if name.partition(".")[0] not in differing}
    if "data.folds" in differing:  # the first fold has the default's number
        differing.add("data.fold")
    notes = [f"{name}={own.get(name, 'None')[:LONGEST_VALUE]}" for name in sorted(differing)]
    if len(notes) > MOST_DIFFERENCES:
        notes[MOST_DIFFERENCES:] = [f"{len(notes) - MOST_DIFFERENCES} more"]
    if not notes and others and "dvc_experiment" in tags:
        return [tags["dvc_experiment"]]
    return notes


def _mark(client: Any, run: Any, tags: Tags) -> None:
    from mlflow.entities import RunTag

    if run.info.lifecycle_stage == "deleted":
        return
    found = run.data.tags
    if ROLE not in found:  # of singdet 0.2
        helps = run.info.run_name.endswith(THRESHOLDS)
        tags = tags | {ROLE: role(found["kind"], is_trial="trial" in found, chooses_thresholds=helps)}
    client.log_batch(run.info.run_id, tags=[RunTag(*tag) for tag in (tags | name_tags(found, tags)).items()])


def _project() -> str:
    return digest(socket.gethostname(), str(layout.home()))

"""The words at the top of a run's page: its result, its relatives, and how to reproduce it."""

from collections.abc import Collection

from singdet.lab import layout
from singdet.lab.tracking import artifacts, shown, views
from singdet.lab.tracking.markdown import Place, paragraphs, text
from singdet.lab.training.records import Run, Trial, best_of

Scores = dict[str, float]
HOLDOUT = "A helper with no scores: it leaves out some training songs, on which a post-classifier is fitted."
THRESHOLDS = "A helper with no scores: it leaves valid unseen, and chooses the other trials' thresholds."


def of_trial(
    run: Run, trial: Trial, scores: Scores, place: Place, files: Collection[str], relatives: list[str]
) -> str:
    links = [place.link(label, name) for name, label in artifacts.LABELS.items() if name in files]
    return paragraphs(
        _outcome(run, trial, scores),
        " ".join([*relatives, f"See its {', '.join(links)}." if links else ""]).strip(),
        _command(run, place),
        _about_curves(run, trial),
    )


def of_method(run: Run, summary: Scores, place: Place, trials: list[str], relatives: list[str]) -> str:
    converged, diverged = (round(summary.get(f"trials_{state}", 0)) for state in ("ok", "diverged"))
    result = HOLDOUT if run.kind == "holdout" else accuracies(run, summary, "_mean") or "It has no scores."
    count = f"{converged} trial(s) converged" + (f", and {diverged} diverged." if diverged else ".")
    return paragraphs(
        f"{result} {count}", " ".join([*relatives, f"Trials: {', '.join(trials)}."]), _command(run, place)
    )


def of_search(
    run: Run, trials: list[Trial], place: Place, places: dict[int, Place], importance: Scores
) -> str:
    pruned = sum(trial.status == "pruned" for trial in trials)
    view = views.page(place.experiment_id, views.search_view(run.work_folder.name))
    lines = [
        f"[{len(trials)} trials]({view}), {pruned} of them pruned, of the Optuna study "
        f"{text(run.work_folder.name)}. It maximises `{shown.objective(run)}` over "
        f"{text(', '.join(shown.searched(trials))) or 'no setting'}."
    ]
    if best := best_of(trials):
        settings = ", ".join(f"{name}={short(value)}" for name, value in best.facts["settings"].items())
        lines.append(
            f"The winner is {places[best.number].link(f'#{best.number}')}, with {_on_valid(run, best)}: "
            f"{text(settings) or 'the settings in params.yaml'}."
        )
    else:
        lines.append("No trial converged.")
    if importance:
        ranked = ", ".join(f"{text(name)} {share:.0%}" for name, share in importance.items())
        lines.append(
            f"Importance by fANOVA on the first epoch's accuracy, as in the report: {ranked}. "
            "optuna-dashboard uses finished trials' objective instead, and can rank otherwise."
        )
    return paragraphs(*lines, _command(run, place))


def short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _outcome(run: Run, trial: Trial, scores: Scores) -> str:
    if trial.status in ("diverged", "failed"):
        return f"It {trial.status}: {text(trial.reason)}"
    if trial.status == "pruned":
        best = f", with {_on_valid(run, trial)}" if trial.scores else ""
        return f"Pruned after epoch {len(trial.history)} of {run.epochs}{best}."
    if run.kind == "search":
        return f"Its best epoch, {trial.chosen_epoch} of {run.epochs}, has {_on_valid(run, trial)}."
    if run.kind == "holdout":
        return HOLDOUT
    if trial.number >= run.trials:
        return THRESHOLDS
    split = "test, the paper's way" if run.protocol == "paper" else "valid"
    epoch = f" Epoch {trial.chosen_epoch} of {len(trial.history)} was chosen on {split}."
    return (accuracies(run, scores) or "It has no scores.") + epoch * (len(trial.history) > 1)


def _on_valid(run: Run, trial: Trial) -> str:
    data = " (synthetic data)" * run.synthetic
    counted = f"of valid {run.curve_task}s right" if run.curve_task else "on valid"
    return f"{trial.scores['valid_accuracy']:.1%} {counted}{data}"


def accuracies(run: Run, scores: Scores, suffix: str = "") -> str:
    """Valid comes first, because choices are made on it."""
    sentences = []
    for split, name in (("valid", "valid_accuracy"), ("test", "accuracy")):
        shares = []
        for task in ("clip", "frame"):
            metric = shown.PREFIXES[task] + name
            if metric + suffix in scores:
                spread = f" ± {scores[f'{metric}_std'] * 100:.1f}" if f"{metric}_std" in scores else ""
                shares.append(f"{scores[metric + suffix] * 100:.1f}{spread}% of {task}s")
        sentences += [f"{' and '.join(shares)} on {split}"] if shares else []
    data = f"{text(run.main_data)}{' (synthetic data)' * run.synthetic}"
    return f"On {data}, it gets right {'; '.join(sentences)}." if sentences else ""


def _about_curves(run: Run, trial: Trial) -> str:
    if len(trial.history) < 2:
        return ""
    splits = ("train", "valid") if run.kind == "search" else ("train", "valid", "test")
    names = ", ".join(f"`{shown.PREFIXES[run.curve_task]}{split}_accuracy`" for split in splits)
    return f"{names} are curves, so tables show their last epoch. Scores are of the chosen epoch."


def _command(run: Run, place: Place) -> str:
    last = f"singdet tune {run.name}" if run.kind == "search" else "dvc repro"
    if not run.commit:
        return f"Reproduce: `{last}`, with a trial's {layout.PARAMS}. The project had no git commit."
    commit = run.commit.removesuffix("-dirty")
    if commit == run.commit:
        return f"Reproduce: `git checkout {commit} && {last}`"
    changes = place.link(layout.CHANGES, layout.CHANGES)
    return f"Reproduce: `git checkout {commit} && git apply {layout.CHANGES} && {last}`, with its {changes}."

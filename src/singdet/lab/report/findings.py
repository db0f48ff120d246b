"""The sentences that open the report, computed from the results. A run's name stands in backticks."""

from collections.abc import Iterator

import pandas as pd

from singdet.lab.report import cells
from singdet.lab.report.standing import FEWEST_FOR_INTERVAL, LEVEL, Standing
from singdet.lab.report.study import Search

MOST_BEATEN = 5  # more are counted, and not named


def of_task(standing: Standing, ensembles: dict[str, list[str]], searches: list[Search]) -> list[str]:
    """A paragraph for each finding. `ensembles` holds each one's members."""
    paragraphs = [
        _leader(standing),
        _rivals(standing),
        _baselines(standing),
        _ensembles(standing, ensembles),
        _tuning(standing, searches),
    ]
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _leader(standing: Standing) -> Iterator[str]:
    if not standing.methods:
        yield "No trained method has a score."
    if not (leader := standing.leader):
        if scores := [standing.accuracy(name) for name in standing.methods]:
            low, high = cells.percent(min(scores)), cells.percent(max(scores))
            yield "No method is named the best: they trained on valid, so nothing is left to choose on."
            yield f"On test they score {f'from {low}% to ' * (len(scores) > 1)}{high}%."
        return
    valid, test = (cells.percent(standing.ranked.loc[leader, key]) for key in ("valid_accuracy", "accuracy"))
    bounds = standing.intervals.get(leader)
    interval = f" (95% interval {cells.interval(*bounds)})" if bounds else ""
    best = "the best" if leader == standing.scored[0] else "the best trained method"  # behind a baseline
    yield f"`{leader}` is {best} on valid, with {valid}%, and scores {test}% on test{interval}."
    if tied := standing.leaders[1:]:
        yield f"It ties on valid with {_names(tied)}, and leads only because it is listed first."
    if not bounds:
        yield f"There is no interval, which takes at least {FEWEST_FOR_INTERVAL} test {standing.unit}s."


def _rivals(standing: Standing) -> Iterator[str]:
    if not (leader := standing.leader) or len(standing.scored) < 2:
        return
    if not standing.can_test:
        yield f"With only {standing.sample}, no paired test could tell {len(standing.scored)} methods apart."
        return
    rivals = [name for name in standing.methods if name != leader]
    alike = [name for name in rivals if standing.p_values[name] >= LEVEL]
    ahead = [n for n in rivals if n not in alike and standing.accuracy(n) > standing.accuracy(leader)]
    behind = [name for name in rivals if name not in alike + ahead]
    if alike:
        yield f"On {standing.sample}, it cannot be told from {_names(alike)}."
    if behind:
        beaten = _names(behind) if len(behind) <= MOST_BEATEN or ahead else f"the other {len(behind)} methods"
        yield f"{'It' if alike else f'On {standing.sample}, it'} is better than {beaten}."
    if ahead:
        yield f"It is worse on test than {_names(ahead)}."


def _baselines(standing: Standing) -> Iterator[str]:
    subject = f"`{standing.leader}`"
    for name in (n for n in standing.scored if n in standing.baselines and n != standing.leader):
        score = f"{cells.percent(standing.accuracy(name))}%"
        if not standing.leader:
            yield f"The baseline `{name}` scores {score}."
            continue
        lead = standing.accuracy(standing.leader) - standing.accuracy(name)
        size = str(cells.percent(abs(lead)))
        place = "level with" if size == "0.0" else f"{size} points {'above' if lead > 0 else 'below'}"
        doubt = ", which could be chance" if standing.p_values.get(name, 0) >= LEVEL else ""
        yield f"{subject} is {place} the baseline `{name}` ({score}){doubt}."
        subject = "It"


def _ensembles(standing: Standing, ensembles: dict[str, list[str]]) -> Iterator[str]:
    gains: dict[str, list[str]] = {}
    for name, members in ensembles.items():
        if name in standing.scored and (best := standing.best_of(members)):
            gain = cells.gain(standing.accuracy(name) - standing.accuracy(best))
            gains.setdefault(best, []).append(f"`{name}` {gain}")
    opening = "Ensembles, in points on test over"
    for best, listed in gains.items():
        whose = "their" if len(listed) > 1 else "its"
        yield f"{opening} `{best}`, {whose} best member: {', '.join(listed)}."
        opening = "Over"
    if lost := [name for name in ensembles if name not in standing.scored]:
        yield f"Every trial of {_names(lost)} diverged."


def _tuning(standing: Standing, searches: list[Search]) -> Iterator[str]:
    for search in searches:
        change = standing.accuracy(search.run) - standing.accuracy(search.model)
        if pd.isna(change):
            lost = [name for name in (search.model, search.run) if name not in standing.scored]
            outcome = f"has no gain to show, as every trial of {_names(lost)} diverged"
        else:
            outcome = f"{'lost' if change < 0 else 'gained'} {cells.percent(abs(change))} points on test"
        yield f"Tuning `{search.model}` {outcome}; {search.origin}."


def _names(names: list[str]) -> str:
    quoted = [f"`{name}`" for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))

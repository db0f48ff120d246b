"""The report's charts, as Vega-Lite specifications. The page draws them, and so do the SVG and PDF files.

Lines differ by their dashes and points by their shapes, as well as by colour. A mark without a colour takes
the theme's ink. Names are only ever data, never part of an expression.
"""

import json
from itertools import accumulate, chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from singdet.lab.report import cells
from singdet.lab.report.blocks import Drawing, Spec
from singdet.lab.report.standing import Standing
from singdet.lab.report.study import Search
from singdet.lab.training.records import Trial
from singdet.timeline import Array

# After Okabe and Ito, for colour-blind readers; each shows on white and on black.
COLOURS = BLUE, ORANGE, GREEN, PINK, GOLD = ["#2f8ad1", "#e2701a", "#12a37a", "#cc6fa6", "#b59b00"]
GREY = "#8b95a1"
DASHES = [[1, 0], [8, 3], [2, 2], [8, 3, 2, 3], [4, 5]]
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross"]
ROW_HEIGHT = 19


def theme(ink: str, grid: str) -> Spec:
    text = {"labelColor": ink, "titleColor": ink, "labelFontSize": 11, "titleFontWeight": "normal"}
    return {
        "background": "transparent",
        "font": "Helvetica, Arial, Liberation Sans, sans-serif",
        "view": {"stroke": None},
        **{kind: {"color": ink} for kind in ("mark", "rule", "text")},
        "title": {"color": ink, "fontSize": 12},
        "axisQuantitative": {"tickCount": 6},
        "axis": text | {"gridColor": grid, "domainColor": GREY, "tickColor": GREY, "titleFontSize": 12},
        "legend": text | {"orient": "top", "title": None, "columns": 5, "symbolSize": 250},
        "concat": {"spacing": 16},
    }


THEMES = {"light": theme("#1c232b", "#e6eaee"), "dark": theme("#dfe4ea", "#2c343d")}


def specification(drawing: Drawing) -> Spec:
    """Without the panels' width and number of columns, which depend on where it is shown."""
    chosen = {"params": [{"name": "chosen", "value": ""}]} if drawing.methods else {}
    scales = "independent" if drawing.separate_colours else "shared"
    resolve = {"scale": dict.fromkeys(("color", "strokeDash", "shape"), scales)}
    return {"concat": drawing.panels, "resolve": resolve, **chosen}


def leaderboard(standings: list[Standing]) -> Drawing:
    panels = []
    for standing in standings:
        rows = standing.ranked.loc[standing.scored]
        table = pd.DataFrame(
            {"method": rows["run"], "test": rows["accuracy"], "valid": rows["valid_accuracy"]}
        )
        scores = table.melt("method", var_name="split", value_name="accuracy").dropna()
        bounds = [(name, 100 * low, 100 * high) for name, (low, high) in standing.intervals.items()]
        x = _number("accuracy", f"{standing.task} accuracy (%)", zero=False)
        y = _names("method", standing.scored) | {"axis": {"grid": True, "title": None}}
        layers = [
            _layer(
                pd.DataFrame(bounds, columns=["method", "accuracy", "high"]),
                {"type": "rule", "color": BLUE, "strokeWidth": 2},
                x=x,
                x2={"field": "high"},
                y=y,
            ),
            _layer(
                scores.assign(accuracy=100 * scores["accuracy"]).iloc[::-1],
                {"type": "point", "filled": True, "size": 55, "opacity": 1, "tooltip": True},
                x=x,
                y=y,
                **_styles("split", ["test", "valid"], shape=["circle", "triangle-up"]),
            ),
        ]
        panels.append(_panel(f"{standing.task.title()}s", layers, height={"step": ROW_HEIGHT}))
    return Drawing(panels, gutter=_gutter(standings[0].scored))


def thresholds(points: pd.DataFrame, standings: list[Standing], x: str, y: str) -> Drawing:
    """ROC or precision-recall curves, from a file of `evaluation.plots`."""
    titles = {"false_vocal_rate": "false vocals (%)", "recall": "recall (%)", "precision": "precision (%)"}
    points = points.assign(method=points["run"], **{key: 100 * points[key] for key in (x, y)})
    # A baseline that gives one answer has no curve, only two ends.
    points = points.groupby(["run", "task"]).filter(lambda curve: len(curve) > 2)
    # The tasks' leaders in turn, so that a method has the same line in every panel.
    ranked = dict.fromkeys(chain.from_iterable(zip_longest(*(standing.scored for standing in standings))))
    order = [name for name in ranked if name in set(points["run"])]
    across, up = _number(x, titles[x], domain=[0, 100]), _number(y, titles[y], zero=False)
    panels = []
    for task, own in points.groupby("task"):
        layers = _lines(own[["method", "row", x, y]], order, order_by="row", x=across, y=up)
        panels.append(_panel(f"{str(task).title()}s", layers, height=280))
    return Drawing(panels, methods=tuple(order))


def curves(runs: dict[str, tuple[str, Trial]], published: dict[str, float]) -> Drawing:
    """The paper's Figure 13. Each run comes with the task that its curves measure."""
    splits = ["valid", "test", "train"]
    panels, lowest = [], min(_by_epoch(trial)["accuracy"].min() for _, trial in runs.values())
    for name, (task, trial) in runs.items():
        table = _by_epoch(trial)
        x = _whole("epoch", 1, len(trial.history))
        y = _number("accuracy", f"{task} accuracy (%)", domain=[10 * (lowest // 10), 100])
        styles = _styles("split", splits, color=[BLUE, ORANGE, GREY], strokeDash=DASHES)
        chosen = table[(table["epoch"] == trial.chosen_epoch) & (table["split"] == "valid")]
        layers = [
            _layer(table, {"type": "line", "strokeWidth": 1.8}, x=x, y=y, **styles),
            _layer(chosen, {"type": "point", "size": 70, "opacity": 1}, x=x, y=y),
        ]
        if task == "clip" and name in published:
            layers += _level(published[name], "published", y)
        panels.append(_panel(f"{name}, on {task}s", layers, height=120))
    return Drawing(panels, width=170, gutter=56)


def fusion(
    trials: list[Trial], accuracies: dict[int, float], published: tuple[float, float] | None
) -> Drawing:
    """The paper's Figure 14, with the loss that shows a failing trial. `accuracies` are on test clips."""
    table = pd.DataFrame({"trial": [trial.number for trial in trials]})
    table["accuracy"] = 100 * table["trial"].map(accuracies).astype(float)
    table["text"] = ["diverged" if pd.isna(value) else f"{value:.1f}" for value in table["accuracy"]]
    x = {"field": "trial", "type": "ordinal", "axis": {"labelAngle": 0}, "scale": {"paddingInner": 0.5}}
    y = _number("accuracy", "clip accuracy on test (%)", domain=[0, 100])
    bars = [
        _layer(table.dropna(), {"type": "bar", "color": BLUE}, x=x, y=y),
        _layer(table.fillna(0), {"type": "text", "dy": -7}, x=x, y=y, text={"field": "text"}),
    ]
    for level, which in zip(published or (), ("worst", "best"), strict=False):
        bars += _level(level, f"published {which}", y)
    losses = pd.DataFrame(
        [(f"trial {t.number}", n, e["train_loss"]) for t in trials for n, e in enumerate(t.history, start=1)],
        columns=["method", "epoch", "loss"],
    )
    axes = {
        "x": _whole("epoch", 1, max(len(t.history) for t in trials)),
        "y": _number("loss", "training loss"),
    }
    lines = _lines(
        losses, list(losses["method"].unique()), order_by="epoch", points=True, choice=False, **axes
    )
    panels = [_panel("", layers, height=180) for layers in (bars, lines)]
    return Drawing([panel for panel in panels if panel["layer"]], separate_colours=True)


def search(found: Search, task: str) -> Drawing:
    def kind(trial: Trial) -> str:
        if trial.status == "pruned":
            return "pruned"
        return "sampled" if trial.facts.get("role", "sampled") == "sampled" else "given"

    scored = [trial for trial in found.trials if trial.status in ("ok", "pruned") and trial.scores]
    table = pd.DataFrame(
        [(t.number, 100 * t.scores["valid_accuracy"], kind(t)) for t in scored],
        columns=["trial", "accuracy", "kind"],
    )
    complete = table[table["kind"] != "pruned"]
    x = _whole("trial", 0, found.trials[-1].number)
    y = _number("accuracy", f"{task} accuracy on valid (%)", zero=False)
    best = complete.assign(accuracy=list(accumulate(complete["accuracy"], max)))
    styles = _styles("kind", ["given", "sampled", "pruned"], color=[ORANGE, BLUE, GREY], shape=SHAPES)
    layers = [
        _layer(best, {"type": "line", "interpolate": "step-after", "strokeWidth": 1}, x=x, y=y),
        _layer(table, {"type": "point", "filled": True, "size": 70, "opacity": 1}, x=x, y=y, **styles),
    ]
    return Drawing([_panel("", layers, height=200)], width=500)


def importance(found: Search) -> Drawing:
    table = pd.DataFrame(
        [(name, 100 * share) for name, share in found.importance], columns=["setting", "share"]
    )
    x, names = _number("share", "share of the variance (%)"), list(table["setting"])
    bars = _layer(table, {"type": "bar", "color": BLUE}, x=x, y=_names("setting", names))
    return Drawing([_panel("", [bars], height={"step": ROW_HEIGHT})], width=500, gutter=_gutter(names))


def cost(seconds: dict[str, float], clips: Standing) -> Drawing:
    """A row for each method, so that every point has its name however many there are."""
    names = sorted(seconds, key=clips.accuracy, reverse=True)
    table = pd.DataFrame(
        [(name, seconds[name], f"{cells.percent(clips.accuracy(name))}%") for name in names],
        columns=["method", "seconds", "accuracy"],
    )
    x = _number("seconds", "training time (s)", domain=[0, 1.25 * table["seconds"].max()])
    axes = {"x": x, "y": _names("method", names)}
    layers = [
        _layer(table, {"type": "bar", "color": BLUE, "tooltip": True}, **axes),
        _layer(table, {"type": "text", "align": "left", "dx": 4}, text={"field": "accuracy"}, **axes),
    ]
    return Drawing([_panel("", layers, height={"step": ROW_HEIGHT})], width=500, gutter=_gutter(names))


def shared_errors(wrong: dict[str, Array]) -> Drawing:
    """Of the clips that either of two methods gets wrong, the share that both do."""
    rows = [
        (a, b, share.order, cells.number(share.order, 0).text)
        for a in wrong
        for b in wrong
        if a != b and (share := cells.share((wrong[a] & wrong[b]).sum(), (wrong[a] | wrong[b]).sum()))
    ]
    table, names = pd.DataFrame(rows, columns=["one", "other", "share", "text"]), list(wrong)
    axes = {
        "x": _names("one", names) | {"axis": {"labelAngle": -50, "title": None}},
        "y": _names("other", names),
    }
    shade = _number("share", "", domain=[0, 100], range=[0.03, 0.9]) | {"legend": None}
    layers = [
        _layer(table.dropna(), {"type": "rect", "color": BLUE, "tooltip": True}, opacity=shade, **axes),
        _layer(
            table[["one", "other", "text"]], {"type": "text", "fontSize": 10}, text={"field": "text"}, **axes
        ),
    ]
    width = 21 * len(names)
    panel = _panel("", layers, height={"step": 22})
    return Drawing([panel], width=max(width, 500), least_width=width, gutter=_gutter(names))


def stress(table: pd.DataFrame) -> Drawing:
    titles = {
        "level_db": "level (dB)",
        "voice_ratio_db": "voice over accompaniment (dB)",
        "vibrato_semitones": "vibrato (semitones)",
    }
    panels, order = [], list(table["method"].unique())
    for test, rows in table.groupby("test", sort=False):
        tones = test == "vibrato_semitones"
        points = rows[["method", "value"]].assign(
            score=100 * (1 - rows["accuracy"] if tones else rows["accuracy"])
        )
        x = _number("value", titles[str(test)], nice=False) | {
            "axis": {"values": rows["value"].unique().tolist(), "format": ".2~f"}
        }
        floor = 0 if tones else min(50, 10 * (points["score"].min() // 10))
        y = _number(
            "score", "frames called vocal (%)" if tones else "frame accuracy (%)", domain=[floor, 100]
        )
        layers = _lines(points, order, order_by="value", points=True, x=x, y=y)
        panels.append(_panel(rows["test_data"].iloc[0], layers, height=190))
    return Drawing(panels, width=240, methods=tuple(order))


def _by_epoch(trial: Trial) -> pd.DataFrame:
    rows = [
        (number, split, 100 * epoch.get(f"{split}_accuracy", np.nan))
        for number, epoch in enumerate(trial.history, start=1)
        for split in ("train", "valid", "test")
    ]
    return pd.DataFrame(rows, columns=["epoch", "split", "accuracy"]).dropna()


def _lines(
    table: pd.DataFrame,
    order: list[str],
    *,
    order_by: str,
    points: bool = False,
    choice: bool = True,
    **axes: Spec,
) -> list[Spec]:
    """A line for each `method`. The first few in `order` are named in the legend, and the rest are grey.

    With `choice`, the one that the reader has chosen is drawn again, boldly.
    """
    named = order[: len(COLOURS)]
    path = axes | {
        "order": {"field": order_by},
        "detail": {"field": "method"},
        "tooltip": {"field": "method"},
    }
    first, rest = table[table["method"].isin(named)], table[~table["method"].isin(named)]
    layers = [
        _layer(rest, {"type": "line", "color": GREY, "strokeWidth": 1, "opacity": 0.45}, **path),
        _layer(
            first, {"type": "line", "strokeWidth": 2}, **path, **_styles("method", named, strokeDash=DASHES)
        ),
    ]
    if points:
        # With a scale of their own, the points would take over the legend that shows the lines' dashes.
        dots = first.assign(colour=first["method"].map(dict(zip(named, COLOURS, strict=False))))
        fill = {"field": "colour", "scale": None}
        layers.append(_layer(dots, {"type": "circle", "opacity": 1}, **axes, fill=fill))
    if choice:
        bold = _layer(table, {"type": "line", "strokeWidth": 3}, **path)
        layers.append(bold | {"transform": [{"filter": "datum.method === chosen"}]})
    return layers


def _level(value: float, label: str, y: Spec) -> list[Spec]:
    """A dotted line across the panel, with its label."""
    table = pd.DataFrame({y["field"]: [value], "label": label})
    text = {"type": "text", "align": "left", "dx": 3, "dy": -6, "fontSize": 10}
    return [
        _layer(table, {"type": "rule", "strokeDash": [1, 3]}, y=y),
        _layer(table, text, x={"value": 0}, y=y, text={"field": "label"}),
    ]


def _panel(title: str, layers: list[Spec], *, height: int | Spec) -> Spec:
    drawn = [layer for layer in layers if layer["data"]["values"]]
    return {"layer": drawn, "height": height, **({"title": title} if title else {})}


def _layer(table: pd.DataFrame, mark: Spec, **encoding: Any) -> Spec:
    values = json.loads(table.to_json(orient="records", double_precision=3))
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def _styles(field: str, names: list[str], **ranges: list[Any]) -> dict[str, Spec]:
    """A colour for each name, and whatever else `ranges` gives it. They share one legend."""
    return {
        channel: {"field": field, "title": None, "scale": {"domain": names, "range": values[: len(names)]}}
        for channel, values in ({"color": COLOURS} | ranges).items()
    }


def _number(field: str, title: str, **scale: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title or None, "scale": scale}


def _whole(field: str, first: int, last: int) -> Spec:
    axis = {"tickMinStep": 1, "format": "d", "tickCount": min(max(last - first, 1), 6)}
    return _number(field, field, domain=[first, max(last, first + 1)], nice=False, padding=6) | {"axis": axis}


def _names(field: str, names: list[str]) -> Spec:
    return {"field": field, "type": "nominal", "title": None, "scale": {"domain": names}}


def _gutter(names: list[str]) -> int:
    """Room for the longest of these as an axis's label."""
    return 30 + 6 * min(max(map(len, names), default=0), 30)

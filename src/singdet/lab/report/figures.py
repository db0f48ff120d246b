"""The report's charts, as data URLs."""

import base64
import io
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from singdet.lab.training.records import Trial
from singdet.timeline import Array

BLUE, ORANGE, GREY = "#2b6cb0", "#e8833a", "#9aa3ad"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _panels(count: int, columns: int, height: float, **options: Any) -> tuple[Figure, list[Any]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(10, height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _png(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return data_url(picture.getvalue(), "image/png")


@rc_context(STYLE)
def curves(runs: dict[str, Trial], figures: dict[str, float]) -> str:
    """The paper's Figure 13, for one trial of each network."""
    figure, panels = _panels(len(runs), 4, 2.2, sharey=True)
    for axes, (name, trial) in zip(panels, runs.items(), strict=True):
        history = 100 * pd.DataFrame(trial.history, index=range(1, len(trial.history) + 1))
        for split, colour in (("train", GREY), ("valid", BLUE), ("test", ORANGE)):
            axes.plot(history[f"{split}_accuracy"], color=colour, label=split)
        test = history["test_accuracy"]
        axes.plot(
            trial.chosen_epoch, test[trial.chosen_epoch], "o", color="black", mfc="none", label="chosen epoch"
        )
        if test.notna().any():
            axes.plot(test.idxmax(), test.max(), "x", color="black", label="best test epoch")
        axes.axhline(
            figures.get(name, np.nan), color="black", ls=":", lw=1, label="published" if figures else None
        )
        axes.set(title=name, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supylabel("accuracy (%)", size=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return _png(figure)


@rc_context(STYLE)
def fusion(trials: list[Trial], published_range: tuple[float, float] | None) -> str:
    """The paper's Figure 14, with the loss that shows a failing trial."""
    figure, (left, right) = _panels(2, 2, 2.6)
    for trial in trials:
        if trial.status == "ok":
            left.bar_label(
                left.bar(
                    trial.number,
                    100 * trial.history[trial.chosen_epoch - 1]["test_accuracy"],
                    0.5,
                    color=BLUE,
                ),
                fmt="%.1f",
            )
        else:
            left.text(trial.number, 52, "diverged", rotation=90, ha="center")
        right.plot(range(1, len(trial.history) + 1), [epoch["train_loss"] for epoch in trial.history], ".-")
    if published_range:
        left.axhspan(
            *published_range, color=GREY, alpha=0.25, zorder=0, label="range of the published trials"
        )
        figure.legend(loc="outside upper left")
    left.set(
        xlabel="trial",
        ylabel="test accuracy (%)",
        ylim=(50, 104),
        xticks=range(len(trials)),
        xlim=(-0.7, len(trials) - 0.3),
    )
    right.set(xlabel="epoch", ylabel="training loss")
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _png(figure)


@rc_context(STYLE)
def search(trials: list[Trial], importance: dict[str, float]) -> str:
    figure, (left, right) = _panels(2, 2, 3.2)
    for status, style, colour in (("pruned", "x", GREY), ("ok", "o", BLUE)):
        points = [
            (t.number, 100 * t.scores["valid_accuracy"]) for t in trials if t.status == status and t.scores
        ]
        left.plot(
            *np.reshape(points, (-1, 2)).T,
            style,
            color=colour,
            label="complete" if status == "ok" else status,
        )
    best = np.fmax.accumulate(
        [100 * t.scores["valid_accuracy"] if t.status == "ok" else np.nan for t in trials]
    )
    left.step([t.number for t in trials], best, where="post", color=ORANGE, label="best so far")
    left.set(xlabel="trial (0 has the paper's settings)", ylabel="valid accuracy (%)")
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.legend()
    right.barh(list(importance)[::-1], list(importance.values())[::-1], color=BLUE)
    right.set(
        xlabel="importance for the first epoch's accuracy"
        if importance
        else "too few trials to rank settings"
    )
    return _png(figure)


@rc_context(STYLE)
def cost(seconds: "pd.Series[float]", accuracy: "pd.Series[float]") -> str:
    figure, (axes,) = _panels(1, 1, 4)
    order = accuracy.sort_values(ascending=False).index
    for rank, name in enumerate(order):
        axes.plot(seconds[name], 100 * accuracy[name], "osD^vPX"[rank % 7], label=name)
    axes.set(xlabel="training seconds for one trial, members included", ylabel="clip accuracy (%)", xlim=0)
    figure.legend(loc="outside right upper")
    return _png(figure)


@rc_context(STYLE)
def shared_errors(wrong: dict[str, Array]) -> str:
    """Of the clips that either of two methods gets wrong, the share that both do."""
    table = np.array(
        [[(a & b).sum() / max((a | b).sum(), 1) for b in wrong.values()] for a in wrong.values()]
    )
    figure, (axes,) = _panels(1, 1, 1.5 + 0.35 * len(wrong))
    axes.imshow(table, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(table):
        axes.text(
            column,
            row,
            f"{100 * share:.0f}",
            ha="center",
            va="center",
            color="white" if share > 0.6 else "black",
        )
    axes.set_xticks(range(len(wrong)), list(wrong), rotation=30, ha="right")
    axes.set_yticks(range(len(wrong)), list(wrong))
    return _png(figure)


@rc_context(STYLE)
def stress(table: pd.DataFrame) -> str:
    titles = {
        "level_db": "level (dB)",
        "voice_ratio_db": "voice over accompaniment (dB)",
        "vibrato_semitones": "vibrato (semitones)",
    }
    figure, panels = _panels(table["test"].nunique(), 3, 2.8)
    for axes, (test, rows) in zip(panels, table.groupby("test", sort=False), strict=True):
        tones = test == "vibrato_semitones"
        for method, line in rows.groupby("method"):
            axes.plot(
                line["value"], 100 * (1 - line["accuracy"] if tones else line["accuracy"]), ".-", label=method
            )
        axes.set(
            xlabel=titles[str(test)],
            ylabel="false vocals (%)" if tones else "frame accuracy (%)",
            title=rows["test_data"].iloc[0],
        )
        axes.set(
            xticks=rows["value"].unique(),
            ylim=(-3, 103) if tones else (min(50, 100 * rows["accuracy"].min() - 2), 101),
        )
    panels[0].legend()
    return _png(figure)

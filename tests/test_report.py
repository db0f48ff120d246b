"""The report of a small study, in a browser and as files."""

import json
import re
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
import vl_convert

from helpers import TINY, make_project, open_chromium, run, stage, wait_for, write, write_audio
from singdet.lab import datasets
from singdet.lab.evaluation import results
from singdet.lab.project import reading
from singdet.lab.runs import plan

HOSTILE = "=1+1 <img src=x onerror=alert(1)> 50% & $_"
NETWORK = {"method": "scnn", "features": "stft", "optimizer": "adam", "dropout": 0.1}
FOREST = {"method": "lehner2013", "features": "coarse"}
PARAMS = TINY | {
    "data": {"name": "mine", "reader": "labelled", "root": "data/mine"},
    "corpora": {"demo": {"root": "data/demo"}},
    "features": {
        "stft": {"kind": "stft", "log": True},
        "coarse": {"kind": "stack", "hop_samples": 3200, "parts": [{"kind": "mfcc", "coefficients": 12}]},
    },
    "train": TINY["train"] | {"epochs": 6},
    "models": {"scnn": NETWORK, "lehner2013": FOREST},
    "ensembles": {"mean": {"kind": "vote", "soft": True, "members": ["scnn", "lehner2013"]}},
}
RUNS = ["scnn", "lehner2013", "mean", "majority"]


def write_corpus(root, scratch):
    """The demo's songs as a user's own, with a column of genres and a song whose name is hostile."""
    songs = {"train": 6, "valid": 3, "test": 9}
    write(scratch / "demo.json", json.dumps({"seed": 1, "songs": songs, "seconds": 12}))
    rows = [("lost song", 0, 1, "sing", "train", "folk")]
    for number, track in enumerate(datasets.find("demo").read(scratch).tracks):
        recording, name = track.load(), HOSTILE if track.name == "test 0" else track.name
        write_audio(root / f"{name}.wav", recording.samples)
        genre = "</script>jazz" if number % 2 else "folk"
        rows += [(name, *span, "sing", track.split, genre) for span in recording.vocals]
    columns = ["file", "start", "end", "label", "split", "Genre"]
    pd.DataFrame(rows, columns=columns).to_csv(root / "labels.csv", index=False)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("report") / "project", PARAMS)
    write_corpus(folder / "data/mine", folder.parent)
    run(["dvc", "repro", "report"], folder)
    return folder


@pytest.fixture(scope="module")
def summary(done):
    table = results.summarise(results.read(done / results.TABLE))
    return table[table["test_data"] == "mine"].set_index(["task", "run"]).sort_index()


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium, done):
    """A copy of the page, away from all other files."""
    shutil.copy(done / "reports/index.html", done.parent)
    chromium.get((done.parent / "index.html").as_uri())
    show(chromium, 1280, "light")
    return chromium


def show(page, width, scheme):
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    drawn = "return document.body.dataset.drawn === `${document.body.clientWidth} ${arguments[0]}`"
    wait_for(lambda: page.execute_script(drawn, scheme == "dark"), 30)


def find(page, selector):
    """Scrolled clear of the menu, so that it can be clicked."""
    element = page.find_element("css selector", selector)
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def each(page, selector, expression="e.textContent"):
    return page.execute_script(
        f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector
    )


def choose(page, selector, text):
    from selenium.webdriver.support.select import Select

    Select(find(page, selector)).select_by_visible_text(text)


def column(page, block, number):
    cell = f"#block-{block} tbody tr:not([hidden]) td:nth-child({number})"
    return each(page, cell, "(e.querySelector('b') ?? e).textContent")


@pytest.mark.parametrize("task", ["clip", "frame"])
def test_the_findings_agree_with_the_results(page, summary, task):
    rows, text = summary.loc[task].loc[RUNS], find(page, f"#findings-{task}").text
    valid, test = 100 * rows["valid_accuracy"], 100 * rows["accuracy"]
    leader, member = valid.drop("majority").idxmax(), max(RUNS[:2], key=lambda n: (valid[n], test[n]))
    low, high = 100 * rows.loc[leader, ["accuracy_low", "accuracy_high"]]
    assert (
        f"{leader} is the best on valid, with {valid[leader]:.1f}%, and scores {test[leader]:.1f}% on test "
        f"(95% interval {low:.1f} to {high:.1f})."
    ) in text
    lead = test[leader] - test["majority"]
    assert f"{lead:.1f} points above the baseline majority ({test['majority']:.1f}%)" in text
    gain = re.search(rf"over {member}, its best member: mean (\S+)\.", text)[1].replace("\N{MINUS SIGN}", "-")
    assert float(gain) == pytest.approx(test["mean"] - test[member], abs=0.051)
    assert "On 9 test songs" in text


def test_tables_sort_and_filter(page, summary):
    by_accuracy = "#block-leaderboard_frame th:nth-child(3) button"
    scores = [f"{100 * value:.1f}" for value in sorted(summary.loc["frame"]["accuracy"])]
    find(page, by_accuracy).click()
    assert column(page, "leaderboard_frame", 3) == scores[::-1]
    find(page, by_accuracy).click()
    assert column(page, "leaderboard_frame", 3) == scores
    for _ in range(2):  # the leader has no p, and its dash goes last both ways
        find(page, "#block-leaderboard_frame th:nth-child(5) button").click()
        assert column(page, "leaderboard_frame", 5)[-1] == "\N{EN DASH}"
    find(page, "#block-leaderboard_frame th button").click()
    assert column(page, "leaderboard_frame", 1) == sorted(RUNS)

    choose(page, "#block-errors_frame_by_song select", "mean")
    assert column(page, "errors_frame_by_song", 1) == ["mean"] * 9
    choose(page, "#block-errors_frame_by_song select", "all methods")
    find(page, "#block-errors_frame_by_song input").send_keys("ONERROR")
    assert column(page, "errors_frame_by_song", 2) == [HOSTILE] * len(RUNS)


def test_any_methods_mistakes_play_and_lead_to_the_timeline(page, summary):
    for name in RUNS:
        choose(page, "#mistakes select", name)
        for task, seconds in (("clip", 2), ("frame", 4)):
            players = f"[data-task={task}] audio"
            wait_for(lambda players=players: all(each(page, players, "e.readyState")), 20)
            lengths = each(page, players, "e.duration")
            assert bool(lengths) == (summary.loc[task, name]["accuracy"] < 1)
            assert lengths == pytest.approx([seconds] * len(lengths), abs=0.2)  # MP3 pads to whole frames
    assert all(each(page, "img", "e.naturalWidth"))
    says_vocal = summary.loc["frame", "majority"]["recall"] == 1
    words = "Truth: no vocal. Prediction: vocal." if says_vocal else "Truth: vocal. Prediction: no vocal."
    assert set(each(page, "[data-task=frame] figcaption b")) == {words}

    link = find(page, "[data-task=frame] figure:last-child a")
    link.click()  # also the gesture without which a browser plays nothing
    assert link.text.startswith(each(page, "#songs option:checked")[0] + ", ")
    assert each(page, ".lanes .current") == ["truth", "majority"] and len(each(page, ".lanes .spot")) == 2
    page.execute_script("document.querySelector('audio').play()")
    wait_for(lambda: each(page, "audio", "e.currentTime")[0] > 0, 20)


def test_a_timeline_shows_the_errors_that_were_counted(page, done):
    counted = pd.read_csv(done / "reports/tables/errors_frame_by_song.csv").set_index(["Song", "Method"])
    choose(page, "#songs select", "test 3")
    names = each(page, ".lanes > span:not(.axis)")[2:]
    for kind, title in (("missed", "Vocal missed count"), ("false", "False vocal count")):
        widths = f"[...e.querySelectorAll('.{kind}')].reduce((sum, bar) => sum + bar.width.baseVal.value, 0)"
        assert each(page, ".lanes svg", widths)[1:] == [counted.loc[("test 3", n), title] for n in names]


def test_charts_fit_a_phone_and_follow_dark_mode(page):
    inks = []
    for width, scheme in ((1280, "light"), (390, "dark")):
        show(page, width, scheme)
        assert page.execute_script("return document.documentElement.scrollWidth") <= width
        assert min(each(page, ".chart", "e.querySelectorAll('.role-mark > *').length")) > 0
        assert each(page, "[data-chart=roc]", "e.scrollWidth <= e.clientWidth") == [True]
        inks += set(each(page, ".chart text", "e.getAttribute('fill')"))
    assert inks == ["#1c232b", "#dfe4ea"]
    bold = "[data-chart=roc] path[stroke-width='3']"
    assert not each(page, bold)
    choose(page, "#block-roc select", "scnn")
    wait_for(lambda: len(each(page, bold)) == 2, 20)  # on clips and on frames
    assert not [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]


def test_the_page_says_what_it_shows_and_keeps_names_as_text(page):
    text = page.execute_script("return document.body.textContent")
    assert page.title == "singdet on mine" and HOSTILE in each(page, "#songs option")
    assert not each(page, "img[src=x]")
    assert column(page, "errors_clip_by_genre", 2) == ["</script>jazz", "folk"]
    for part in ("Table 2", "Table 4", "Table 5", "Table 6", "Figure 13", "scnn, on clips", "lost song"):
        assert part in text
    assert "a random forest" in find(page, "#block-leaderboard_clip").text
    assert "ublished" not in text  # nothing was published for this corpus


def test_every_figure_and_table_is_a_linked_file_and_marked_if_synthetic(done):
    reports = done / "reports"
    linked = set(re.findall(r'href="((?:figures|tables)/.*?)"', (reports / "index.html").read_text("utf-8")))
    assert linked == {f"{f}/{path.name}" for f in ("figures", "tables") for path in (reports / f).iterdir()}
    for name in ("accuracy", "roc", "precision_recall", "training", "cost", "shared_errors"):
        assert "scnn" in " ".join(ElementTree.parse(reports / f"figures/{name}.svg").getroot().itertext())
        assert (reports / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    # Only the tables that show the second corpus have synthetic results.
    marked = {path.stem for path in reports.glob("*/*-synthetic.*")}
    assert marked == {
        f"{name}-synthetic" for name in ("across_corpora_clip", "across_corpora_frame", "corpora")
    }
    assert "(synthetic data)" in (reports / "tables/across_corpora_clip-synthetic.tex").read_text("utf-8")
    assert f"'{HOSTILE}" in set(pd.read_csv(reports / "tables/errors_clip_by_song.csv")["Song"])


@pytest.mark.parametrize("task", ["clip", "frame"])
def test_errors_by_song_and_genre_and_the_plots_add_up_to_the_results(done, summary, task):
    expected = summary.loc[task].loc[RUNS]
    for split in ("song", "genre"):
        table = pd.read_csv(done / f"reports/tables/errors_{task}_by_{split}.csv")
        totals = table.groupby("Method")[["Vocal missed count", "False vocal count"]].sum().loc[RUNS]
        assert totals.to_numpy().tolist() == expected[["vocal_missed", "false_vocal"]].to_numpy().tolist()
    cells = pd.read_csv(done / "reports/plots/confusion.csv").query("task == @task")
    missed = cells.query("truth == 'vocal' and prediction == 'no vocal'").set_index("run")["count"]
    assert list(missed[RUNS]) == list(expected["vocal_missed"])
    roc = pd.read_csv(done / "reports/plots/roc.csv").query("task == @task and run == 'scnn'")
    area = (roc["false_vocal_rate"].diff() * roc["recall"].rolling(2).mean()).sum()
    assert area == pytest.approx(expected.loc["scnn", "auc"], abs=0.01)


def test_dvc_plots_draws_the_curves_and_the_confusion_matrices(done):
    plots = json.loads(run(["dvc", "plots", "show", "--json"], done).stdout)["data"]
    drawn = {
        name: set(ElementTree.fromstring(vl_convert.vegalite_to_svg(found[0]["content"])).itertext())
        for name, found in plots.items()
    }
    assert {"on clips", "valid_accuracy"} <= drawn["reports/curves/scnn.csv"]
    for name in ("roc", "precision_recall"):
        assert {"frames of mine, workspace", "lehner2013"} <= drawn[f"reports/plots/{name}.csv"]
    # DVC gives numbers as text, by which a curve's points would be joined out of order.
    svg = vl_convert.vegalite_to_svg(plots["reports/plots/roc.csv"][0]["content"])
    paths = re.findall(r'aria-roledescription="line mark" d="(.*?)"', svg)
    across = [[float(x) for x in re.findall(r"[ML]([\d.]+),", path)] for path in paths]
    assert len(across) == 2 * len(RUNS) and all(xs == sorted(xs) for xs in across)
    assert {"mean: clips of mine, workspace", "no vocal"} <= drawn["reports/plots/confusion.csv"]


def test_a_changed_genre_changes_no_key(done, tmp_path):
    folder = shutil.copytree(done, tmp_path / "project")
    table = folder / "data/mine/labels.csv"
    table.write_text(table.read_text("utf-8").replace("folk", "polka"), "utf-8")
    keys = {path: path.read_bytes() for path in folder.glob("build/keys/models/*.json")}
    stage(folder, "preprocess")
    stage(folder, "keys", "models")
    assert "polka" in (folder / "build/corpora/main/corpus.json").read_text("utf-8")
    assert keys and keys == {path: path.read_bytes() for path in keys}


def test_each_asset_makes_the_report_stale_and_nothing_else(done, tmp_path, monkeypatch):
    monkeypatch.chdir(done)
    assets = shutil.copytree(plan.PACKAGE / "lab/report/assets", tmp_path / "lab/report/assets")
    monkeypatch.setattr(plan, "PACKAGE", tmp_path)
    config = reading.load()
    before = plan.documents(config)
    assert {path.suffix for path in assets.iterdir()} == {".html", ".css", ".js"}
    for path in assets.iterdir():
        write(path, path.read_bytes() + b"\n")
        after = plan.documents(config)
        assert [name for name in after if after[name] != before[name]] == ["report"]
        before = after

"""What the report says of results that are made up for the purpose, and how it writes them to files."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from singdet.lab.evaluation import results
from singdet.lab.report import cells, exports, figures, findings, tables
from singdet.lab.report.standing import Standing
from singdet.lab.report.study import Search
from singdet.lab.training.records import Trial


def standing(scores, songs=12):
    """`scores` holds each run's accuracy on valid and on each test song; None if it diverged."""
    rows, counts = [], []
    for name, (valid, test) in scores.items():
        row = {"run": name, "method": name, "trial": 0, "train_data": "a", "test_data": "a", "task": "clip"}
        if test is None:
            rows.append(row | {"status": "diverged"})
            continue
        by_song = np.resize(test, songs)
        rows.append(row | {"status": "ok", "valid_accuracy": valid, "accuracy": by_song.mean()})
        counts += [row | {"song": n, "group": n, "n": 100, "right": 100 * s} for n, s in enumerate(by_song)]
    summary = results.summarise(pd.DataFrame(rows).reindex(columns=results.COLUMNS))
    return Standing("clip", summary, pd.DataFrame(counts), frozenset({"majority", "tool"}))


def said(*arguments, ensembles=None, searches=(), **options):
    found = findings.of_task(standing(*arguments, **options), ensembles or {}, list(searches))
    return " ".join(found).replace("`", "").replace(cells.MINUS, "-")


def search(*roles, winner=0, status="ok", settings=3):
    trials = [
        Trial(
            number=n,
            seed=0,
            status=status,
            history=[{"valid_accuracy": 0.5}],
            scores={"valid_accuracy": 0.9 if n == winner else 0.5},
            facts={"role": role, "settings": {}},
        )
        for n, role in enumerate(roles)
    ]
    return Search("a", "a_tuned", trials, 1, tuple((f"setting{n}", 1 / settings) for n in range(settings)))


def test_the_leader_is_chosen_on_valid_and_tested_against_the_rest():
    text = said(
        {
            "lucky": (0.8, 0.95),
            "chosen": (0.9, 0.9),
            "close": (0.85, [0.85, 0.94]),
            "weak": (0.7, 0.7),
            "majority": (0.5, 0.5),
            "tool": (0.99, [0.87, 0.95]),
        }
    )
    assert text == (
        "chosen is the best trained method on valid, with 90.0%, and scores 90.0% on test "
        "(95% interval 90.0 to 90.0). "
        "On 12 test songs, it cannot be told from close. It is better than weak. It is worse on test than "
        "lucky. chosen is 1.0 points below the baseline tool (91.0%), which could be chance. "
        "It is 40.0 points above the baseline majority (50.0%)."
    )


def test_too_few_songs_give_no_interval_and_no_test():
    scores = {"a": (0.9, 0.9), "b": (0.9, 0.6), "majority": (0.5, 0.5)}
    text = said(scores, songs=4)
    assert "95%" not in text and "There is no interval" in text and "no paired test" in text
    assert "ties on valid with b" in text
    # Two rivals need 2 * 2 / 2**songs below 0.05.
    for songs, expected in ((4, set()), (6, {"95% interval"}), (7, {"95% interval", "p"})):
        assert set(tables.leaderboard(standing(scores, songs))) & {"95% interval", "p"} == expected


def test_without_valid_scores_nothing_is_chosen_on_test():
    text = said({"a": (np.nan, 0.9), "b": (np.nan, 0.6), "majority": (0.5, 0.5)})
    assert "No method is named the best" in text and "from 60.0% to 90.0%" in text
    assert "No trained method has a score" in said({"a": (None, None), "majority": (0.5, 0.5)})


def test_an_ensemble_is_held_against_its_best_member_on_valid():
    scores = {"a": (0.9, 0.8), "b": (0.8, 0.9), "up": (0.7, 0.85), "down": (0.7, 0.7), "lost": (None, None)}
    text = said(scores, ensembles={name: ["a", "b"] for name in ("up", "down", "lost")})
    assert "over a, their best member: up +5.0, down -10.0. Every trial of lost diverged." in text
    assert "over b, its best member: up -5.0" in said(
        scores | {"b": (0.9, 0.9)}, ensembles={"up": ["a", "b"]}
    )


def test_tuning_says_what_it_gained_and_where_the_winner_came_from():
    scores, roles = {"a": (0.7, 0.7), "a_tuned": (0.8, 0.75)}, ("paper", "known", "sampled")
    for found, origin in (
        (search(*roles, winner=2), "the best of 3 search trials was sampled"),
        (search(*roles, winner=1), "the best of 3 search trials was given in params.yaml, not sampled"),
        (search(*roles, winner=0), "the best of 3 search trials was the untuned model"),
        (search(*roles, status="diverged"), "no trial of its search converged"),
        (search(), "its settings were given in params.yaml, without a search"),
    ):
        assert f"Tuning a gained 5.0 points on test; {origin}" in said(scores, searches=[found])
    assert "Tuning a lost 5.0" in said(scores | {"a": (0.7, 0.8)}, searches=[search()])
    assert "every trial of a diverged" in said(scores | {"a": (None, None)}, searches=[search()])
    assert "3 diverged" in tables.search(search(*roles, status="diverged")).to_csv()


def test_an_importance_takes_enough_trials():
    assert not search(*["sampled"] * 9).has_importance
    assert not search(*["sampled"] * 12, settings=12).has_importance
    found = search(*["sampled"] * 10)
    assert found.has_importance
    for drawing, word in (
        (figures.importance(found), "setting2"),
        (figures.search(found, "clip"), "sampled"),
    ):
        assert {word, "Synthetic data"} <= words_in(exports.as_svg(drawing, synthetic=True))


def test_a_fusion_shows_its_diverged_trials():
    trials = [Trial(number=0, seed=0, status="ok", history=[{"train_loss": 1}]), Trial(number=1, seed=0)]
    both = words_in(exports.as_svg(figures.fusion(trials, {0: 0.912}, (73, 92)), synthetic=False))
    assert {"91.2", "diverged", "published best"} <= both and "Synthetic data" not in both
    assert "diverged" in words_in(exports.as_svg(figures.fusion(trials[1:], {}, None), synthetic=False))


def test_the_lines_of_a_stress_test_are_named():
    tests = ("level_db", "vibrato_semitones")
    rows = [(name, test, value, "a", 0.9) for name in "xy" for test in tests for value in (0, 0.25, 12)]
    table = pd.DataFrame(rows, columns=["method", "test", "value", "test_data", "accuracy"])
    assert {"x", "y", "0.25", "12"} <= words_in(exports.as_svg(figures.stress(table), synthetic=False))


def words_in(svg):
    return set(ElementTree.fromstring(svg).itertext())


def test_nothing_of_nothing_is_a_dash():
    assert {str(cells.share(0, 0)), str(cells.errors(0, 0)), str(cells.percent(np.nan))} == {cells.NONE}
    right = np.zeros(5, bool)
    assert cells.NONE in words_in(
        exports.as_svg(figures.shared_errors({"a": right, "b": right}), synthetic=False)
    )


def test_files_keep_numbers_as_numbers_and_text_as_text():
    table = pd.DataFrame(
        {
            "@Song": ["=1+1", r"[a] \input{b} 5% & $_#"],
            "Gain": [cells.gain(-0.01234), cells.gain(np.nan)],
            "Range": [cells.interval(0.1, 0.2)] * 2,
        }
    )
    read = pd.read_csv(io.StringIO(exports.as_csv(table, synthetic=True)))
    first = {"'@Song": "'=1+1", "Gain": -1.234, "Range low": 10, "Range high": 20, "synthetic": True}
    assert read.iloc[0].to_dict() == first and np.isnan(read["Gain"][1])
    latex = exports.as_latex(table, "By a_b", synthetic=True).splitlines()
    assert r"\caption{By a\_b (synthetic data)}" in latex and r"\begin{tabular}{lrr}" in latex
    assert r"{[}a] \textbackslash{}input\{b\} 5\% \& \$\_\# & -- & 10.0 to 20.0 \\" in latex

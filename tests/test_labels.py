import json

import jams
import mir_eval
import pandas as pd
import pytest
import srt
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from helpers import singdet, write
from singdet import labels, plugins
from singdet.errors import LabelError
from singdet.labels._rows import RowError, to_segments
from singdet.timeline import Segments

FORMATS = plugins.names("singdet.labels")
SONG = Segments.of([(1.5, 62.25), (70, 80)], 90)
ROWS = [(0, 1.5, "nosing"), (1.5, 62.25, "sing"), (62.25, 70, "nosing"), (70, 80, "sing"), (80, 90, "nosing")]
CLEAN = "".join(f"{a} {b} {c}\n" for a, b, c in ROWS)

AS_PEOPLE_SAVE_THEM = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "tabs": CLEAN.replace(" ", "\t"),
    "commas and spaces": CLEAN.replace(" ", ", "),
    "decimal commas": CLEAN.replace(".", ","),
    "european spreadsheet": "sep=;\nStart;End;Label\n;;\n"
    + CLEAN.replace(".", ",").replace(" ", ";")
    + ";;\n",
    "quoted decimal commas": 'start,end,label\n"1,5","62,25",sing\n70,80,sing\n',
    "title": "Vocals of my song, take 2,,\n\nstart,end,label\n" + CLEAN.replace(" ", ","),
    "title without header": "My song\n" + CLEAN,
    "column order": "LABEL\tEnd (s)\tnotes\tStart (s)\nVocal\t62.25\tverse\t1.5\nSING\t80\t\t70\n",
    "label first": "sing 1.5 62.25\nsing 70 80\n",
    "durations": "onset,duration,class\n1.5,60.75,voice\n70,10,vox\n",
    "milliseconds": "start_ms,end_ms,label\n1500,62250,1\n70000,80000,TRUE\n",
    "clock": "0:01.5 1:02.25 singing\n00:01:10 1:20 singing\n",
    "audacity frequencies": "1.5\t62.25\tsing\n\\\t100.0\t3000.0\n70\t80\tsing\n\\\t-1\t-1\n",
    "synonyms": "0 1.5 Instrumental\n1.5 62.25 vocals\n62.25 70 no vocals\n70 80 1\n80 90 non-vocal\n",
    "spans alone, unsorted": "70\t80\t\n1.5\t62.25\t\n",
    "three decimals, unsorted": "70.000 80.000 sing\n1.500 62.250 sing\n",
    "comments and overrun": "# song.wav\n" + CLEAN + "90 200 nosing",
}

WRONG = {
    "0 5 sing\n5 9 guitar\n": "line 2: the label 'guitar' is unknown",
    "0 5 sing\n5 9 -1\n": "line 2: cannot read",
    "0 5 nosing\n14 12.1 sing\n": r"line 2: ends \(12.1 s\) before it starts \(14 s\); swap",
    "1500 62250 sing\n": "line 1: has vocals until 62250 s",
    "-3 5 sing\n": "line 1: has a negative",
    "0 9 sing\n5 20 nosing\n": "line 2: overlaps line 1",
    "0 5 sing\n6 9\n": "line 2: has no label",
    "start,end\n0,5\n5,9\n": "line 2: the rows have no labels and leave no gaps",
    "#VALUE!\t5\tsing\n6\t9\tsing\n": "line 1: cannot read",
    "5 5 sing\n": "line 1: marks a point",
    "0 5 nosing\n": "line 1: only some non-vocal spans",
    "O.5 5 sing\n6 9 sing\n": "line 1: cannot read",
    "0 5 sing\nnan 9 sing\n": "line 2: cannot read",
    "start,end,label\n1,5,62,25,sing\n": "line 2: has more cells",
    "1,5,62,25,sing\n": "line 1: cannot read",
    "start,end,label\n1:75,90,sing\n": "line 2: the start, '1:75', is not a time",
    "start,end,what\n0,5,guitar\n": "line 1: is 'what' the label",
    "t0,len,label\n1,5,sing\n": "line 1: cannot read",
    "start,end,label,class\n0,5,sing,nosing\n": "line 1: two columns",
    "file,start,end\na,0,5\nb,0,5\n": "lists several songs",
    "70.5\t80\tsing\n1,200\t1,310\tsing\n": "line 2: 1,200 could be 1.2 s or 1200 s",
    "start;end\n70;80\n1.200;1.310\n": "line 3: 1.200 could be",
    "\n\n": "has no labels",
    b"0 5 sing\n# caf\xe9\n": "line 2: is not UTF-8",
}


@pytest.mark.parametrize("case", AS_PEOPLE_SAVE_THEM)
@pytest.mark.parametrize("suffix", [".lab", ".CSV"])
def test_files_as_people_save_them(tmp_path, case, suffix):
    assert labels.read(write(tmp_path / f"song{suffix}", AS_PEOPLE_SAVE_THEM[case]), 90) == SONG


@pytest.mark.parametrize("text", WRONG)
def test_what_is_wrong_or_ambiguous_is_refused(tmp_path, text):
    with pytest.raises(LabelError, match=rf"song\.lab.*{WRONG[text]}"):
        labels.read(write(tmp_path / "song.lab", text), 90)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "song.lab").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(LabelError, match="50 MB"):
        labels.read(tmp_path / "song.lab", 90)


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(st.tuples(st.integers(0, 500_000), st.integers(0, 500_000)), max_size=6))
def test_everything_written_reads_back(name, pairs):
    vocals, module = Segments.of([(a / 100, b / 100) for a, b in pairs], 4500.123), labels.find(name)
    assert to_segments(module.parse(module.render(vocals)), 4500.123) == vocals


@pytest.mark.parametrize("name", FORMATS)
@given(st.data())
def test_a_mangled_file_is_read_or_explained(name, data):
    text = labels.find(name).render(SONG)
    at, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 9))
    mangled = text[:at] + data.draw(st.text('019.,;:-e "\t\n[]{}xs', max_size=4)) + text[at + length :]
    try:
        assert to_segments(labels.find(name).parse(mangled), 90).total_s <= 90
    except RowError as error:
        assert str(error)


def rendered(folder, name):
    module = labels.find(name)
    return str(write(folder / f"song{module.SUFFIX}", module.render(SONG)))


def test_the_tools_of_each_format_read_it(tmp_path):
    intervals, words = mir_eval.io.load_labeled_intervals(rendered(tmp_path, "lab"))
    assert [(*span, word) for span, word in zip(intervals, words, strict=True)] == ROWS
    assert mir_eval.io.load_labeled_intervals(rendered(tmp_path, "audacity"), delimiter="\t")[0].tolist() == [
        [1.5, 62.25],
        [70, 80],
    ]
    assert list(pd.read_csv(rendered(tmp_path, "csv")).itertuples(index=False, name=None)) == ROWS
    observations = jams.load(rendered(tmp_path, "jams"), validate=True).annotations[0].data
    assert [(o.time, o.time + o.duration, o.value) for o in observations] == ROWS
    grid = textgrid.openTextgrid(rendered(tmp_path, "textgrid"), includeEmptyIntervals=True)
    assert [tuple(entry) for entry in grid.getTier("vocals").entries] == ROWS
    cues = srt.parse(labels.find("srt").render(SONG))
    assert [(cue.start.total_seconds(), cue.end.total_seconds()) for cue in cues] == list(SONG)


@pytest.mark.parametrize("form", ["short_textgrid", "long_textgrid"])
def test_textgrids_from_other_tools(tmp_path, form):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", [(1, 2, 'say "3"')], 0, 90))
    grid.addTier(textgrid.PointTier("beats", [(1, "x")], 0, 90))
    grid.addTier(textgrid.IntervalTier("Vocals", [(*span, "sing") for span in SONG], 0, 90))
    grid.save(str(tmp_path / "song.TextGrid"), form, includeBlankSpaces=True)
    assert labels.read(tmp_path / "song.TextGrid", 90) == SONG


def test_score_pools_frames_across_formats(tmp_path):
    write(tmp_path / "truth/e\u0301.lab", "0 4 nosing\n4 10 sing\n10 99 nosing\n")
    write(tmp_path / "guess/\u00e9.csv", "start,end,label\n0,3,nosing\n3,8,sing\n8,10,nosing\n")
    write(tmp_path / "truth/b.lab", "0 2 sing\n2 10 nosing\n")
    write(tmp_path / "guess/b.txt", "")
    write(tmp_path / "guess/summary.csv", "file,status\n")
    found = json.loads(singdet("score", tmp_path / "truth", tmp_path / "guess").stdout)
    assert [found[key] for key in ("files", "n", "vocal_missed", "false_vocal", "accuracy")] == [
        2,
        2000,
        400,
        100,
        0.75,
    ]
    (tmp_path / "guess/b.txt").unlink()
    refusal = singdet("score", tmp_path / "truth", tmp_path / "guess", status=1)
    assert "b.lab: has no estimate" in refusal.stderr and not refusal.stdout

"""Other tools' files as estimates of a song that is vocal from 10 s to 20 s of its 30."""

import json

import pytest

from helpers import write
from singdet.errors import LabelError
from singdet.metrics import Counts
from singdet.scoring import pair_estimates, read_estimate, score_folders, score_pair

TRUTH = "0 10 nosing\n10 20 sing\n20 30 nosing\n"
WHISPER = [
    {"id": 0, "seek": 0, "start": 0.0, "end": 11.0, "text": " [Music]", "tokens": [1]},
    {"id": 1, "seek": 0, "start": 10.0, "end": 15.0, "text": " No", "tokens": [2]},
    {"id": 2, "seek": 0, "start": 15.0, "end": 15.0, "text": " one", "tokens": [3]},
    {"id": 3, "seek": 0, "start": 15.0, "end": 20.0, "text": " rows the boat", "tokens": [4]},
]


def srt(*cues):
    return "".join(
        f"{n}\n00:00:{start:02},000 --> 00:00:{end:02},000\n{words}\n\n"
        for n, (start, end, words) in enumerate(cues, start=1)
    )


RIGHT = {
    "segmenter.csv": "labels\tstart\tstop\nnoise\t0\t10\nmale\t10\t14\nfemale\t14\t20\nnoEnergy\t20\t30\n",
    "events.tsv": "filename\tonset\toffset\tevent_label\nx.wav\t10\t20\tFemale singing\n",
    "data frame.csv": ",start,end,confidence\n0,10.0,20.0,0.9\n",
    "regions.csv": "#,Name,Start,End,Length\nR1,vocal,0:10.000,0:20.000,0:10.000\n",
    "time and duration.csv": "time,duration,label\n10,10,sing\n",
    "thousands.csv": 'start_ms,end_ms,label\n"10,000","20,000",sing\n"20,000","30,000",nosing\n',
    "german thousands.csv": "Start (ms);End (ms)\n10.000;20.000\n",
    "decimal milliseconds.csv": "start_ms,end_ms,label\n500.000,600.000,no\n10000.000,20000.000,yes\n"
    "20000.000,30000.000,no\n",
    "transcript.csv": "start,end,text\n10,15,who rows\n15,20,the boat\n",
    "ranges.txt": "0:10-0:15 sing\n0:15 \u2013 0:18 sing\n18 to 20 sing\n",
    "dated title.txt": "take 2, exported 2026-03-01 12:30\n10 20 sing\n",
    "objects.json": '[{"start": 10, "end": 20.0, "speaker": "A"}]',
    "classes.json": '{"events": [{"onset": 20, "offset": 30, "is_vocal": false},'
    ' {"onset": "0:10", "offset": "0:20", "is_vocal": true}]}',
    "camel case.json": '[{"startMs": 10000, "durationMs": 10000}]',
    "pairs.json": "[[10, 20]]",
    "triples.json": '[["music", 20, 30], [10, 20, "speech"]]',
    "whisper.json": json.dumps({"text": "No one rows the boat", "segments": WHISPER}),
    "turns.rttm": "SPEAKER x 1 10.000 6.000 <NA> <NA> A <NA> <NA>\nSPEAKER x 1 15 5 <NA> <NA> B <NA> <NA>\n",
    "lyrics.srt": srt(
        (0, 9, "\u266a \u266a"),
        (9, 10, "(guitar solo)"),
        (10, 13, "<i>who rows</i>\nthe boat"),
        (13, 15, "[Music]\n1999"),
        (15, 18, "(oh, oh)"),
        (18, 20, "[woman singing]"),
        (20, 25, "[Applause]"),
    ),
    "short arrow.srt": srt((10, 15, "[singing]")) + srt((15, 20, "[singing]")).replace("-->", "->"),
    "no empty lines.srt": srt((0, 10, ""), (10, 20, "who rows")).replace("\n\n", "\n"),
    "lyrics.vtt": "WEBVTT - a song\nKind: captions\n\nNOTE made\nby hand\n\nSTYLE\n::cue { color: red }\n\n"
    "intro\n00:00.000 --> 00:10.000\n&#9834;\n\n"
    "00:10.000 --> 00:00:20.000 align:start line:0%\n<v Al>who rows\n",
    "lyrics.lrc": "[ti:Boat]\n[length: 0:30]\n[00:00.00]Instrumental\n"
    "[00:10.00][00:17]no\n[00:13:50]rows\n[00:20.00]",
    "offset.lrc": "[offset:+500]\n[00:10.50]who rows\n[00:20.50]\u266a\n",
    "words.lrc": "[00:10.00]<00:10.00>who <00:15.00>rows <00:20.00>\n",
}

REFUSED = {
    "error.txt": ("Error: the model failed to load\n", "line 1: cannot read"),
    "error.json": ('{"error": "no model"}', "should hold a list of spans"),
    "error.srt": ("Error: no model\n", "line 1: 'Error: no model' is not followed by times"),
    "error.lrc": ("[ti:Boat]\nwho rows\n", "line 2: cannot read"),
    "error.rttm": ("Error: no model\n", "line 1: cannot read"),
    "first row.txt": ("0:10~0:15\n0:17 0:20\n", "line 1: cannot read"),
    "one time.txt": ("verse 0:10\n0:17 0:20\n", "line 1: cannot read"),
    "no times.txt": ("nan nan sing\n17 20 sing\n", "line 1: cannot read"),
    "above the header.csv": ("10~15\nstart,end\n17,20\n", "line 1: comes before the header"),
    "no arrow.srt": (srt((10, 15, "who"), (15, 20, "rows")).replace("--> 00:00:20", "00:00:20"), "line 6"),
    "no times.srt": (srt((10, 15, "who")) + "2\nrows\n", "line 5: '2' is not followed by times"),
    "mistyped label.srt": (srt((10, 20, "sing"), (20, 30, "nosign")), "line 6: the label 'nosign'"),
    "caption.srt": (srt((10, 20, "who rows"), (20, 30, "[door]")), r"line 6: is '\[door\]' vocal"),
    "open end.lrc": ("[00:10.00]who\n[00:15.00]rows\n", "line 2: the last line has no end"),
    "hidden class.json": ('[{"start": 0, "end": 10, "kind": "music"}]', "segment 1: is 'kind' the label"),
    "two songs.tsv": ("filename\tonset\toffset\na.wav\t1\t2\nb.wav\t1\t2\n", "lists several songs"),
    "days.csv": ("start,end\n0.000115741,0.000231481\n", "line 2: no vocal span lasts"),
    "minutes.lab": ("0 0.167 nosing\n0.167 0.333 sing\n0.333 0.5 nosing\n", "line 3: the labels end at 0.5"),
    "milliseconds.txt": ("10000 20000 sing\n", "20000 s"),
    "samples.json": ('[{"start": 160000, "end": 320000}]', "320000 s"),
    "a longer song.lab": ("0 35 nosing\n35 45 sing\n", "45 s"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_other_tools_files(tmp_path, name):
    estimate = write(tmp_path / name, RIGHT[name])
    assert list(read_estimate(estimate, 30)) == [(10, 20)]
    assert score_pair(write(tmp_path / "truth.lab", TRUTH), estimate) == Counts(tp=1000, tn=2000)


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_understood_or_does_not_fit_is_refused(tmp_path, name):
    text, cause = REFUSED[name]
    estimate = write(tmp_path / name, text)
    with pytest.raises(LabelError, match=f"{name}.*{cause}"):
        read_estimate(estimate, 30)
    with pytest.raises(LabelError, match=f"{name}.*{cause}"):
        score_pair(write(tmp_path / "truth.lab", TRUTH), estimate)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", ""),
        ("a.json", "[]"),
        ("a.csv", "start,end\n"),
        ("a.vtt", "WEBVTT\n"),
        ("a.srt", srt((3, 8, "[Music]"))),
        ("a.lrc", "[00:00.00]\u266a\n"),
    ],
)
def test_estimates_without_vocals(tmp_path, name, text):
    truth = write(tmp_path / "truth.lab", TRUTH)
    assert score_pair(truth, write(tmp_path / name, text)) == Counts(fn=1000, tn=2000)


@pytest.mark.parametrize(
    ("reference", "estimate"),
    [
        ("10 20 sing", "10000 20000 sing"),
        ("10000 20000 sing", "10 20 sing"),
        ("10000 20000 sing", TRUTH),
        (TRUTH, "0 30000 nosing"),
        ("0 30 nosing", "0 0.5 nosing"),
    ],
)
def test_files_in_different_units_are_refused(tmp_path, reference, estimate):
    with pytest.raises(LabelError, match="in seconds"):
        score_pair(write(tmp_path / "a.lab", reference), write(tmp_path / "b.lab", estimate))


def test_a_few_early_vocals_fit_a_long_recording(tmp_path):
    reference = write(tmp_path / "a.lab", "0 5 sing\n5 3600 nosing\n")
    assert score_pair(reference, write(tmp_path / "b.txt", "0 5 sing")) == Counts(tp=500, tn=359_500)


def paired(folder, names, files, **options):
    for file in files:
        write(folder / file, TRUTH)
    found = pair_estimates(names, folder, **options)
    return [found[name].relative_to(folder).as_posix() for name in names]


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["albumA/01", "albumB/01", "01"], ["albumA/01.lab", "albumB/01.csv", "01.txt"]),
        (["albumA/01", "albumB/01"], ["out/albumA/01.lab", "out/albumB/01.lab"]),
        (["test/song", "other"], ["song.lab", "out/other.lab"]),
        (["song", "Mr. Cafe\u0301"], ["song.mp3.lab", "Mr. Caf\u00e9.lab"]),
        (["song.mp3", "song.flac"], ["song.mp3.lab", "song.flac.lab"]),
        (["song"], ["song.lab", "song.lrc"]),
    ],
)
def test_songs_pair_by_their_paths(tmp_path, names, files):
    assert paired(tmp_path, names, files) == files[: len(names)]


@pytest.mark.parametrize(
    ("names", "files", "cause"),
    [
        (["albumA/01"], ["albumB/01.lab"], "albumA/01: has no estimate"),
        (["01", "albumB/01"], ["albumB/01.lab"], "1 of 2 songs.*\n  01: has no estimate"),
        (
            ["albumA/01", "albumB/01"],
            ["01.lab"],
            "albumA/01: .*01.lab could also be the estimate of albumB/01",
        ),
        (["01"], ["albumA/01.lab", "albumB/01.lab"], "could both be its estimate"),
        (["01"], ["01.lab", "01.csv"], "could both be its estimate"),
    ],
)
def test_a_missing_or_ambiguous_estimate_is_refused(tmp_path, names, files, cause):
    with pytest.raises(LabelError, match=cause):
        paired(tmp_path, names, files)


def test_an_estimate_that_could_be_an_unscored_songs_is_refused(tmp_path):
    with pytest.raises(LabelError, match="could also be the estimate of train/01"):
        paired(tmp_path, ["test/01"], ["01.lab"], others=["train/01"])


def test_only_singdets_summary_is_passed_over(tmp_path):
    write(tmp_path / "summary of love.csv", TRUTH)
    write(tmp_path / "summary.2.csv", "file,status\n")
    assert list(score_folders(tmp_path, tmp_path)) == ["summary of love"]

"""Each reader, on a miniature tree in which the song has vocals from 2 s to 5 s of its 8."""

import gzip
import pickle
import sys
import types
from unittest import mock

import numpy as np
import pytest
import soundfile

from helpers import noise, singdet, write, write_audio
from singdet import plugins
from singdet.errors import LabelError, SingdetError
from singdet.lab import datasets
from singdet.lab.corpora import inspection, splits
from singdet.lab.corpora.corpus import cut_clips
from singdet.lab.datasets import Track
from singdet.lab.settings import Splits

LAB = "0 2 nosing\n2 5 sing\n5 8 nosing\n"
MONO, STEREO = noise(8), noise(8, channels=2)


def flags(hop_s, on):
    return "".join(f"{on if 2 <= (n + 0.5) * hop_s < 5 else 0}\n" for n in range(round(8 / hop_s) - 1))


def jamendo(root):
    write_audio(root / "audio/Mr. Caf\u00e9.flac", MONO)
    write(root / "labels/Mr. Cafe\u0301.lab", LAB)
    for split, text in (("train", "Mr. Caf\u00e9.ogg\r\n"), ("valid", "absent.mp3\n"), ("test", "")):
        write(root / "filelists" / split, text)


def unlabelled(root):
    write_audio(root / "any/song.flac", MONO)


def mir1k(root):
    write_audio(root / "Wavfile/amy_1_01.wav", STEREO)
    write(root / "vocal-nonvocalLabel/amy_1_01.vocal", flags(0.02, 1))


def ikala(root):
    write_audio(root / "Wavfile/10161_chorus.wav", STEREO)
    write(root / "PitchLabel/10161_chorus.pv", flags(0.032, "57.3 "))


def scheirer_slaney(root):
    write_audio(root / "wavfile/train/music/1.wav", MONO)
    write_audio(root / "wavfile/train/speech/1.wav", MONO)
    write(root / "mvlabfile/training/music/1.lab", "# e:/1\n0 2 mus\n2 3 vox\n5 3 mus\n")


def medleydb(root):
    write_audio(root / "Audio/A_B/A_B_MIX.wav", MONO)
    write(
        root / "Metadata/A_B_METADATA.yaml",
        "artist: A\nstems:\n S01: {instrument: violin}\n S02: {instrument: [choir, tuba]}\n",
    )
    rows = "".join(f"{t:.4f},0.9,{0.5 if 2 <= t < 5 else 0.49}\n" for t in np.arange(0, 8, 0.0464))
    write(root / "Annotations/v2/A_B_ACTIVATION_CONF.lab", "time,S01,S02\n" + rows)
    write(root / "Annotations/original/A_B_ACTIVATION_CONF.lab", "superseded")


def rwc_popular(root):
    write_audio(root / "audio/rwc-p-m02/1.wav", noise(9))
    rows = "0\tb\r\n1\tunknown\r\n2\ts:guitar\r\n3\tm:withf \r\n4\t f\r\n6\tn\r\n9\te\r\n"
    write(root / "annotations/AIST/RM-P017.VOCA_INST.TXT", rows)


def dali(root):
    write_audio(root / "audio/4b19.flac", MONO)
    module = types.ModuleType("DALI.Annotations")
    module.Annotations = type("Annotations", (), {"__module__": module.__name__})
    song = module.Annotations()
    song.info, song.annotations = (
        {"artist": "A"},
        {"annot": {"words": [{"time": [2, np.float64(3)]}, {"time": [3.2, 5]}]}},
    )
    with mock.patch.dict(sys.modules, {"DALI": module, "DALI.Annotations": module}):
        write(root / "annotations/4b19.gz", gzip.compress(pickle.dumps(song, 2)))


def stems(root):
    times = np.arange(len(MONO)) / 16000
    write_audio(root / "train/A - B/vocals.wav", noise(8, 1) * np.where((times >= 2) & (times < 5), 1, 0.003))
    write_audio(root / "train/A - B/drums.wav", MONO)


def labelled(root):
    write_audio(root / "album/song.flac", MONO)
    write(root / "album/song.txt", "2\t5\tvocal\n")


def clips(root):
    write_audio(root / "test/Vocal/7_1.wav", MONO)
    write_audio(root / "test/non_vocal/7_2.wav", MONO)


def demo(root):
    write(root / "demo.json", '{"seed": 0, "songs": {"test": 1}, "seconds": 8}')


fma = clips
VOCALS = {"unlabelled": [], "clips": [0, 8], "fma": [0, 8], "demo": None}


def load_all(name, root):
    return [track.load() for track in datasets.find(name).read(root).tracks]


@pytest.mark.parametrize("name", plugins.names(datasets.__name__))
def test_contract(name, tmp_path):
    globals()[name](tmp_path)  # a new reader needs a function above
    write(tmp_path / "._resource fork.wav", "not audio")
    reader = datasets.find(name)
    tracks = reader.read(tmp_path).tracks
    assert reader.CREDIT and isinstance(reader.SYNTHETIC, bool)
    assert len({track.name for track in tracks}) == len(tracks)
    assert {track.split for track in tracks} <= {None, *datasets.SPLITS}
    recordings = [track.load() for track in tracks]
    for recording, again in zip(recordings, load_all(name, tmp_path), strict=True):
        assert recording.samples.shape == (128000,) and recording.vocals.duration_s == 8
        assert recording.voice is None or recording.voice.shape == (128000,)
        assert (recording.samples == again.samples).all()
    (vocals,) = [recording.vocals for recording in recordings if recording.vocals or name == "unlabelled"]
    if expected := VOCALS.get(name, [2, 5]):
        assert np.ravel(vocals.spans) == pytest.approx(expected, abs=0.04)
    with pytest.raises(SingdetError, match="nowhere"):
        reader.read(tmp_path / "nowhere")


def test_jamendos_older_layout(tmp_path):
    write_audio(tmp_path / "valid/song.flac", MONO)
    for name in ("song", "absent"):
        write(tmp_path / f"jamendo_lab/{name}.lab", LAB)
    listing = datasets.find("jamendo").read(tmp_path)
    assert [(t.split, list(t.load().vocals)) for t in listing.tracks] == [("valid", [(2, 5)])]
    assert listing.missing == ["absent"]


def test_rwc_2_with_japanese_labels_and_its_other_collections(tmp_path):
    for name in ("RWC-P/RWC_P001", "RWC-J/RWC_J001"):
        write_audio(tmp_path / f"{name}.wav", MONO)
    rows = "0\ts:\u5c3a\u516b\r\n2\t\u3000f\r\n3\t\uff4d\r\n5\tb\r\n8\te\r\n"
    write(tmp_path / "AIST_RWC-MDB-P-2001_VOCA_INST/RM-P001.VOCA_INST.TXT", rows.encode("cp932"))
    metadata = "RWCID;CollID;PieceNo;Title;Artist\nRWC_P001;P;1;One;A Singer\nRWC_J001;J;1;Two;A Trio\n"
    write(tmp_path / "rwc-annotations/metadata.csv", metadata)
    (track,) = datasets.find("rwc_popular").read(tmp_path).tracks
    assert (track.name, track.artist, list(track.load().vocals)) == ("RM-P001", "A Singer", [(2, 5)])


def test_medleydb_tracks_without_activations(tmp_path):
    for name, instrumental, instrument in (
        ("Trio_Live", "yes", "Main System"),
        ("Singer_Live", "no", "female singer"),
        ("Choir_Afar", "no", "Main System"),
    ):
        write_audio(tmp_path / f"V2/{name}/{name}_MIX.wav", MONO)
        about = f"artist: A\ninstrumental: '{instrumental}'\nstems:\n S01: {{instrument: {instrument}}}\n"
        write(tmp_path / f"V2/{name}/{name}_METADATA.yaml", about)
    with pytest.raises(LabelError, match="has no _ACTIVATION_CONF"):
        datasets.find("medleydb").read(tmp_path)
    medleydb(tmp_path)
    listing = datasets.find("medleydb").read(tmp_path)
    assert {track.name: len(track.load().vocals) for track in listing.tracks} == {"A_B": 1, "Trio_Live": 0}
    assert listing.left_out == ["Choir_Afar", "Singer_Live"]
    findings = inspection.inspect(listing, Splits(split_by="song"))
    assert "Singer_Live is left out, because the corpus has no labels for it" in findings.notes


def test_lyrics_label_a_song_only_if_nothing_else_does(tmp_path):
    labelled(tmp_path)
    write(tmp_path / "album/song.lrc", "[00:01.00]who rows\n[00:07.00]\n")
    assert list(load_all("labelled", tmp_path)[0].vocals) == [(2, 5)]
    (tmp_path / "album/song.txt").unlink()
    assert list(load_all("labelled", tmp_path)[0].vocals) == [(1, 7)]
    write(tmp_path / "labels.csv", "file,start,end\nsong,3,4\n")
    assert list(load_all("labelled", tmp_path)[0].vocals) == [(3, 4)]


def test_one_table_for_all(tmp_path):
    for name in ("x/a", "y/a", "#1 Cafe\u0301"):
        write_audio(tmp_path / f"{name}.wav", MONO)
    rows = "Song;Start;End;Label;Split\nx\\a.wav;2;5;sing;Training\n"
    rows += "y/a;0;8;nosing;val\n#1 Caf\u00e9.mp3;0:01,5;3;sing;test\n"
    write(tmp_path / "labels.csv", rows)
    found = {
        t.name: (t.split, list(t.load().vocals)) for t in datasets.find("labelled").read(tmp_path).tracks
    }
    assert found == {"x/a": ("train", [(2, 5)]), "y/a": ("valid", []), "#1 Caf\u00e9": ("test", [(1.5, 3)])}
    write(tmp_path / "labels.csv", rows + "a.wav;6;7;sing;\n")
    with pytest.raises(LabelError, match=r"line 5: 'a' could be x/a or y/a"):
        load_all("labelled", tmp_path)
    write(tmp_path / "labels.csv", "file,start,end\nx/a,2,5\n")
    with pytest.raises(LabelError, match="has no row for"):
        load_all("labelled", tmp_path)


def test_audio_without_labels_or_with_two_that_differ_is_refused(tmp_path):
    labelled(tmp_path)
    write(tmp_path / "album/song.lab", LAB)
    assert list(load_all("labelled", tmp_path)[0].vocals) == [(2, 5)]
    write(tmp_path / "album/song.lab", "0 8 sing")
    with pytest.raises(LabelError, match="label one song differently"):
        load_all("labelled", tmp_path)
    write_audio(tmp_path / "a new song.wav", MONO)
    with pytest.raises(LabelError, match=r"a new song\.wav: has no label file"):
        load_all("labelled", tmp_path)


def test_a_dali_pickle_cannot_run_code(tmp_path):
    dali(tmp_path)
    write(tmp_path / "annotations/4b19.gz", gzip.compress(f"cos\nmkdir\n(V{tmp_path}/made\ntR.".encode()))
    with pytest.raises(LabelError, match=r"asks to run os\.mkdir"):
        load_all("dali", tmp_path)
    assert not (tmp_path / "made").exists()


TRACKS = [
    Track(f"song {n}", None, None, f"Artist {n % 10}".swapcase() if n % 3 else f"Artist {n % 10}")
    for n in range(40)
]


def test_drawn_splits_keep_each_artist_on_one_side():
    assigned = splits.assign(TRACKS, Splits(valid=0.1, test=0.2))
    assert len(set(assigned)) == 10
    assert [sum(split == name for _, split in assigned) for name in datasets.SPLITS] == [28, 4, 8]


def test_folds_test_every_artist_once():
    folds = [splits.assign(TRACKS, Splits(folds=5, fold=fold)) for fold in range(5)]
    for splits_of_track in zip(*folds, strict=True):
        assert sorted(split for _, split in splits_of_track) == ["test", "train", "train", "train", "valid"]
    assert all(len(set(fold)) == 10 for fold in folds)


def test_a_missing_valid_split_is_drawn_from_train_alone():
    tracks = [Track(f"{n}", None, "test" if n < 5 else "train") for n in range(25)]
    found = [split for _, split in splits.assign(tracks, Splits())]
    assert found[:5] == ["test"] * 5 and sorted(found[5:]) == ["train"] * 17 + ["valid"] * 3


def test_check_finds_leaks_and_missing_files(tmp_path):
    song = noise(12) * np.repeat(np.random.default_rng(0).random(48), 4000)
    for name, samples in {
        "train/a.wav": song,
        "test/b.ogg": song / 2,
        "valid/c.wav": noise(12, 1),
        "valid/d.wav": MONO,
    }.items():
        write(tmp_path / f"{name[:-4]}.lab", LAB)
        with soundfile.SoundFile(tmp_path / name, "w", 16000, 1) as file:
            file.artist = "Same" if name[-5] in "ac" else name
            file.write(samples)
    (tmp_path / "valid/d.lab").rename(tmp_path / "valid/gone.lab")
    report = singdet("data", "check", "labelled", tmp_path, status=1, folder=tmp_path).stdout
    for expected in (
        "are the same recording",
        "artist same is in train and valid",
        "no audio for valid/gone",
        "d.wav: has no label",
        "25%",
    ):
        assert expected in report
    assert report.count("same recording") == 1


def test_jamendos_clip_counts(real_data):
    listing, counts = datasets.find("jamendo").read(real_data / "jamendo"), {s: [] for s in datasets.SPLITS}
    for track in listing.tracks:
        counts[track.split] += [vocal for _, vocal in cut_clips(track.load().vocals)]
    assert {split: len(found) for split, found in counts.items()} == {
        "train": 7263,
        "valid": 2286,
        "test": 1840,
    }
    assert sum(counts["test"]) == 831 and len(listing.missing) == 23


@pytest.mark.parametrize(
    ("name", "count", "artists"), [("mir1k", 2000, 19), ("scheirer_slaney", 101, 1), ("medleydb", 3, 1)]
)
def test_real_corpora(real_data, name, count, artists):
    tracks = datasets.find(name).read(real_data / name).tracks
    assert (len(tracks), len({track.artist for track in tracks})) == (count, artists)
    vocals = [track.load().vocals for track in tracks[:: 1 + count // 20]]
    assert 0.2 < sum(v.total_s for v in vocals) / sum(v.duration_s for v in vocals) < 0.9


def test_real_annotations_without_audio(real_data):
    assert datasets.find("dali")._vocals(real_data / "samples/dali_annotation.gz", 300).total_s > 0.1
    pitches = real_data / "samples/ikala_10161_chorus.pv"
    assert datasets.find("ikala")._vocals(pitches, len(pitches.read_text().split()) * 0.032).total_s > 0.1

"""Each of the survey's features, against a library's output or a signal with a known answer."""

import librosa
import numpy as np
import pytest
import scipy.linalg
import scipy.signal
import scipy.stats

from helpers import noise
from singdet.features import _prediction, hpss, ticft
from singdet.features.asp import EDGES_HZ, Asp
from singdet.features.chroma import Chroma
from singdet.features.descriptors import Descriptors
from singdet.features.fluctogram import Fluctogram
from singdet.features.harmonic import Harmonic
from singdet.features.lfpc import Lfpc
from singdet.features.lpc import Lpc
from singdet.features.lpcc import Lpcc
from singdet.features.melody import Melody
from singdet.features.mfcc import Mfcc
from singdet.features.plp import Plp
from singdet.features.stack import Stack
from singdet.features.vibrato import Vibrato
from singdet.features.vocal_variance import VocalVariance

T = np.arange(64000) / 16000
POLES = [1, -1.2, 0.8]
FILTERED = scipy.signal.lfilter([1], POLES, noise(4)).astype(np.float32)


def tone(pitch_hz, cents=0, tremolo=0, partials=12):
    """Harmonics that fall as 1/n, with vibrato and tremolo at 6 Hz."""
    swing = np.sin(2 * np.pi * 6 * T)
    phase = 2 * np.pi * np.cumsum(pitch_hz * 2 ** (cents * swing / 1200)) / 16000
    wave = sum(np.sin(n * phase) / n for n in range(1, partials + 1))
    return (wave * (1 + tremolo * swing) / 10).astype(np.float32)


def strongest_rate_hz(values, frames_per_s):
    return np.fft.rfftfreq(len(values), 1 / frames_per_s)[abs(np.fft.rfft(values - values.mean())).argmax()]


def test_lpc_recovers_a_known_filter():
    np.testing.assert_allclose(Lpc(order=4)(FILTERED).mean(axis=0), [*POLES[1:], 0, 0], atol=0.03)


def test_levinson_solves_the_normal_equations():
    power = abs(np.fft.rfft(FILTERED[:512])) ** 2
    lags = np.fft.irfft(power)
    a, residual = _prediction.levinson(power, 12)
    np.testing.assert_allclose(a, -scipy.linalg.solve_toeplitz(lags[:12], lags[1:13]), atol=1e-5)
    assert residual == pytest.approx(lags[0] + a @ lags[1:13], rel=1e-4)


def test_lpcc_is_the_cepstrum_of_the_filter():
    expected = np.fft.irfft(-2 * np.log(abs(np.fft.rfft(POLES, 4096))))[1:13]
    np.testing.assert_allclose(Lpcc()(FILTERED).mean(axis=0), expected, atol=0.03)


@pytest.mark.parametrize("pitch_hz", [600, 2500])
def test_the_plp_model_peaks_at_a_tones_place_on_the_bark_scale(pitch_hz):
    cepstra = Plp()(tone(pitch_hz, partials=1) + noise(4) / 100)[100, :-1]
    envelope = np.fft.rfft([0, *cepstra], 1024).real
    assert envelope.argmax() / 512 == pytest.approx(
        np.arcsinh(pitch_hz / 600) / np.arcsinh(8000 / 600), abs=0.02
    )


def test_rasta_removes_a_fixed_filter():
    plain, coloured = noise(4), scipy.signal.lfilter([1, 0.7], 1, noise(4)).astype(np.float32)
    without, with_rasta = (
        abs(Plp(rasta=r)(plain) - Plp(rasta=r)(coloured))[100:-2].mean() for r in (False, True)
    )
    assert with_rasta < without / 5


def test_lfpc_is_flat_for_white_noise_and_attenuates_notes_in_key():
    assert np.ptp(10 * np.log10((10 ** (Lfpc()(noise(20)) / 10)).mean(axis=0))) < 0.7
    scale = sum(tone(880 * 2 ** (step / 12), partials=1) for step in (0, 2, 4, 5, 7, 9, 11))
    sound = scale + tone(880 * 2 ** (25 / 12), partials=1) / 3  # a note outside the key, two octaves up
    change = (Lfpc(attenuation_db=12)(sound) - Lfpc()(sound))[50]
    assert change[6] < -8 and change[9] > -1


def test_the_spectrum_envelope_has_unit_norm_and_peaks_in_the_tones_band():
    row = Asp()(tone(1100, partials=1))[50]
    assert (
        np.linalg.norm(row[:-1]) == pytest.approx(1)
        and row[:-1].argmax() == np.searchsorted(EDGES_HZ, 1100) - 1
    )


def test_chroma_matches_librosa():
    sound = tone(440) + noise(4) / 10
    found = Chroma()(sound)
    np.testing.assert_allclose(found, librosa.feature.chroma_stft(y=sound, sr=16000, tuning=0).T, atol=1e-3)
    assert found[50].argmax() == 9


def test_descriptors_match_librosa_and_scipy():
    extract, f = Descriptors(), librosa.feature
    found = dict(zip(extract.names, extract(FILTERED).T, strict=True))
    spectral, framed = (
        {"y": FILTERED, "n_fft": 512, "hop_length": 320},
        {"frame_length": 512, "hop_length": 320},
    )
    expected = {
        "centroid": f.spectral_centroid(sr=16000, **spectral),
        "bandwidth": f.spectral_bandwidth(sr=16000, **spectral),
        "rolloff": f.spectral_rolloff(sr=16000, **spectral),
        "flatness": f.spectral_flatness(**spectral),
        "zero_crossings": f.zero_crossing_rate(FILTERED, **framed),
        "energy": 20 * np.log10(f.rms(y=FILTERED, **framed)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name][2:-2], values[0, 2:-2], rtol=1e-3, err_msg=name)
    magnitude = extract.magnitude(FILTERED)[9].astype(float)
    skew, excess = scipy.stats.rv_discrete(values=(np.arange(257), magnitude / magnitude.sum())).stats(
        moments="sk"
    )
    assert (found["skewness"][9], found["kurtosis"][9]) == pytest.approx((skew, excess + 3), rel=1e-3)


def test_descriptors_of_a_change_from_a_low_tone_to_a_high_one():
    sound = np.where(T < 2, tone(500, partials=1), tone(5000, partials=1) * 2)
    envelope, flux, ratio, sharpness = Descriptors(names=("envelope", "flux", "band_ratio", "sharpness"))(
        sound
    ).T
    assert (
        envelope[[50, 150]] == pytest.approx([0.1, 0.2], rel=0.03) and abs(flux[5:-5].argmax() + 5 - 100) <= 1
    )
    assert ratio[50] > 40 > -40 > ratio[150] and sharpness[150] > 3 * sharpness[50]


def test_the_harmonic_coefficient_and_its_modulation():
    assert Harmonic()(tone(200))[5:-5, 0].min() > 0.6 and Harmonic()(noise(4))[:, 0].mean() < 0.3
    four, nine = (np.where(np.sin(2 * np.pi * hz * T) > 0, tone(200), noise(4)) for hz in (4, 9))
    assert Harmonic()(four)[100, 1] > 5 * Harmonic()(nine)[100, 1]


def test_a_vibrato_of_6_hz_shows_in_the_fluctogram():
    assert strongest_rate_hz(Fluctogram()(tone(330, cents=60))[:200, 5], 50) == 6
    assert not Fluctogram()(tone(330))[5:-5, :10].any()
    rising = np.sin(2 * np.pi * np.cumsum(300 * 2 ** (T * 5 / 6 % 2)) / 16000).astype(np.float32)
    assert np.median(Fluctogram()(rising)[10:40, 3]) == 2  # a thousand cents a second


def test_band_flatness_and_contraction():
    centre = tone(164.81 * 2 ** (269.5 / 120), partials=1)  # of band 5
    flatness, contraction = Fluctogram(measure="flatness"), Fluctogram(measure="contraction")
    assert flatness(centre)[50, 5] < 0.1 and flatness(noise(4))[:, 5].mean() > 0.8
    assert contraction(centre)[50, 5] > 0.99 and contraction(noise(4))[:, 5].mean() == pytest.approx(
        0.5, abs=0.05
    )


def test_vocal_variance_is_that_of_eleven_frames():
    mfcc = librosa.feature.mfcc(y=FILTERED, sr=16000, n_mfcc=6, n_mels=30, hop_length=1600)[1:]
    np.testing.assert_allclose(VocalVariance()(FILTERED)[20], mfcc[:, 15:26].var(axis=1), rtol=1e-2)


def test_vibrato_and_tremolo_are_measured():
    extract = Vibrato(partials=4)
    share, cents, tremolo = extract(tone(400, cents=30, tremolo=0.3))[20]
    assert share == 1 and cents == pytest.approx(30, rel=0.15) and tremolo == pytest.approx(0.3, rel=0.15)
    assert extract(tone(400))[20] == pytest.approx([0, 0, 0], abs=0.05)


def test_ticft_finds_the_beat_and_the_pulses_of_a_period():
    assert ticft.beat_s(librosa.clicks(times=np.arange(0, 12, 0.6), sr=16000)) == pytest.approx(0.6, abs=0.03)
    before, after = np.exp(ticft.Ticft((9, 11))(tone(100, partials=60))[10])  # its period is 10 ms
    assert after > 10 * before
    assert ticft.Ticft()(tone(200, cents=50))[10] > ticft.Ticft()(tone(200))[10] + 0.5


def test_the_melodys_pitch_and_partials():
    row = Melody()(tone(330) + noise(4) / 10)[50]
    assert row[0] == pytest.approx(12 * np.log2(3), abs=0.15) and row[2] == 0 and row[3] > row[6] > row[10]


def test_hpss_matches_librosa_and_keeps_a_wavering_tone():
    magnitude = abs(librosa.stft(FILTERED + tone(300), n_fft=512))
    np.testing.assert_allclose(
        hpss.harmonic_share(magnitude),
        librosa.decompose.hpss(magnitude, kernel_size=17, mask=True)[0],
        atol=1e-4,
    )
    steady, wavering = (np.exp(hpss.Hpss()(tone(900, cents, partials=1)))[50:200] for cents in (0, 80))
    assert (
        wavering[:, :40].sum() > 30 * steady[:, :40].sum()
        and wavering[:, :40].sum() > 10 * wavering[:, 40:].sum()
    )


def test_a_stack_centres_its_blocks_and_has_librosas_deltas():
    part = {"kind": "mfcc", "hop_samples": 320, "coefficients": 4, "deltas": 1, "statistics": ["mean", "std"]}
    found, mfcc = Stack((part,), hop_samples=1280)(FILTERED), Mfcc(hop_samples=320, coefficients=4)(FILTERED)
    block = np.hstack([mfcc, librosa.feature.delta(mfcc, width=5, axis=0)])[41:45]
    assert found.shape == (50, 16)
    np.testing.assert_allclose(found[10], np.r_[block.mean(axis=0), block.std(axis=0)], atol=1e-3)

"""What a method does to its own probabilities. In params.yaml, `smooth: [{kind: median, width_s: 1}]`."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from singdet.lab.settings import Amount, Positive, Settings
from singdet.timeline import SAMPLE_RATE, Array, Series, excerpt

Seconds = Annotated[Positive, Field(le=60)]


class Median(Settings):
    kind: Literal["median"]
    width_s: Seconds = 1.0

    def __call__(self, series: Series, samples: Array) -> Array:
        return series.median(self.width_s).values


class Arma(Settings):
    """The mean of the outputs over the last `reach_s`, and of the inputs from now to `reach_s` ahead.

    It filters the log odds, as Lukashevich et al. filter the difference of two log likelihoods.
    """

    kind: Literal["arma"]
    reach_s: Seconds = 0.5

    def __call__(self, series: Series, samples: Array) -> Array:
        from scipy.signal import lfilter, lfilter_zi
        from scipy.special import expit, logit

        order = max(round(self.reach_s / series.hop_s), 1)
        odds = np.pad(logit(series.values.astype(float).clip(1e-4, 1 - 1e-4)), (0, order), mode="edge")
        moving, recursive = np.ones(order + 1), np.array([2 * order + 1, *[-1] * order])
        settled = lfilter_zi(moving, recursive) * odds[: order + 1].mean()
        return np.asarray(expit(lfilter(moving, recursive, odds, zi=settled)[0][order:]))


class Viterbi(Settings):
    """The likeliest path through two states that each last `stay_s` on average."""

    kind: Literal["viterbi"]
    stay_s: Seconds = 5.0

    def __call__(self, series: Series, samples: Array) -> Array:
        from librosa.sequence import transition_loop, viterbi

        stay = transition_loop(2, max(1 - series.hop_s / self.stay_s, 0.5))
        vocal = series.values.astype(float).clip(1e-4, 1 - 1e-4)
        return np.asarray(viterbi(np.stack([1 - vocal, vocal]), stay))


class MinDuration(Settings):
    """Close shorter gaps, then drop shorter vocals, at whatever threshold is chosen later."""

    kind: Literal["min_duration"]
    gaps_s: Annotated[Amount, Field(le=60)] = 0.5
    vocals_s: Annotated[Amount, Field(le=60)] = 0.0

    def __call__(self, series: Series, samples: Array) -> Array:
        from scipy.ndimage import grey_closing, grey_opening

        gaps, vocals = (max(int(np.ceil(s / series.hop_s - 1e-9)), 1) for s in (self.gaps_s, self.vocals_s))
        return np.asarray(grey_opening(grey_closing(series.values, gaps), vocals))


class Gate(Settings):
    """Silence is not vocal."""

    kind: Literal["gate"]
    level_db: float = -60.0  # of full scale

    def __call__(self, series: Series, samples: Array) -> Array:
        hop = round(series.hop_s * SAMPLE_RATE)
        power = np.square(excerpt(samples, 0, len(series) * hop)).reshape(-1, hop).mean(axis=1)
        return np.asarray(series.values * (power > 10 ** (self.level_db / 10)))


Smoother = Annotated[Median | Arma | Viterbi | MinDuration | Gate, Field(discriminator="kind")]


def apply(smoothers: list[Smoother], series: Series, samples: Array) -> Series:
    for smoother in smoothers:
        series = Series(smoother(series, samples).astype(np.float32), series.hop_s)
    return series

"""Classifiers of frames. In params.yaml, `classifier: {kind: forest, trees: 64}`.

`fit` takes sequences of standardised frames with their labels, and returns what skops can store.
"""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from singdet.lab.settings import Amount, Count, Positive, Settings
from singdet.timeline import Array

Sequences = list[tuple[Array, Array]]


class FrameClassifier(Settings):
    """One that ignores the frames' order."""

    space: ClassVar[dict[str, Any]]

    most_frames: Count = 100_000  # a random sample, where there are more

    def estimator(self, seed: int) -> Any:
        raise NotImplementedError

    def fit(self, sequences: Sequences, seed: int) -> Any:
        return self.estimator(seed).fit(*self._sample(sequences, seed))

    def probabilities(self, fitted: Any, frames: Array) -> Array:
        return np.asarray(fitted.predict_proba(frames)[:, 1])

    def along(self, fitted: Any, batch: Array) -> Array:
        """The probabilities of sequences of one length, `(batch, frames, features)`."""
        return self.probabilities(fitted, batch.reshape(-1, batch.shape[2])).reshape(batch.shape[:2])

    def _sample(self, sequences: Sequences, seed: int) -> tuple[Array, Array]:
        frames, vocal = (np.concatenate(part) for part in zip(*sequences, strict=True))
        rows = np.random.default_rng(seed).permutation(len(vocal))[: self.most_frames]
        return frames[rows], vocal[rows]


class Rule(FrameClassifier):
    """A threshold on one column. Its side and its steepness are fitted."""

    space: ClassVar[dict[str, Any]] = {"most_frames": {"low": 1000, "high": 100_000, "log": True}}

    kind: Literal["rule"]
    column: Annotated[int, Field(ge=0)] = 0

    def estimator(self, seed: int) -> Any:
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        return make_pipeline(make_column_transformer(("passthrough", [self.column])), LogisticRegression())


class Forest(FrameClassifier):
    space: ClassVar[dict[str, Any]] = {"leaf": {"low": 1, "high": 50, "log": True}, "tried": [3, 5, 10, 20]}

    kind: Literal["forest"]
    trees: Count = 128
    tried: Count = 5  # features at each split
    leaf: Count = 5  # the fewest frames in one

    def estimator(self, seed: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            self.trees, max_features=self.tried, min_samples_leaf=self.leaf, random_state=seed
        )


class Svm(FrameClassifier):
    """With a Gaussian kernel. Its margin becomes a probability by a fixed sigmoid."""

    space: ClassVar[dict[str, Any]] = {
        "cost": {"low": 0.1, "high": 10.0, "log": True},
        "gamma": {"low": 0.1, "high": 4.0, "log": True},
    }

    kind: Literal["svm"]
    most_frames: Count = 10_000
    cost: Positive = 1.0
    gamma: Positive = 1.0  # over the number of features

    def fit(self, sequences: Sequences, seed: int) -> Any:
        from sklearn.svm import SVC

        frames, vocal = self._sample(sequences, seed)
        return SVC(C=self.cost, gamma=self.gamma / frames.shape[1]).fit(frames, vocal)

    def probabilities(self, fitted: Any, frames: Array) -> Array:
        from scipy.special import expit
        from sklearn.metrics.pairwise import rbf_kernel

        # The same sum as `decision_function`, which does not use BLAS and takes ten times as long.
        kernel = rbf_kernel(frames, fitted.support_vectors_.astype(frames.dtype), gamma=fitted.gamma)
        return np.asarray(expit(2 * (kernel @ fitted.dual_coef_[0].astype(kernel.dtype) + fitted.intercept_)))


class Mlp(FrameClassifier):
    space: ClassVar[dict[str, Any]] = {
        "units": [16, 32, 64, 128],
        "decay": {"low": 1e-4, "high": 1.0, "log": True},
    }

    kind: Literal["mlp"]
    units: Count = 32
    decay: Amount = 0.1
    passes: Count = 30

    def estimator(self, seed: int) -> Any:
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier((self.units,), alpha=self.decay, max_iter=self.passes, random_state=seed)


class Gmm(FrameClassifier):
    """A diagonal mixture for each class. A logistic fit tempers the ratio of their likelihoods."""

    space: ClassVar[dict[str, Any]] = {"components": {"low": 2, "high": 64, "log": True}}

    kind: Literal["gmm"]
    components: Count = 32

    def fit(self, sequences: Sequences, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression
        from sklearn.mixture import GaussianMixture

        frames, vocal = self._sample(sequences, seed)
        mixtures = [
            GaussianMixture(
                min(self.components, len(own)), covariance_type="diag", reg_covar=1e-2, random_state=seed
            ).fit(own)
            for own in (frames[~vocal], frames[vocal])
        ]
        return [mixtures, LogisticRegression().fit(_ratio(mixtures, frames), vocal)]

    def probabilities(self, fitted: Any, frames: Array) -> Array:
        return super().probabilities(fitted[1], _ratio(fitted[0], frames))


def _ratio(mixtures: list[Any], frames: Array) -> Array:
    ratio = mixtures[1].score_samples(frames) - mixtures[0].score_samples(frames)
    return np.asarray(np.arcsinh(ratio)[:, None])  # so that a few outliers do not set the slope


class Hmm(Settings):
    """Gaussian HMMs of each class, joined into one. The probability is that of its vocal states.

    With several `models`, the sequences are first clustered by their mean frame, and each cluster gets
    its own pair. A path changes model once in `stay_frames` on average.
    """

    space: ClassVar[dict[str, Any]] = {
        "states": {"low": 1, "high": 12},
        "stay_frames": {"low": 10, "high": 100_000, "log": True},
    }

    kind: Literal["hmm"]
    states: Count = 4
    models: Count = 1
    stay_frames: Annotated[int, Field(ge=2)] = 100

    def fit(self, sequences: Sequences, seed: int) -> Any:
        from hmmlearn.hmm import GaussianHMM
        from scipy.linalg import block_diag
        from sklearn.cluster import KMeans

        means = [frames.mean(axis=0) for frames, _ in sequences]
        clusters = KMeans(min(self.models, len(means)), random_state=seed).fit_predict(means)
        runs: dict[tuple[int, bool], list[Array]] = {}
        for cluster, sequence in zip(clusters, sequences, strict=True):
            for frames, vocal in _runs(*sequence):
                runs.setdefault((cluster, vocal), []).append(frames)
        parts = []
        for own in runs.values():
            states = min(self.states, sum(map(len, own)))
            part = GaussianHMM(states, covars_prior=1.0, n_iter=10, random_state=seed, transmat_prior=1.1)
            parts.append(part.fit(np.concatenate(own), [len(run) for run in own]))
        joined = GaussianHMM(sum(part.n_components for part in parts))
        joined.n_features = len(means[0])
        joined.startprob_ = np.full(joined.n_components, 1 / joined.n_components)
        within = block_diag(*(part.transmat_ for part in parts))
        joined.transmat_ = within + (joined.startprob_ - within) / self.stay_frames
        joined.means_ = np.concatenate([part.means_ for part in parts])
        joined.covars_ = np.concatenate([part.covars_.diagonal(axis1=1, axis2=2) for part in parts])
        return [joined, np.repeat([vocal for _, vocal in runs], [part.n_components for part in parts])]

    def probabilities(self, fitted: Any, frames: Array) -> Array:
        joined, vocal_states = fitted
        return np.asarray(joined.predict_proba(frames)[:, vocal_states].sum(axis=1).clip(0, 1))

    def along(self, fitted: Any, batch: Array) -> Array:
        return np.stack([self.probabilities(fitted, frames) for frames in batch])


def _runs(frames: Array, vocal: Array) -> Iterator[tuple[Array, bool]]:
    starts = np.flatnonzero(np.diff(vocal)) + 1
    return zip(np.split(frames, starts), vocal[[0, *starts]].tolist(), strict=True)


Classifier = Annotated[Rule | Forest | Svm | Mlp | Gmm | Hmm, Field(discriminator="kind")]

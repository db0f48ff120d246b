"""Fusion (You et al. 2018): several networks joined at their last hidden layer and trained as one.

The paper starts from scratch, and its trials often failed to converge. Departure: by default the
branches start as the trained members, and the joint layer starts at zero and is added to the mean
of their log scores, so that training begins from an ensemble that already works.
"""

from collections.abc import Callable
from typing import Any, Literal

from singdet.lab import methods
from singdet.lab.methods import Network, Tensor, classify, dropout
from singdet.lab.settings import Name, Positive, Train


class Fusion(Network):
    method: Name = "fusion"
    features: Name = "those_of_its_members"
    members: dict[Name, dict[str, Any]]  # params.yaml names them, and `config` fills in their settings
    start: Literal["members", "scratch"] = "members"
    epoch_share: Positive = 0.2  # of train.epochs, when starting from the members

    def epochs(self, train: Train) -> int:
        return super().epochs(train) if self.start == "members" else train.epochs

    def feature_names(self) -> list[str]:
        return sorted({member["features"] for member in self.members.values()})

    def connect(self, planes: dict[str, Tensor], train: Train, trained: Callable[[str], Any]) -> Tensor:
        import keras
        from keras import layers, ops

        embeddings, log_scores = [], []
        for name, settings in self.members.items():
            member = methods.parse(settings)
            assert isinstance(member, Network)
            plane = keras.Input(planes[member.features].shape[1:])
            branch = keras.Model(plane, member.build(plane, train))
            if self.start == "members":
                branch.set_weights(trained(name).get_weights())
            outputs = [branch.get_layer("embedding").output, branch.output]
            if self.start == "scratch":
                embeddings.append(keras.Model(plane, outputs[0], name=name)(planes[member.features]))
                continue
            embedding, scores = keras.Model(plane, outputs, name=name)(planes[member.features])
            embeddings.append(embedding)
            log_scores.append(ops.log(scores + 1e-6))
        joined = dropout(layers.Concatenate()(embeddings), self.dropout)
        if self.start == "scratch":
            return classify(joined)
        correction = layers.Dense(2, kernel_initializer="zeros", dtype="float32")(joined)
        return ops.softmax(correction + sum(log_scores) / len(log_scores))

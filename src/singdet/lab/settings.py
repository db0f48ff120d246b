"""The types of settings, and the settings that decide what a trial learns. Plug-ins import these."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Number = BeforeValidator(_not_boolean)
Count = Annotated[int, Field(ge=1), Number]
Whole = Annotated[int, Field(ge=0), Number]
Positive = Annotated[float, Field(gt=0), Number]
Amount = Annotated[float, Field(ge=0), Number]
Share = Annotated[float, Field(ge=0, le=1), Number]
Rate = Annotated[float, Field(ge=0, lt=1), Number]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Splits(Settings):
    split_by: Literal["official", "artist", "song"] = "official"  # by artist where none is official
    valid: Rate = 0.15  # the shares of artists or songs, where splits are drawn
    test: Share = 0.2
    folds: Whole = 0  # with 3 or more, `fold` is the test split and the next fold is valid
    fold: Whole = 0
    seed: Whole = 0

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        if self.folds in (1, 2) or self.fold >= max(self.folds, 1):
            raise ValueError("folds should be 0, or 3 or more, and fold from 0 to folds - 1")
        return self


class Train(Settings):
    trials: Count = 2
    epochs: Count = 25
    batch_size: Count = 64
    seed: Whole = 0
    protocol: Literal["valid", "paper"] = "valid"
    dropout_after: Literal["pools", "layers"] = "pools"
    average_epochs: Amount = 1.0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class Augment(Settings):
    """Changes to training audio. `true` in params.yaml stands for these defaults."""

    speed: Rate = 0.25  # pitch and tempo together, up or down by this share
    pitch: Rate = 0.0  # alone, by a phase vocoder
    tempo: Rate = 0.0
    filter_db: Amount = 10.0
    gain_db: Amount = 6.0
    mix: Share = 0.5  # how often an excerpt without vocals is added
    remix: Share = 0.8  # how often a vocal stem is put over another song's accompaniment
    noise: Share = 0.1  # how often noise is added
    bare: Share = (
        0.02  # how often an example is swapped for noise, a tone or silence, which songs do not teach
    )
    dropout: Rate = 0.0  # the share of the network's input cells that are set to their mean
    copies: Positive = 1.0  # songwise features are computed once, so this much altered audio is added


class Teacher(Settings):
    name: Name  # a trained method, or an ensemble
    probabilities: Share = 0.5  # their weight in the labels; unlabelled audio has only them
    features: Amount = 0.0  # the weight of a second loss, for predicting the teacher's features
    layer: Literal["embedding", "input"] = "embedding"  # its last hidden layer, or its songwise features
    components: Count = 64  # how many of their principal components are predicted
    skip: list[Name] = []  # labelled corpora that the teacher is not run on


class Separator(Settings):
    """The U-Net that feature sets with `separator: build/separator` use."""

    corpus: Name | None = None  # by default the first with vocal stems
    epochs: Count | None = None  # by default train.epochs
    channels: tuple[Count, Count, Count, Count] = (8, 16, 32, 64)

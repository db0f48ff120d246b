"""The code that MLflow runs to serve a bundle. Each row's `audio` holds the bytes of a file."""

import io
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from singdet import audio, plugins
from singdet.detection.detector import Detector
from singdet.errors import AudioError


class Served(PythonModel):
    def load_context(self, context: Any) -> None:
        own = context.artifacts.get(plugins.PACKAGE)
        with plugins.using(own and Path(own)):
            self._detector = Detector(context.artifacts["bundle"])

    # MLflow would take annotations here for a schema.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        results = []
        for row, content in enumerate(model_input["audio"]):
            try:
                detection = self._detector.of_blocks(audio.decode(io.BytesIO(content)))
            except AudioError as error:
                raise MlflowException.invalid_parameter_value(f"the audio in row {row} {error}") from None
            results.append(detection.summary() | {"segments": [list(span) for span in detection.segments]})
        return results


set_model(Served())

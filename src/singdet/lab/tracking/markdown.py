"""Text and links for the descriptions that MLflow's UI shows as Markdown."""

import re
from dataclasses import dataclass

from singdet.text import printable

# All but letters, digits and harmless punctuation; an underscore at a word's edge; the dot of a web address.
ACTIVE = re.compile(r"[^\w ,.;%()=+'/-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.", re.IGNORECASE)
FOR_TRAINING = "workflowType=machine_learning"  # without it, the UI shows its pages for language models


def text(value: object) -> str:
    """Users' text as text. The UI's renderer lets HTML through, so backslashes would not be enough."""
    return ACTIVE.sub(lambda match: f"&#{ord(match[0])};", printable(value))


def paragraphs(*parts: str) -> str:
    return "  \n".join(part for part in parts if part)


@dataclass(frozen=True)
class Place:
    """Where a run is in MLflow."""

    experiment_id: str
    run_id: str

    def link(self, label: str, artifact: str = "") -> str:
        page = f"#/experiments/{self.experiment_id}/runs/{self.run_id}"
        return f"[{text(label)}]({page}{f'/artifacts/{artifact}' if artifact else ''}?{FOR_TRAINING})"

"""Failures that users can mend. Commands print them as one message, without a traceback."""

import re
from urllib.parse import unquote


class SingdetError(Exception):
    """An expected failure. The message gives the cause and, where there is one, the remedy."""


class AudioError(SingdetError):
    """Audio that cannot be decoded from start to end."""


class LabelError(SingdetError):
    """A label file that is wrong or ambiguous."""


class SettingsError(SingdetError, ValueError):
    """A setting or an argument that is unknown or out of range."""


def without_credentials(text: str, url: str) -> str:
    """The text without the password, or lone token, and the query values of a URL, wherever they stand."""
    login = url.partition("://")[2].rpartition("@")[0]
    secrets = [
        login,
        login.partition(":")[2],
        *re.findall(r"[?&]\w*(?:password|token|key|secret)=([^&]+)", url),
    ]
    for secret in filter(None, secrets):
        text = text.replace(secret, "***").replace(unquote(secret), "***")
    return text

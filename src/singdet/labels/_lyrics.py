"""Timed text, which holds labels or else lyrics: words are vocal, and a caption is what it describes."""

import html
import re
from dataclasses import replace

from singdet.labels._rows import Row, RowError, meaning, word

MARKUP = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
CAPTION = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
OF_A_VOICE = re.compile(
    r"\b(sings?|singing|sung|vocal\w*|humming|hums|choir|chorus|verse|rapping|speaking)\b"
)
OF_NO_VOICE = re.compile(
    r"\b(music|instrumental|solo|intro|outro|interlude|break|silence|blank_audio|noise|applause|cheering"
    r"|laughter|no\W?vocals?|non\W?vocal|no\W?singing)\b"
)


def labelled(cues: list[Row], *, may_be_labels: bool = True) -> list[Row]:
    """The same rows, with a label in place of each one's text."""
    cues = [replace(cue, label=" ".join(html.unescape(MARKUP.sub("", cue.label)).split())) for cue in cues]
    if may_be_labels and _are_labels(cues):
        return cues
    # Transcribers give some words no length, and such a word adds no vocal time.
    return [
        replace(cue, label=word(_is_vocal(cue) and cue.end_s != cue.start_s), transcribed=True)
        for cue in cues
    ]


def _are_labels(cues: list[Row]) -> bool:
    """A lyric can be the one word "no", and a label can be mistyped, so the file as a whole decides."""
    known = [cue.label for cue in cues if cue.vocal is not None and not CAPTION.fullmatch(cue.label)]
    return 2 * len(known) >= len(cues) or word(False) in known or not any(cue.label for cue in cues)


def _is_vocal(cue: Row) -> bool:
    text = cue.label.casefold()
    if words := re.findall(r"\w+", CAPTION.sub("", text)):
        return words != ["instrumental"]
    return any(_describes_a_voice(caption, cue.where) for caption in CAPTION.findall(text))


def _describes_a_voice(caption: str, where: str) -> bool:
    if caption.startswith("[") and (known := meaning(caption)) is not None:
        return known
    if OF_A_VOICE.search(OF_NO_VOICE.sub("", caption)):
        return True
    if OF_NO_VOICE.search(caption) or not re.search(r"\w", caption):
        return False
    if caption.startswith("("):  # as lyrics write backing vocals
        return True
    raise RowError(where, f"is {caption[:40]!r} vocal? Write the words, [singing] or [instrumental]")

"""Dividing tracks by group, so that no song or artist falls on both sides.

A track's *place* is its split or, in cross-validation, its fold. Places that were drawn are remembered in the
project, so that adding a song moves no other.
"""

import json
from collections import Counter

from singdet.errors import SettingsError
from singdet.files import read_document, write_document
from singdet.lab import layout
from singdet.lab.corpora.draws import draw_groups, shuffled
from singdet.lab.datasets import SPLITS, Track
from singdet.lab.settings import Splits
from singdet.text import composed

UNUSED = "unused"  # the split of a model-labelled track that could neither score nor safely train
MODEL_LABELLED = "model-labelled"  # the place of a group that only trains, until its labels are checked
Places = dict[str, str]  # by the name of a track, or of a group


class Memory:
    """A corpus's file in `splits`. Each combination of split settings has its own places there."""

    def __init__(self, corpus: str, settings: Splits) -> None:
        self._path = path = layout.SPLITS / f"{corpus}.json"
        try:
            self._all: dict[str, Places] = read_document(path)["places"] if path.exists() else {}
        except (json.JSONDecodeError, KeyError) as error:
            raise SettingsError(
                f"{path} is damaged ({error}); restore it, or delete it to draw anew"
            ) from None
        deciding = settings.model_dump(include=set(Splits.model_fields) - {"fold"})
        self.places = self._all.setdefault(", ".join(f"{k}: {v}" for k, v in deciding.items()), {})

    def save(self) -> None:
        write_document(self._path, {"places": {key: found for key, found in self._all.items() if found}})


def assign(tracks: list[Track], settings: Splits, remembered: Places | None = None) -> list[tuple[str, str]]:
    """Each track's group and split. What the corpus leaves open, such as a missing valid, is drawn.

    `remembered` holds the places of earlier draws, and gains those of this one.
    """
    remembered = {} if remembered is None else remembered
    official = settings.split_by == "official" and not settings.folds
    given = [track.split if official else None for track in tracks]
    groups = _groups(tracks, by_song=settings.split_by == "song" or (all(given) and "valid" in given))
    fixed = {group: split for group, split in zip(groups, given, strict=True) if split}
    given = [split or fixed.get(group) for group, split in zip(groups, given, strict=True)]
    drawn_from = {None} if "valid" in given else {None, "train"}  # a missing valid is taken from train
    open_to_draw = {group for group, split in zip(groups, given, strict=True) if split in drawn_from}
    checked = {group for group, track in zip(groups, tracks, strict=True) if not track.model_labelled}
    places = _recalled(tracks, groups, remembered)
    places = {group: place for group, place in places.items() if group in open_to_draw}
    new = shuffled((open_to_draw & checked) - set(places), settings.seed)
    if set(places.values()) - {MODEL_LABELLED}:
        places |= _joining(new, places, fixed, _shares(settings, given))
    elif settings.folds:
        places |= _dealt(new, settings.folds)
    else:
        places |= _first_draw(new, len(checked), fixed, settings, given)
    assigned = []
    for track, group, split in zip(tracks, groups, given, strict=True):
        if split is None or split in drawn_from:
            place = places.get(group, MODEL_LABELLED)
            if place == MODEL_LABELLED and not track.model_labelled:
                place = "train"  # it joins model-labelled tracks that already train
            remembered[composed(track.name)] = place
            split = _split_of(place, settings)
        assigned.append((group, UNUSED if track.model_labelled and split != "train" else split))
    return assigned


def _recalled(tracks: list[Track], groups: list[str], remembered: Places) -> Places:
    """By group. If new tags have joined groups of different places, train wins, because it cannot leak."""
    recalled: dict[str, set[str]] = {}
    freed = set()
    for track, group in zip(tracks, groups, strict=True):
        place = remembered.get(composed(track.name))
        if place == MODEL_LABELLED and not track.model_labelled:
            freed.add(group)
        elif place:
            recalled.setdefault(group, set()).add(place)
    order = {place: rank for rank, place in enumerate((*SPLITS, MODEL_LABELLED))}
    first = {group: min(found, key=lambda p: (order.get(p, -1), p)) for group, found in recalled.items()}
    return {group: place for group, place in first.items() if place != MODEL_LABELLED or group not in freed}


def _first_draw(
    groups: list[str], n_groups: int, fixed: Places, settings: Splits, given: list[str | None]
) -> Places:
    free = set(groups) - set(fixed)
    tested = set() if "test" in given else draw_groups(free, settings.test, seed=settings.seed)
    trained = set(groups) - tested
    share = min(1, settings.valid * n_groups / max(len(trained), 1)) if tested else settings.valid
    validated = set() if "valid" in given else draw_groups(trained, share, seed=settings.seed)
    return {g: "test" if g in tested else "valid" if g in validated else "train" for g in groups}


def _dealt(groups: list[str], folds: int) -> Places:
    if len(groups) < folds:
        raise SettingsError(f"{folds} folds need as many artists or songs, and there are {len(groups)}")
    return {group: f"fold {n % folds}" for n, group in enumerate(groups)}


def _shares(settings: Splits, given: list[str | None]) -> dict[str, float]:
    if settings.folds:
        return {f"fold {n}": 1 / settings.folds for n in range(settings.folds)}
    drawn = {split: getattr(settings, split) for split in ("valid", "test") if split not in given}
    return {"train": 1 - sum(drawn.values()), **drawn}


def _joining(groups: list[str], places: Places, fixed: Places, shares: dict[str, float]) -> Places:
    """Each new group goes to the place that is furthest below its share."""
    counts, joined = Counter(place for place in places.values() if place in shares), {}
    for group in groups:
        allowed = [place for place in shares if shares[place] and not (place == "test" and group in fixed)]
        total = counts.total() + 1
        joined[group] = max(allowed, key=lambda place: shares[place] * total - counts[place], default="train")
        counts[joined[group]] += 1
    return joined


def _split_of(place: str, settings: Splits) -> str:
    if not settings.folds:
        return place if place in SPLITS else "train"
    roles = {f"fold {settings.fold}": "test", f"fold {(settings.fold + 1) % settings.folds}": "valid"}
    return roles.get(place, "train")


def _groups(tracks: list[Track], *, by_song: bool) -> list[str]:
    songs = [track.song or track.name for track in tracks]
    if by_song:
        return songs
    # One tagged clip speaks for all the clips of its song.
    artists = {
        song: artist_key(track.artist) for song, track in zip(songs, tracks, strict=True) if track.artist
    }
    return [artists.get(song, song) for song in songs]


def artist_key(artist: str) -> str:
    return " ".join(composed(artist).casefold().split())

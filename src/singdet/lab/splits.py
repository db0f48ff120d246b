"""Dividing tracks by group, so that no song or artist falls on both sides."""

from singdet.errors import SettingsError
from singdet.lab.datasets import Track
from singdet.lab.draws import draw_groups, shuffled
from singdet.lab.settings import Splits
from singdet.text import composed


def assign(tracks: list[Track], settings: Splits) -> list[tuple[str, str]]:
    """Each track's group and split. What the corpus leaves open, such as a missing valid, is drawn."""
    given = [
        track.split if settings.split_by == "official" and not settings.folds else None for track in tracks
    ]
    complete = all(given) and "valid" in given
    by_song = settings.split_by == "song" or complete
    groups = _groups(tracks, by_song=by_song)
    if settings.folds:
        ordered = shuffled(groups, settings.seed)
        if len(ordered) < settings.folds:
            raise SettingsError(
                f"{settings.folds} folds need as many artists or songs, and there are {len(ordered)}"
            )
        roles = {0: "test", 1: "valid"}
        drawn = {
            group: roles.get((n - settings.fold) % settings.folds, "train") for n, group in enumerate(ordered)
        }
        return [(group, drawn[group]) for group in groups]
    fixed = {group: split for group, split in zip(groups, given, strict=True) if split}
    free = set(groups) - set(fixed)
    tested = set() if "test" in given else draw_groups(free, settings.test, seed=settings.seed)
    splits = [
        split or fixed.get(group) or ("test" if group in tested else "train")
        for group, split in zip(groups, given, strict=True)
    ]
    trained = {group for group, split in zip(groups, splits, strict=True) if split == "train"}
    share = min(1, settings.valid * len(set(groups)) / max(len(trained), 1)) if tested else settings.valid
    validated = set() if "valid" in given else draw_groups(trained, share, seed=settings.seed)
    return [
        (g, "valid" if split == "train" and g in validated else split)
        for g, split in zip(groups, splits, strict=True)
    ]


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

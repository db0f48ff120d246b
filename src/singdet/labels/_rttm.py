"""RTTM, as voice detectors and diarisers write it: `SPEAKER file channel start duration ...`."""

from singdet.labels._rows import Row, RowError, require_one_song, seconds, word


def parse(text: str) -> list[Row]:
    """Every speaker's turn is vocal."""
    rows, songs = [], set()
    for number, line in enumerate(text.split("\n"), start=1):
        cells = line.split()
        if not cells or cells[0].startswith(";") or cells[0] == "SPKR-INFO":
            continue
        start_s, duration_s = map(seconds, cells[3:5]) if len(cells) >= 5 else (None, None)
        if cells[0] != "SPEAKER" or start_s is None or duration_s is None:
            raise RowError(
                f"line {number}",
                f"cannot read {line[:60]!r}; write SPEAKER, file, channel, start and duration",
            )
        songs.add(cells[1])
        rows.append(Row(start_s, round(start_s + duration_s, 9), word(True), f"line {number}"))
    require_one_song(songs)
    return rows

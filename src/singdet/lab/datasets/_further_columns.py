"""The columns of a label table that say something of a whole song, such as its genre."""

from singdet.labels._rows import Row
from singdet.labels._table import cells_of, header_of


def by_song(table: str, rows: dict[str, list[Row]]) -> dict[str, dict[str, str]]:
    """Each song's value in each column that has no other role. `rows` are those read from the `table`.

    A song's value may stand in any of its rows. A column that gives some song two values is about
    segments, as notes are, and is left out.
    """
    lines = {f"line {n}": line for n, line in enumerate(table.replace("\xa0", " ").split("\n"), start=1)}
    titles = ((where, line.lstrip("# ")) for where, line in lines.items())
    header, title = next(((h, line) for where, line in titles if (h := header_of(where, line))), (None, ""))
    if not header:
        return {}
    names = dict(enumerate(cells_of(title, header.delimiter)))
    further = {position: name for position, name in names.items() if name in header.columns.unknown}
    values: dict[str, dict[str, str]] = {song: {} for song in rows}
    of_segments = set()
    for song, own in rows.items():
        for row in own:
            for position, cell in enumerate(cells_of(lines[row.where], header.delimiter)):
                if cell and position in further and values[song].setdefault(further[position], cell) != cell:
                    of_segments.add(further[position])
    return {song: {k: v for k, v in own.items() if k not in of_segments} for song, own in values.items()}

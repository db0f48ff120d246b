"""Each table as CSV and LaTeX, and each chart as SVG and PDF. Those of synthetic results say so."""

from pathlib import Path
from typing import Any

import pandas as pd
import vl_convert

from singdet import text
from singdet.files import replacing, write_text
from singdet.lab.report import cells, figures
from singdet.lab.report.blocks import Block, Drawing

FIGURES, TABLES = "figures", "tables"
FILE_WIDTH = 920  # pixels
SYNTHETIC = "Synthetic data"
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these two would be read as options of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        cells.NONE: "--",
        cells.MINUS: "$-$",
    }
)


def links(block: Block) -> dict[str, str]:
    """Its files by format, as paths from the page."""
    if block.drawing:
        return {"SVG": f"{FIGURES}/{block.stem}.svg", "PDF": f"{FIGURES}/{block.stem}.pdf"}
    if block.table is not None:
        return {"CSV": f"{TABLES}/{block.stem}.csv", "LaTeX": f"{TABLES}/{block.stem}.tex"}
    return {}


def write(block: Block, folder: Path) -> None:
    paths = {kind: folder / path for kind, path in links(block).items()}
    if block.drawing:
        svg = as_svg(block.drawing, synthetic=block.synthetic)
        write_text(paths["SVG"], svg)
        with replacing(paths["PDF"]) as temporary:
            temporary.write_bytes(vl_convert.svg_to_pdf(svg))
    elif block.table is not None:
        write_text(paths["CSV"], as_csv(block.table, synthetic=block.synthetic))
        write_text(paths["LaTeX"], as_latex(block.table, block.title, synthetic=block.synthetic))


def as_svg(drawing: Drawing, *, synthetic: bool) -> str:
    specification = figures.specification(drawing) | {
        "concat": [panel | {"width": drawing.width} for panel in drawing.panels],
        "columns": max(FILE_WIDTH // (drawing.width + drawing.gutter), 1),
        "config": figures.THEMES["light"] | {"background": "white"},
    }
    if synthetic:
        specification["title"] = {"text": SYNTHETIC, "anchor": "end", "fontWeight": "normal"}
    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])


def as_csv(table: pd.DataFrame, *, synthetic: bool) -> str:
    """Each number of a cell has a column of its own, and is not rounded as on the page."""
    columns: dict[str, list[Any]] = {}
    for title, column in table.items():
        name = text.cell(title)
        if not isinstance(column.iloc[0], cells.Cell):
            columns[name] = [text.cell(value) for value in column]
            continue
        for part in dict.fromkeys(part for cell in column for part in cell.numbers) or [""]:
            columns[f"{name} {part}".strip()] = [cell.numbers.get(part) for cell in column]
    frame = pd.DataFrame(columns).assign(synthetic=synthetic)
    return str(frame.to_csv(index=False, float_format="%.8g", lineterminator="\n"))


def as_latex(table: pd.DataFrame, caption: str, *, synthetic: bool) -> str:
    def escaped(value: object) -> str:
        return text.printable(value).translate(LATEX)

    def line(values: Any) -> str:
        return " & ".join(map(escaped, values)) + r" \\"

    alignment = "".join("r" if isinstance(value, cells.Cell) else "l" for value in table.iloc[0])
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}{f' ({SYNTHETIC.lower()})' * synthetic}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(table.columns),
        r"\midrule",
        *map(line, table.to_numpy()),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"

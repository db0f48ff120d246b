"""Writes the report: one page that needs no other file, and a file for each of its tables and charts."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import vl_convert
from markupsafe import Markup

from singdet.files import write_text
from singdet.lab.project.config import Config
from singdet.lab.report import cells, contents, exports, figures, findings, glossary, mistakes, timelines
from singdet.lab.report.blocks import Section
from singdet.lab.report.study import Study
from singdet.text import printable

ASSETS = Path(__file__).with_name("assets")


def write(config: Config, folder: Path) -> None:
    study = Study(config)
    sections = contents.sections(study)
    for subfolder in (exports.FIGURES, exports.TABLES):  # so that no file of an earlier report stays
        shutil.rmtree(folder / subfolder, ignore_errors=True)
    for block in (block for section in sections for block in section.blocks):
        exports.write(block, folder)
    write_text(folder / "index.html", _render(study, sections))


def _render(study: Study, sections: list[Section]) -> str:
    descriptions = {name: glossary.describe(run) for name, run in study.runs.items()}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, trim_blocks=True, finalize=_as_text
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.tests["cell"] = lambda value: isinstance(value, cells.Cell)
    return environment.get_template("page.html").render(
        study=study,
        sections=sections,
        findings={
            task: findings.of_task(standing, study.ensembles, study.searches)
            for task, standing in study.standings.items()
        },
        caveats=list(_caveats(study)),
        commits=sorted(study.table["commit"].dropna().unique()),
        descriptions=descriptions,
        glossary=glossary,
        links=exports.links,
        counted=cells.counted,
        data=_for_script(study, sections),
        vega=_chart_library(),
    )


def _chart_library() -> Markup:
    """Vega, Vega-Lite and vega-embed, which vl-convert carries. The page's script finds `vegaEmbed`."""
    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    return Markup(bundle.replace("</script", r"<\/script"))


def _for_script(study: Study, sections: list[Section]) -> dict[str, Any]:
    gallery = mistakes.gallery(study.main, study.answers)
    lists = (found for by_method in gallery["mistakes"].values() for found in by_method.values())
    drawings = {
        block.name: block.drawing for section in sections for block in section.blocks if block.drawing
    }
    return gallery | {
        "songs": timelines.of_songs(study, {mistake["song"] for found in lists for mistake in found}),
        "themes": figures.THEMES,
        "charts": {
            name: {
                "spec": figures.specification(d),
                "width": d.width,
                "gutter": d.gutter,
                "least": d.least_width,
            }
            for name, d in drawings.items()
        },
    }


def _caveats(study: Study) -> Iterator[tuple[str, list[str]]]:
    """What is in no score: a line that says so, and its list."""
    diverged = [
        f"{run.name} trial {trial.number}: {trial.reason}"
        for run in study.config.scored_runs()
        for trial in study.trials(run.name)
        if trial.status != "ok"
    ]
    if diverged:
        yield f"Left out of every mean: {cells.counted(len(diverged), 'trial')} that diverged", diverged
    for corpus in study.corpora:
        for names, text in (
            (corpus.missing, "{corpus} is partial: it lacks the audio of {tracks}"),
            (corpus.left_out, "{corpus} is partial: it has no labels for {tracks}"),
            (corpus.model_labelled, "Model-labelled, and so in no score: {tracks} of {corpus}"),
        ):
            if names:
                yield text.format(corpus=corpus.name, tracks=cells.counted(len(names), "track")), names


def _as_text(value: Any) -> Any:
    """A file's name can hold bytes that are not text."""
    return printable(value) if type(value) is str and not value.isprintable() else value

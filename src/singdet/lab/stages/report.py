"""Write reports/index.html."""

from singdet.files import write_text
from singdet.lab import layout
from singdet.lab.project.config import Config
from singdet.lab.report import page


def main(config: Config) -> None:
    write_text(layout.REPORTS / "index.html", page.render(config))

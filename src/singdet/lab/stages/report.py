"""Write reports/index.html, with its figures and tables."""

from singdet.lab import layout
from singdet.lab.project.config import Config
from singdet.lab.report import page


def main(config: Config) -> None:
    page.write(config, layout.REPORTS)

"""Setting revisions and DVC experiments side by side, and running a cross-validation as experiments."""

from singdet.lab.comparing.folds import cross_validate
from singdet.lab.comparing.tables import report

__all__ = ["cross_validate", "report"]

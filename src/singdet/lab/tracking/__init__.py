"""MLflow, as a view of the run folders and of results.csv."""

from singdet.lab.tracking.connection import address, explained, optional
from singdet.lab.tracking.live import following
from singdet.lab.tracking.registry import registered_bundle
from singdet.lab.tracking.shown import objective
from singdet.lab.tracking.tracker import Tracker

__all__ = ["Tracker", "address", "explained", "following", "objective", "optional", "registered_bundle"]

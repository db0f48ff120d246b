"""MLflow, as a view of the run folders and of results.csv."""

from singdet.lab.tracking.connection import address, explained, optional
from singdet.lab.tracking.registry import registered_bundle
from singdet.lab.tracking.tracker import Tracker, following

__all__ = ["Tracker", "address", "explained", "following", "optional", "registered_bundle"]

"""Prepared songs: their splits, the leak check, downloads, and the cache of their features."""

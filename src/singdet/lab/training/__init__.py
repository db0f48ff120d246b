"""The one path that trains every network."""

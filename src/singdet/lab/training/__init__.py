"""The one path that trains every method."""

"""Label files: reading and writing them, one format a file."""

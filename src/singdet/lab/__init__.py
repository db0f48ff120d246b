"""The research pipeline. It needs the `lab` extra."""

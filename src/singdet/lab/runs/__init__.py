"""What identifies a run, and how training, searches, ensembles and baselines are launched."""

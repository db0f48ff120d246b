"""Running a trained model over audio. Nothing here needs the lab."""

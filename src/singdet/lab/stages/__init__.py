"""The pipeline's stages. Each has a `main` that takes the settings and its arguments in dvc.yaml."""

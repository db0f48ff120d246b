"""Trained networks as ONNX bundles, and bundles as models that MLflow can serve."""

"""Opt-in tracking with TensorBoard, MLflow and Weights & Biases."""

from .session import check_trackers, described, tracking

__all__ = ["check_trackers", "described", "tracking"]

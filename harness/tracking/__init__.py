"""Opt-in tracking with TensorBoard, MLflow and Weights & Biases, by transformers' callbacks."""

from .session import check_trackers, described, tracking

__all__ = ["check_trackers", "described", "tracking"]

"""Configs, the run loop, and the algorithms."""

from .api import TrainResult, train

__all__ = ["TrainResult", "train"]

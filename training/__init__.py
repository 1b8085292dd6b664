"""Configs, the run loop, the algorithms, and the benchmark that compares them."""

from .api import TrainResult, train
from .benchmarking.api import BenchmarkResult, benchmark

__all__ = ["BenchmarkResult", "TrainResult", "benchmark", "train"]

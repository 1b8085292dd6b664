"""This package trains agents, tunes their settings, and compares learning algorithms."""

from .algorithms.dqn import DQN
from .algorithms.ppo import PPO
from .api import train
from .benchmarking.api import BenchmarkResult, benchmark
from .results import TrainResult
from .tuning.api import TuneResult, tune

__all__ = [
    "DQN",
    "PPO",
    "BenchmarkResult",
    "TrainResult",
    "TuneResult",
    "benchmark",
    "train",
    "tune",
]

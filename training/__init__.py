"""This package trains agents, tunes their settings, and compares learning algorithms."""

from .api import train
from .benchmarking.api import BenchmarkResult, benchmark
from .learners.dqn import DQN
from .learners.ppo import PPO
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

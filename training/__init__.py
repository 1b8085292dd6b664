"""This package trains agents, tunes their settings, and compares learning algorithms."""

from .api import train
from .experiments.benchmark.api import BenchmarkResult, benchmark
from .experiments.tuning.api import TuneResult, tune
from .learners.dqn import DQN
from .learners.ppo import PPO
from .results import TrainResult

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

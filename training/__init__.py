"""This package trains agents, and compares learning algorithms with each other."""

from .algorithms.dqn import DQN
from .algorithms.ppo import PPO
from .api import train
from .benchmarking.api import BenchmarkResult, benchmark
from .results import TrainResult

__all__ = ["DQN", "PPO", "BenchmarkResult", "TrainResult", "benchmark", "train"]

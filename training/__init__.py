"""Train agents, tune their settings, and compare learning algorithms."""

from .api import train
from .benchmarking.api import BenchmarkResult, benchmark
from .learners.dqn import DQN
from .learners.learner import Learner
from .learners.ppo import PPO
from .learners.pqn import PQN
from .learners.soap import Soap
from .results import TrainResult
from .tuning.api import TuneResult, tune

__all__ = [
    "DQN",
    "PPO",
    "PQN",
    "BenchmarkResult",
    "Learner",
    "Soap",
    "TrainResult",
    "TuneResult",
    "benchmark",
    "train",
    "tune",
]

"""Train agents, tune their settings, and compare learning algorithms."""

from .api import train
from .experiments.benchmark.api import BenchmarkResult, benchmark
from .experiments.tuning.api import TuneResult, tune
from .learners.dqn import DQN
from .learners.learner import Learner
from .learners.ppo import PPO
from .learners.pqn import PQN
from .learners.soap import Soap
from .results import TrainResult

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

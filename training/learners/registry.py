"""Find a `Learner` subclass, ours or a user's."""

import importlib
import inspect
from typing import Any

from ...formats.users_code import find_code
from .learner import Learner

# Each class is in the module of its name, which is imported when it is used.
ALGORITHMS = {
    "ppo": "PPO",
    "pqn": "PQN",
    "td": "TD",
    "dqn": "DQN",
    "sb3": "SB3",
    "alphazero": "AlphaZero",
}


def learner_class(algorithm: str) -> Any:
    """Return the `Learner` subclass that `algorithm` names, or None for any other algorithm.

    Code that cannot be imported gives None too, and building the algorithm reports the error. So a
    benchmark can be planned on a machine that lacks the code's dependencies.
    """
    if algorithm in ALGORITHMS:
        return getattr(importlib.import_module(f".{algorithm}", __package__), ALGORITHMS[algorithm])
    try:
        found = find_code(algorithm)
    except Exception:
        return None
    return found if inspect.isclass(found) and issubclass(found, Learner) else None

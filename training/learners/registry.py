"""This module finds the class of one of our learners, or of a user's subclass of one."""

import importlib
import inspect
from typing import Any

from ...formats.users_code import find_code

# These are our algorithms, as `module.Class`. Each is imported when it is used.
ALGORITHMS = {
    "ppo": "ppo.PPO",
    "td": "td.TD",
    "dqn": "dqn.DQN",
    "sb3": "sb3.SB3",
    "alphazero": "alphazero.AlphaZero",
}


def learner_class(algorithm: str) -> Any:
    """Return the `Learner` subclass that `algorithm` names, or None for any other algorithm.

    A user's code that cannot be imported gives None too, and building the algorithm reports the
    error. So a benchmark can be planned on a machine that lacks the code's dependencies.
    """
    from .learner import Learner

    if algorithm in ALGORITHMS:
        module, attribute = ALGORITHMS[algorithm].split(".")
        return getattr(importlib.import_module(f".{module}", __package__), attribute)
    try:
        found = find_code(algorithm)
    except Exception:
        return None
    return found if inspect.isclass(found) and issubclass(found, Learner) else None

"""Build a run's algorithm, and the opponent of its checks."""

from ...agents.adapters import UserAlgorithm
from ...agents.base import Agent
from ...agents.contracts import Algorithm, Task
from ...agents.loading import load_agent
from ...formats.errors import InputError, is_users
from ...formats.names import without_prefix
from ..config.resolving import ResolvedConfig


def build_algorithm(resolved: ResolvedConfig, task: Task) -> Algorithm:
    """Return a new algorithm for `task`, which starts from the config's `init` if it has one."""
    name, learner, init = resolved.config.algorithm, resolved.learner, resolved.init
    if init and not (task.init and task.init[1].facts.any_players):
        init.require(resolved.setup)
    source = without_prefix(str(resolved.config.init))
    if init and not (task.init if learner else not init.weights and init.algorithm == name):
        raise InputError(f"init: {source} was trained by {init.algorithm}, not {name}")
    if learner:
        return learner(task)
    algorithm = UserAlgorithm(name, task)
    if init:
        algorithm.load_state_dict(init.state["algorithm"])
    return algorithm


def opponents_for_checks(resolved: ResolvedConfig) -> list[Agent]:
    """Return the opponent of the evaluations in a list, empty in solo play."""
    config, setup = resolved.config, resolved.checks_setup
    if setup.players == 1:
        return []
    name = config.checks.opponent
    is_training_opponent = name == config.opponent
    sample = is_training_opponent and config.sample_opponent
    try:
        return [load_agent(name, setup.source, setup.players, 0, sample=sample, code=resolved.code)]
    except InputError as error:
        if is_users(error) or not is_training_opponent or setup == resolved.setup:
            raise
        raise InputError(
            f"the checks play against the run's opponent on {setup.source.name}, unless "
            f"checks.opponent names another agent: {error}"
        ) from None

"""This module builds a run's algorithm and the opponent of its evaluations."""

from typing import Any

from ...agents.adapters import UserAlgorithm
from ...agents.base import Agent
from ...agents.contracts import Algorithm, Task
from ...agents.loading import load_agent
from ...formats.errors import InputError, is_users
from ...formats.names import without_prefix
from ...networks.building import load_weights
from ..config.resolving import ResolvedConfig


def build_algorithm(resolved: ResolvedConfig, task: Task) -> Algorithm:
    """Return a new algorithm for `task`, with the weights of the config's `init` if it has one."""
    name, learner = resolved.config.algorithm, resolved.learner
    algorithm: Any = learner(task) if learner else UserAlgorithm(name, task)
    if init := resolved.init:
        if not (init.weights and init.weights.facts.any_players):
            init.require(resolved.setup)
        source = f"init: {without_prefix(str(resolved.config.init))}"
        if init.weights and learner:
            load_weights(algorithm.network, init.weights, source)
        elif not init.weights and init.algorithm == name:
            algorithm.load_state_dict(init.state["algorithm"])
        else:
            raise InputError(f"{source} was trained by {init.algorithm}, not {name}")
    return algorithm


def opponents_for_checks(resolved: ResolvedConfig) -> list[Agent]:
    """Return a list with the agent that the evaluations play against. It is empty in solo play."""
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

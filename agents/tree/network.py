"""A policy network with a value for each seat, as the search's evaluator. This imports torch."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field

from ...formats.documents import Document
from ...formats.schema import Model, Whole, validate
from ...game.arrays import Floats, Ints
from ...game.scoring import reward_code
from ...game.setup import GameSetup
from ...game.state import States
from ...networks.policy.network import PolicyNetwork
from ...networks.weights import Weights
from ..policy import policy_agent
from .agent import TreeAgent
from .nodes import MAX_EDGES, Options
from .search import Evaluator


class Searching(Model):
    """How a network searched as it learnt. Its checkpoint keeps this, as `shape["search"]`."""

    reward: Literal["win", "margin", "score"]
    reward_scale: Annotated[float, Field(gt=0)]  # its values are returns times this
    gamma: Annotated[float, Field(ge=0, le=1)]
    considered: Annotated[Whole, Field(ge=2, le=MAX_EDGES)]
    c_scale: Annotated[float, Field(gt=0)]  # for values as the network gives them
    temperature: Annotated[float, Field(gt=0)]  # its logits are divided by this

    def options(self, simulations: int, players: int) -> Options:
        c_scale, reward = self.c_scale * self.reward_scale, reward_code(self.reward, players)
        return Options(simulations, self.considered, c_scale, reward, self.gamma)

    def evaluator(self, network: PolicyNetwork, temperature: float) -> Evaluator:
        return partial(_evaluate, network, temperature, self.reward_scale)


def searching_agent(
    name: str, setup: GameSetup, weights: Weights, simulations: int, seed: int | None
) -> TreeAgent:
    searching = validate(Searching, Document(weights.shape["search"], name))
    evaluate = searching.evaluator(
        policy_agent(name, setup, weights).network, searching.temperature
    )
    agent = TreeAgent(name, setup, evaluate, searching.options(simulations, setup.players), seed)
    agent.any_sheet = weights.any_sheet
    agent.stateless = False  # torch has its own threads
    return agent


def rotated(values: Floats, seats: Ints) -> Floats:
    """Each row of `values` (n, P), turned so that the entry at its index in `seats` comes first."""
    players = values.shape[1]
    return np.take_along_axis(values, (seats[:, None] + np.arange(players)) % players, axis=1)


@torch.inference_mode()
def _evaluate(
    network: PolicyNetwork, temperature: float, reward_scale: float, setup: GameSetup, views: States
) -> tuple[Floats, Floats]:
    logits, values = (out.cpu().numpy() for out in network(*network.prepare(setup, views)))
    return logits / temperature, rotated(values, -views["seat"]) / reward_scale

"""From a name to an agent."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.errors import InputError, suggest, whole_number
from ..formats.files import exists, user_path
from ..formats.users_code import import_code, names_code, require_named
from ..game.observations.versions import chosen_version
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..networks.weights import Weights
from .adapters import UserAlgorithm, as_agent
from .base import Agent, RandomAgent
from .checkpoint import Checkpoint, read_checkpoint
from .contracts import Task
from .search.agent import VALUE_KINDS, TwoRoundAgent, greedy_agent, value_agent
from .solver.agent import OptimalAgent
from .tree.agent import mcts_agent
from .tree.search import MAX_SIMULATIONS

NEWEST = {"greedy": "greedy-v0", "ppo": "ppo-v0", "best": "best-v1", "general": "general-v0"}
NAMES = ("random", "optimal", "greedy", "greedy-v0", "ppo", "ppo-v0", "best", "best-v0")
# These were added after the first release, so a file of the same name wins over them.
LATER_NAMES = ("general", "general-v0", "best-v1", "mcts")
DEFAULT_SHEET, DEFAULT_PLAYERS = "level1", 2

AgentLike = Any  # a name, a path, or an object with `act`


class Shipped(NamedTuple):
    weights: str  # the stem of its files
    config: str  # that trains others like it
    two_rounds: bool = False  # whether it searches a second round


TRAINED = {  # the strongest first
    "best-v1": Shipped("best-v0-{sheet}-{players}p", "td", two_rounds=True),
    "best-v0": Shipped("best-v0-{sheet}-{players}p", "td"),
    "general-v0": Shipped("general-v0-{players}p", "td-general"),
    "ppo-v0": Shipped("ppo-v0-{sheet}-{players}p", "ppo"),
}


def load_agent(
    name: AgentLike,
    sheet: SheetLike | None = None,
    players: int | None = None,
    seed: int | None = None,
    *,
    sample: bool = False,
    code: Collection[str] = (),
    version: int | None = None,
) -> Agent:
    """Load a shipped agent, a checkpoint, a run folder's best checkpoint, or `module:attribute`.

    A checkpoint supplies its own sheet and player count; otherwise they default to level 1 with
    two players. A policy plays its most likely action unless `sample` is set. `code` names the
    user's algorithms and networks that a checkpoint may import. `version` is that of the
    observations which a user's own agent is shown: by default 0 for one sheet, and 1 for a pool.

    `@N` after `mcts`, or after a checkpoint of `alphazero`, searches with N simulations a move.
    """
    setup = setup_for([name], sheet, players)
    version = chosen_version(setup, version)
    if not isinstance(name, str | os.PathLike):
        return as_agent(name, type(name).__name__, setup, version)
    full = str(name) if is_path(name) else NEWEST.get(str(name), str(name))
    name, simulations = split_simulations(name)
    if (path := checkpoint_path(name, setup)) is not None:
        checkpoint = read_checkpoint(path)
        checkpoint.require(setup)
        require_named(checkpoint.code, [code] if isinstance(code, str) else code, checkpoint.source)
        if simulations:
            return _with_search(checkpoint.weights, full, setup, simulations, seed)
        if checkpoint.weights is None:
            return _from_users_algorithm(checkpoint, full, setup)
        if not is_path(name) and TRAINED[full].two_rounds:
            return TwoRoundAgent(value_agent(full, setup, checkpoint.weights))
        return from_weights(checkpoint.weights, full, setup, sample, seed)
    if name == "mcts":
        return mcts_agent(full, setup, simulations, seed)
    if simulations:
        raise _cannot_search(full)
    if full == "random":
        return RandomAgent(setup, seed)
    if full == "greedy-v0":
        return greedy_agent(setup)
    if full == "optimal":
        return OptimalAgent(setup)
    made = import_code(full)(setup.shipped_name or setup.source, setup.players, seed)
    return as_agent(made, full, setup, version)


def setup_for(
    agents: Collection[AgentLike], sheet: SheetLike | None = None, players: int | None = None
) -> GameSetup:
    """Fill in the sheet and the player count from the first agent that has its own."""
    own = None
    for agent in agents if sheet is None or players is None else ():
        if isinstance(agent, Agent):
            own = own or agent.setup
        elif is_path(agent):
            own = own or read_checkpoint(_existing(split_simulations(agent)[0])).default_setup
    if players is None:
        solo = any(agent == "optimal" for agent in agents)
        players = own.players if own else 1 if solo else DEFAULT_PLAYERS
    return GameSetup((own.source if own else DEFAULT_SHEET) if sheet is None else sheet, players)


def split_simulations(name: AgentLike) -> tuple[AgentLike, int | None]:
    """`runs/mine@32` is `runs/mine` with 32 simulations, unless a file has the whole name."""
    match = isinstance(name, str | os.PathLike) and re.fullmatch(r"(.+)@(\d{1,20})", str(name))
    if not match or exists(user_path(name)):
        return name, None
    if match[1] not in (*NAMES, *LATER_NAMES) and not exists(user_path(match[1])):
        return name, None
    return match[1], whole_number(f"{name}: simulations", int(match[2]), 1, MAX_SIMULATIONS)


def is_path(name: AgentLike) -> bool:
    """Whether this names a user's checkpoint or run folder."""
    name = split_simulations(name)[0]
    if isinstance(name, str):
        return name not in NAMES and (exists(name) or not (names_code(name) or name in LATER_NAMES))
    return isinstance(name, os.PathLike)


def checkpoint_path(name: AgentLike, setup: GameSetup) -> Path | None:
    """The file or folder that holds this agent; None for one that needs no weights."""
    if is_path(name):
        return _existing(name)
    full = NEWEST.get(name, name)
    if full not in TRAINED:
        return None
    if (path := shipped_weights(full, setup)) is None:
        sheet = setup.shipped_name or ("POOL" if setup.is_pool else "SHEET_FILE")
        raise InputError(
            f"no '{name}' agent is shipped for {setup}. `general` plays any sheet. Or train one, "
            f"and name its folder instead: echt-spitze train {TRAINED[full].config} "
            f"env.sheet={sheet} env.players={setup.players} --out runs/mine"
        )
    return path


def shipped_weights(name: str, setup: GameSetup) -> Path | None:
    pattern = TRAINED[NEWEST.get(name, name)].weights
    stem = pattern.format(sheet=setup.shipped_name, players=setup.players)
    path = Path(__file__).parent / "weights" / f"{stem}.safetensors"
    return path if path.is_file() else None


def from_weights(
    weights: Weights, name: str, setup: GameSetup, sample: bool = False, seed: int | None = None
) -> Agent:
    if weights.kind in VALUE_KINDS:
        return value_agent(name, setup, weights)
    from .policy import policy_agent  # only policies need torch, which is slow to import

    return policy_agent(name, setup, weights, sample, seed)


def _existing(name: AgentLike) -> Path:
    if not exists(path := user_path(name)):
        hint = suggest(name, [*NAMES, *LATER_NAMES])
        raise InputError(f"{name}: no such agent, checkpoint or run folder; {hint}")
    return path


def _with_search(
    weights: Weights | None, name: str, setup: GameSetup, simulations: int, seed: int | None
) -> Agent:
    if not (weights and "search" in weights.shape):
        raise _cannot_search(name)
    from .tree.network import searching_agent

    return searching_agent(name, setup, weights, simulations, seed)


def _cannot_search(name: str) -> InputError:
    return InputError(f"{name}: only mcts and checkpoints of alphazero take @ and simulations")


def _from_users_algorithm(checkpoint: Checkpoint, name: str, setup: GameSetup) -> Agent:
    state = checkpoint.state
    if not (names_code(checkpoint.algorithm) and isinstance(state, dict) and "task" in state):
        raise InputError(f"{checkpoint.source}: it holds no agent")
    reward, seed, settings = (state["task"][key] for key in ("reward", "seed", "settings"))
    task = Task(
        checkpoint.setup.source, setup.players, reward, seed, settings, version=checkpoint.version
    )
    algorithm = UserAlgorithm(checkpoint.algorithm, task)
    algorithm.load_state_dict(state["algorithm"])
    return as_agent(algorithm.agent(), name, setup, checkpoint.version)

"""Turn a name, a path or a user's object into an agent."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.errors import InputError, suggest, whole_number
from ..formats.names import ShippedNames, without_prefix
from ..formats.paths import exists, user_path
from ..formats.users_code import AllowedCode, find_code, import_code, names_code, require_named
from ..game.observations.versions import chosen_version
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.sheets.names import DEFAULT_SHEET
from ..networks.torch_scope import torch_scope
from ..networks.weights import Weights
from .adapters import RestoredAgent, UserAlgorithm, as_agent
from .base import Agent, RandomAgent
from .checkpoint import Checkpoint, holds_checkpoint, read_checkpoint
from .contracts import SELF, Task
from .search.agent import TwoRoundAgent, greedy_agent, value_agent
from .solver.agent import OptimalAgent
from .tree.agent import mcts_agent
from .tree.search import MAX_SIMULATIONS

AgentLike = Any  # A name, a path, or an object with an `act` method.
DEFAULT_PLAYERS = 2


class Shipped(NamedTuple):
    """A trained agent that comes with the package."""

    weights: str  # The pattern of its file names in `weights/`.
    config: str  # The shipped config that trains an agent like it.
    two_rounds: bool = False  # Whether it searches a second round.


TRAINED = {  # Strongest first.
    "best-v1": Shipped("best-v0-{sheet}-{players}p", "td", two_rounds=True),
    "best-v0": Shipped("best-v0-{sheet}-{players}p", "td"),
    "general-v0": Shipped("general-v0-{players}p", "td-general"),
    "ppo-v0": Shipped("ppo-v0-{sheet}-{players}p", "ppo"),
}
NEWEST = {"greedy": "greedy-v0", "ppo": "ppo-v0", "best": "best-v1", "general": "general-v0"}
NAMES = ("random", "optimal", "mcts", *NEWEST, "greedy-v0", *TRAINED)
_WITH_SIMULATIONS = re.compile(r"(.+)@(\d{1,20})")


def _is_shipped(name: str) -> bool:
    match = _WITH_SIMULATIONS.fullmatch(name)
    return (match[1] if match else name) in NAMES


AGENT_NAMES = ShippedNames("agent", _is_shipped, holds_checkpoint)


def load_agent(
    name: AgentLike,
    sheet: SheetLike | None = None,
    players: int | None = None,
    seed: int | None = None,
    *,
    sample: bool = False,
    code: AllowedCode = (),
    version: int | None = None,
) -> Agent:
    """Load an agent for a sheet or a pool, and for a number of players.

    Args:
        name: A shipped agent such as `greedy` or `general`; a checkpoint; a run folder, which means
            its best checkpoint; `module:attribute`, called with `(sheet, players, seed)`;
            or an object with an `act` method. `@N` after `mcts`, or after a checkpoint of
            `alphazero`, searches with N simulations a move. If a shipped name is also the name of
            a checkpoint or run folder here, write `./name` or `echt-spitze:name` to choose.
        sheet: The sheet or pool to play. The default is a checkpoint's own, or else `level1`.
        players: The number of players. The default is a checkpoint's own, 1 for `optimal`, or
            else 2.
        seed: The seed of the agent's random choices, if it makes any.
        sample: Whether a policy network draws its actions. Otherwise it plays the most likely one.
        code: The user's algorithms and networks that a checkpoint may import, as names or classes.
        version: The version of the observations that a user's own agent is shown. The default is 0
            for one sheet and 1 for a pool. An agent's attribute `observation_version` overrides it.

    Returns:
        An agent with `act` and `act_batch`.

    Raises:
        InputError: If there is no such agent, or if it cannot play these sheets or players.

    Example:
        ```python
        from echt_spitze.agents import load_agent
        from echt_spitze.envs import echt_spitze_v0

        agent = load_agent("greedy", sheet="mini", players=1)
        env = echt_spitze_v0.env(sheet="mini", players=1)
        env.reset(seed=0)
        env.step(agent.act(env.last()[0]))
        ```
    """
    setup = setup_for([name], sheet, players)
    version = chosen_version(setup, version)
    if not isinstance(name, str | os.PathLike):
        own_name = getattr(name, "name", None)
        shown = own_name if isinstance(own_name, str) else type(name).__name__
        return as_agent(name, shown, setup, version)
    shown, (name, simulations) = full_name(name), split_simulations(name)
    if (path := checkpoint_path(name, setup)) is not None:
        checkpoint = read_checkpoint(path)
        checkpoint.require(setup)
        require_named(checkpoint.code, code, checkpoint.source)
        checkpoint.warn_of_other_code()
        if simulations:
            agent = _with_search(checkpoint.weights, shown, setup, simulations, seed)
        elif checkpoint.weights is None:
            agent = _from_users_algorithm(checkpoint, shown, setup, seed)
        elif not is_path(name) and TRAINED[shown].two_rounds:
            agent = TwoRoundAgent(value_agent(shown, setup, checkpoint.weights))
        else:
            agent = from_weights(checkpoint.weights, shown, setup, sample, seed)
        agent.trained_on = checkpoint.trained_on
        return agent
    if without_prefix(name) == "mcts":
        return mcts_agent(shown, setup, simulations, seed)
    if simulations:
        raise _cannot_search(shown)
    if shown == "random":
        return RandomAgent(setup, seed)
    if shown == "greedy-v0":
        return greedy_agent(setup)
    if shown == "optimal":
        return OptimalAgent(setup)
    made = import_code(shown)(setup.shipped_name or setup.source, setup.players, seed)
    return as_agent(made, shown, setup, version)


def setup_for(
    agents: Collection[AgentLike], sheet: SheetLike | None = None, players: int | None = None
) -> GameSetup:
    """Return the setup to play. The first agent that has one fills in missing arguments."""
    own = None
    for agent in agents if sheet is None or players is None else ():
        if isinstance(agent, Agent):
            own = own or agent.setup
        elif is_path(agent):
            own = own or read_checkpoint(existing_path(split_simulations(agent)[0])).default_setup
    if players is None:
        solo = any(AGENT_NAMES.find(agent) == "optimal" for agent in agents)
        players = own.players if own else 1 if solo else DEFAULT_PLAYERS
    return GameSetup((own.source if own else DEFAULT_SHEET) if sheet is None else sheet, players)


def full_name(name: str | os.PathLike[str]) -> str:
    """Return the name that reports show, with a shipped agent's version."""
    bare = AGENT_NAMES.find(name)
    return str(name) if bare is None else NEWEST.get(bare, bare)


def split_simulations(name: AgentLike) -> tuple[AgentLike, int | None]:
    """Split `runs/mine@32` into `runs/mine` and 32, unless a file has the whole name."""
    match = isinstance(name, str | os.PathLike) and _WITH_SIMULATIONS.fullmatch(str(name))
    if not match:
        return name, None
    if not AGENT_NAMES.find(name) and (exists(user_path(name)) or not exists(user_path(match[1]))):
        return name, None
    simulations = whole_number(f"{name}: simulations", int(match[2]), 1, MAX_SIMULATIONS)
    return match[1] if isinstance(name, str) else Path(match[1]), simulations


def is_path(name: AgentLike) -> bool:
    """Return whether `name` means a user's checkpoint or run folder. An ambiguous name raises."""
    name = split_simulations(name)[0]
    if isinstance(name, str):
        return not AGENT_NAMES.find(name) and (exists(name) or not names_code(name))
    return isinstance(name, os.PathLike)


def checkpoint_path(name: AgentLike, setup: GameSetup) -> Path | None:
    """Return the file or folder that holds an agent, or None if the agent needs no weights."""
    if is_path(name):
        return existing_path(name)
    if (full := full_name(name)) not in TRAINED:
        return None
    if (path := shipped_weights(full, setup)) is None:
        sheet = setup.shipped_name or ("POOL" if setup.is_pool else "SHEET_FILE")
        raise InputError(
            f"no '{without_prefix(name)}' agent is shipped for {setup}. `general` plays any sheet. "
            f"Or train one, and name its folder instead: echt-spitze train {TRAINED[full].config} "
            f"env.sheet={sheet} env.players={setup.players} --out runs/mine"
        )
    return path


def shipped_weights(name: str, setup: GameSetup) -> Path | None:
    """Return the file of a shipped agent's weights, or None if none is shipped for this setup."""
    bare = without_prefix(name)
    pattern = TRAINED[NEWEST.get(bare, bare)].weights
    stem = pattern.format(sheet=setup.shipped_name, players=setup.players)
    path = Path(__file__).parent / "weights" / f"{stem}.safetensors"
    return path if path.is_file() else None


def from_weights(
    weights: Weights, name: str, setup: GameSetup, sample: bool = False, seed: int | None = 0
) -> Agent:
    """Return the agent that plays with a network: by the round search, or by its logits."""
    if weights.facts.value_function:
        return value_agent(name, setup, weights)
    from .policy import PolicyAgent  # Only policies need PyTorch, which is slow to import.

    return PolicyAgent(name, setup, weights, sample, seed)


def existing_path(name: AgentLike) -> Path:
    """Return the path of a user's checkpoint or run folder, or raise if nothing is there."""
    if not exists(path := user_path(name)):
        hint = suggest(name, NAMES)
        raise InputError(f"{name}: no such agent, checkpoint or run folder; {hint}")
    return path


def _with_search(
    weights: Weights | None, name: str, setup: GameSetup, simulations: int, seed: int | None
) -> Agent:
    if not (weights and "search" in weights.arguments):
        raise _cannot_search(name)
    from .tree.network import searching_agent

    return searching_agent(name, setup, weights, simulations, seed)


def _cannot_search(name: str) -> InputError:
    return InputError(f"{name}: only mcts and checkpoints of alphazero take @ and simulations")


def _from_users_algorithm(
    checkpoint: Checkpoint, name: str, setup: GameSetup, seed: int | None
) -> Agent:
    """Build a user's algorithm again, give it its stored state, and return its agent."""
    state = checkpoint.state
    if not (names_code(checkpoint.algorithm) and isinstance(state, dict) and "task" in state):
        raise InputError(f"{checkpoint.source}: it holds no agent")
    stored = {key: state["task"][key] for key in ("reward", "seed", "settings")}
    if is_learner := "weights" in state:  # It trains no further, so it needs no real opponents.
        stored["settings"] = find_code(checkpoint.algorithm).Settings(**stored["settings"])  # type: ignore[attr-defined]
        stored["opponent"] = (SELF,) * state["league"] or SELF
    task = Task(checkpoint.setup.source, setup.players, **stored, version=checkpoint.version)
    with torch_scope(task.seed if is_learner else None):
        algorithm = UserAlgorithm(checkpoint.algorithm, task)
        algorithm.load_state_dict(state["algorithm"])
        inner = algorithm.agent()
    if isinstance(inner, Agent):
        return inner.on(setup)
    return RestoredAgent(name, setup, inner, checkpoint.version, seed)

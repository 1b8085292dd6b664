"""Pgx's `Env` and `State`, over the kernels that every other environment uses."""

import os
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from pgx._src import struct

from ...display.rendering import Renderer
from ...formats.errors import InputError, brief
from ...game.observations.versions import chosen_version, observation_size
from ...game.scoring import reward_code
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike
from ...game.sheets.names import DEFAULT_SHEET
from ...game.state import ACTIONS, NOTHING, STATE
from .host import host_of
from .kernels import MOVER, START, STAY, WORDS

ID = "echt_spitze"


@struct.dataclass
class State(pgx.State):
    """One game, as a pytree of arrays. It holds no future dice.

    Attributes:
        current_player: The seat that moves next, which may be the one that has just moved.
        observation: What that seat knows, as bools.
        legal_action_mask: Bools of shape (88,). They are all True once the game has ended.
        rewards: Each seat's reward for the last step, as float32 of shape (players,).
        terminated: Whether the game has ended.
        truncated: False, unless a wrapper sets it.
    """

    _game: jax.Array
    _setup: GameSetup = struct.field(pytree_node=False)

    @property
    def env_id(self) -> Any:
        return ID

    def to_svg(self, **_pgx_styles: Any) -> str:
        """Draw what the seat to move knows. Of a batch, the first game is drawn."""
        words = np.array(self._game).reshape(-1, WORDS)
        return Renderer(self._setup, None).svg(words[0].view(STATE)[0])

    def save_svg(self, filename: str | os.PathLike[str], **_pgx_styles: Any) -> None:
        """Write the picture of `to_svg` to a file."""
        Path(filename).write_text(self.to_svg(), encoding="utf-8")


class EchtSpitze(pgx.Env):
    """The game as pure JAX functions of one game each. The rules run on the host's CPU.

    Args:
        players: The number of seats, from 1 to 4.
        sheet: A shipped sheet's name, a sheet file, a dict from `sheet_dict`, or a pool of sheets.
        reward: "win", "margin" or "score". The default is "win", and for one player "score".
        version: The version of the observations. The default is 0 for a sheet and 1 for a pool.

    Example:
        ```python
        import jax

        from echt_spitze.envs import pgx

        env = pgx.make(players=2, sheet="mini@0-9")
        first, second = jax.random.split(jax.random.key(0), (2, 16))
        state = jax.jit(jax.vmap(env.init))(first)
        state = jax.jit(jax.vmap(env.step))(state, state.legal_action_mask.argmax(1), second)
        ```
    """

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = DEFAULT_SHEET,
        reward: str | None = None,
        version: int | None = None,
    ) -> None:
        self._setup = setup = GameSetup(sheet, players)
        self._reward = reward_code(reward, setup.players)
        self._version = chosen_version(setup, version)
        self._size = observation_size(setup, version)

    def init(self, key: jax.Array) -> State:
        """Start a game, with seat 0 to move.

        Args:
            key: The random key that draws the sheet and the first throw of the dice.

        Returns:
            The first state.
        """
        return self._init(key)

    def step(self, state: Any, action: Any, key: jax.Array | None = None) -> State:
        """Take an action for `state.current_player`. An ended game stays as it is, with no rewards.

        Args:
            state: A state of this environment.
            action: An integer. An illegal one ends the game, and takes the mover's total reward
                down to the lowest possible.
            key: The random key for any dice that are thrown before the next move.

        Returns:
            The next state.
        """
        return self._step(state, action, key)

    @property
    def id(self) -> Any:
        return ID

    @property
    def version(self) -> str:
        return f"v{self._version}"

    @property
    def num_players(self) -> int:
        return self._setup.players

    def _init(self, key: Any) -> State:
        return self._advance(jnp.zeros(WORDS, jnp.int32), START, _key_words(key))

    def _step(self, state: State, action: Any, key: Any) -> State:
        game = self._game_of(state)
        has_ended = state.terminated | state.truncated
        command = jnp.where(has_ended, STAY, _index("action", action, ACTIONS))
        after = self._advance(game, command, _key_words(key))
        terminated = state.terminated | after.terminated
        return after.replace(
            terminated=terminated,
            truncated=state.truncated,
            legal_action_mask=after.legal_action_mask | terminated,
            _step_count=state._step_count + ~has_ended,
        )

    def _observe(self, state: State, player_id: Any) -> jax.Array:
        seat = _index("player_id", player_id, self.num_players)
        seen = self._advance(self._game_of(state), STAY, jnp.zeros(2, jnp.uint32), seat).observation
        return seen & (seat != NOTHING)  # A seat that does not exist sees nothing.

    def _advance(self, game: Any, command: Any, key: Any, observer: Any = MOVER) -> State:
        host = host_of(self._setup, self._size, self._reward)
        order = jnp.array([command, observer], jnp.int32)
        game, observation, mask, rewards, (seat, is_over) = host.advance(game, order, key)
        return State(
            current_player=seat,
            observation=observation,
            rewards=rewards,
            terminated=is_over != 0,
            truncated=jnp.bool_(False),
            legal_action_mask=mask,
            _step_count=jnp.int32(0),
            _game=game,
            _setup=self._setup,
        )

    def _game_of(self, state: State) -> jax.Array:
        if getattr(state, "_setup", None) != self._setup:
            raise InputError(f"this state is not from {self._setup}")
        if state._game.shape != (WORDS,):
            raise InputError("this takes the state of one game; use jax.vmap for a batch")
        return state._game


def _index(name: str, value: Any, limit: int) -> jax.Array:
    """Return one integer as int32, or `NOTHING` if it is not from 0 to `limit` - 1."""
    number = (
        jnp.asarray(value) if isinstance(value, int | float) or hasattr(value, "shape") else None
    )
    if number is None or number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        given = brief(value) if number is None else f"{number.dtype} of shape {number.shape}"
        raise InputError(f"{name} must be one integer, not {given}")
    return jnp.where((number >= 0) & (number < limit), number.astype(jnp.int32), NOTHING)


def _key_words(key: Any) -> jax.Array:
    if key is None:
        raise InputError("the dice need a random key: call step(state, action, key)")
    words = jax.random.key_data(key)
    if words.ndim != 1:
        raise InputError("this takes one random key; use jax.vmap for a batch")
    return words

"""Pgx's `Env`, over the kernels that every other environment uses."""

from typing import Any

import jax
import jax.numpy as jnp
import pgx

from ...formats.errors import InputError, brief
from ...game.observations.versions import chosen_version, observation_size
from ...game.scoring import reward_code
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike
from ...game.sheets.names import DEFAULT_SHEET
from ...game.state import ACTIONS, NOTHING
from .host import host_of
from .kernels import START, STAY, WORDS
from .state import ID, State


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
        setup = GameSetup(sheet, players)
        self._version = chosen_version(setup, version)
        size = observation_size(setup, version)
        self._host = host_of(setup, size, reward_code(reward, setup.players))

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
        return self._host.setup.players

    def _init(self, key: Any) -> State:
        return self._advance(jnp.zeros(WORDS, jnp.int32), START, key)

    def _step(self, state: State, action: Any, key: Any) -> State:
        if getattr(state, "_host", None) is not self._host:
            raise InputError(f"this state is not from this environment of {self._host.setup}")
        if state._game.shape != (WORDS,):
            raise InputError("this takes the state of one game; use jax.vmap for a batch")
        has_ended = state.terminated | state.truncated
        after = self._advance(state._game, jnp.where(has_ended, STAY, _checked(action)), key)
        terminated = state.terminated | after.terminated
        return after.replace(
            terminated=terminated,
            truncated=state.truncated,
            legal_action_mask=after.legal_action_mask | terminated,
            _step_count=state._step_count + ~has_ended,
        )

    def _observe(self, state: State, player_id: Any) -> jax.Array:
        return state._seen_by(player_id)

    def _advance(self, game: jax.Array, action: Any, key: Any) -> State:
        actions = jnp.array([action], jnp.int32)
        game, mask, rewards, (seat, is_over) = self._host.advance(game, actions, _key_words(key))
        return State(
            current_player=seat,
            legal_action_mask=mask,
            rewards=rewards,
            terminated=is_over != 0,
            truncated=jnp.bool_(False),
            _step_count=jnp.int32(0),
            _game=game,
            _host=self._host,
        )


def _checked(action: Any) -> jax.Array:
    """Return one integer as int32, or `NOTHING` if it is outside the action space."""
    if not (isinstance(action, int | float) or hasattr(action, "dtype")):
        raise InputError(f"action must be one integer, not {brief(action)}")
    number = jnp.asarray(action)
    if number.shape or not jnp.issubdtype(number.dtype, jnp.integer):
        raise InputError(f"action must be one integer, not {number.dtype} of shape {number.shape}")
    return jnp.where((number >= 0) & (number < ACTIONS), number.astype(jnp.int32), NOTHING)


def _key_words(key: Any) -> jax.Array:
    if key is None:
        raise InputError("the dice need a random key: call step(state, action, key)")
    words = jax.random.key_data(key)
    if words.ndim != 1:
        raise InputError("this takes one random key; use jax.vmap for a batch")
    return words

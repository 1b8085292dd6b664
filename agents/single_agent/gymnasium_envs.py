"""One seat against opponents, as `gymnasium.make` and `gymnasium.make_vec` build it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ...display.rendering import RENDER_FPS, RENDER_MODES
from ...formats.errors import InputError, one_of
from ...game.actions import as_action
from ...game.arrays import Bits, Bools, Floats
from ...game.state import NOTHING, OVER, PASS
from .resets import read_reset_mask
from .seated import Batch, SeatedGames, one_game

METADATA = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
AUTORESET_MODES = [mode.value for mode in AutoresetMode]


class SeatEnv(gymnasium.Env):
    """One game. A step is the seat's move and all of the opponents' until its next turn."""

    metadata = METADATA
    _row = 0  # its game among `_games`

    def __init__(self, render_mode: str | None = None, version: int = 0, **options: Any) -> None:
        self._games = SeatedGames(1, render_mode=render_mode, version=version, **options)
        self.observation_space, self.action_space = self._games.spaces()
        self.render_mode = render_mode

    @classmethod
    def for_each(cls, games: SeatedGames) -> list["SeatEnv"]:
        """A view of each game of a batch, for the vector forms' attributes and methods."""
        envs, spaces = [cls.__new__(cls) for _ in range(games.games)], games.spaces()
        for row, env in enumerate(envs):
            env._games, env._row, env.render_mode = games, row, games.renderer.mode
            env.observation_space, env.action_space = spaces
        return envs

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._games.reset([seed] * self._games.games, options, np.array([self._row]))
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        games, row, number = self._games, self._row, as_action(action)
        if games.arena.games.turn(row)[1] == OVER:
            raise InputError("the game is over; call reset()")
        if number is None or (number == NOTHING and not games.replaces):
            raise games.arena.games.illegal(row, action)
        rewards, ended, replaced = games.play([number] * games.games, np.array([row]))
        observation, info = self._look(replaced)
        return (
            observation,
            float(rewards[row]),
            bool(ended[row]),
            bool(games.truncated()[row]),
            info,
        )

    def action_masks(self) -> Bits:
        """Which actions are legal now. sb3-contrib looks for this name."""
        arena = self._games.arena
        return arena.games.observe(self._row, arena.seats[self._row])["action_mask"]

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, from the next reset on."""
        self._games.set_sheet_weights(weights)

    def render(self) -> Any:
        return self._games.render(self._row)

    def close(self) -> None:
        self._games.renderer.close()

    def _repr_svg_(self) -> str:
        return self._games.svg(self._row)

    def _look(self, replaced: Bools | None = None) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self._games.look(replaced)
        return one_game(observations, self._row), self._games.split_info(info)[self._row]


def call_each(envs: Sequence[SeatEnv], name: str, /, *args: Any, **kwargs: Any) -> list[Any]:
    """Call a method of some games of one batch."""
    if envs and name == "set_sheet_weights":
        if len({env._row for env in envs}) < envs[0]._games.games:
            raise InputError("the games share their sheet weights, so set them for all at once")
        envs[0].set_sheet_weights(*args, **kwargs)
        return [None] * len(envs)
    return [getattr(env, name)(*args, **kwargs) for env in envs]


class SeatVectorEnv(VectorEnv):
    """Many games, which step together, as do their opponents."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        version: int = 0,
        **options: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, AUTORESET_MODES))
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._games = SeatedGames(num_envs, version=version, **options)
        self.num_envs, self.render_mode = self._games.games, self._games.renderer.mode
        self.single_observation_space, self.single_action_space = self._games.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start all games, or with `options={"reset_mask": ...}` some of them.

        `seed` and `options` are each one for all games, or a list with one for each.
        """
        self._games.reset(seed, options, read_reset_mask(options, self.num_envs))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, dict[str, Any]]:
        games, final = self._games, {}
        waiting = games.over() | games.truncated()
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise InputError(
                f"game {waiting.argmax()} has ended, and autoreset is disabled; "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        rewards, terminated, replaced = games.play(actions, np.flatnonzero(~waiting))
        truncated = games.truncated() & ~waiting
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            waiting |= (ended := terminated | truncated)
            final = self._final(ended, replaced) if ended.any() else {}
        if waiting.any():
            games.restart(np.flatnonzero(waiting))
        observations, info = self._look(replaced)
        return observations, rewards, terminated, truncated, info | final

    def action_masks(self) -> Bits:
        """Which actions are legal now: (games, 88)."""
        return self._let_ended_games_pass(self._games.arena.observe()[1])

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, in games that start from now on."""
        self._games.set_sheet_weights(weights)

    @cached_property
    def envs(self) -> list[SeatEnv]:
        return SeatEnv.for_each(self._games)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's attribute, or the result of its method, as in Gymnasium's own vectors."""
        if name == "action_masks":
            return tuple(self.action_masks())
        if callable(getattr(self.envs[0], name)):
            return tuple(call_each(self.envs, name, *args, **kwargs))
        return tuple(getattr(env, name) for env in self.envs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple has a value for each game; anything else is for all."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"give one value, or {self.num_envs} of them, not {len(each)}")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)

    def render(self) -> Any:
        """A frame for each game. A window shows only the first."""
        if self.render_mode in (None, "human"):
            return self._games.render(0)
        return tuple(self._games.render(row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_games"):  # older Gymnasium also closes one whose arguments were refused
            self._games.renderer.close()

    def _look(self, replaced: Bools | None = None) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self._games.look(replaced)
        self._let_ended_games_pass(info["action_mask"])
        if isinstance(observations, dict):
            self._let_ended_games_pass(observations["action_mask"])
        return observations, _flagged(info, np.ones(self.num_envs, np.bool_))

    def _let_ended_games_pass(self, masks: Bits) -> Bits:
        """Their next action is ignored, but a policy must choose one, and can't from no options."""
        masks[self._games.over(), PASS] = 1
        return masks

    def _final(self, ended: Bools, replaced: Bools) -> dict[str, Any]:
        observations, info = self._games.look(replaced)
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended).tolist():
            last[row] = one_game(observations, row)
        return _flagged({"final_obs": last, "final_info": _flagged(info, ended)}, ended)


def _flagged(info: Batch, games: Bools) -> dict[str, Any]:
    """Add Gymnasium's `_key` entries, which say for which games each key holds."""
    return info | {f"_{name}": games.copy() for name in info}

"""The environments that `gymnasium.make` and `gymnasium.make_vec` build.

Stored datasets name this module and its two classes, so neither may be moved or renamed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ...display.rendering import RENDER_FPS, RENDER_MODES
from ...envs.core import Environment
from ...envs.resets import read_reset_mask
from ...envs.spaces import LegalActionBatch, LegalActions
from ...formats.errors import InputError, one_of
from ...formats.migrations import upgrade_env_keywords
from ...game.arrays import Bits, Bools, Floats
from ...game.state import PASS
from .seated import Batch, SeatedGames, one_game

METADATA = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
AUTORESET_MODES = [mode.value for mode in AutoresetMode]


class SeatEnv(Environment, gymnasium.Env):
    """A Gymnasium environment in which you play one seat, and an agent plays the other seats.

    Make it with `gymnasium.make` and the id `echt_spitze.envs:EchtSpitze-v0`, or with the id
    `echt_spitze.envs:EchtSpitze-v1` for observations that show the whole sheet.

    Args:
        render_mode: "ansi" for text, "rgb_array" for an image, or "human" for a window.
        version: The version of the observations. The id sets it.
        **options: Any of the arguments below.

    Keyword Args:
        players (int): The number of seats, from 1 to 4. The default is that of the opponent's
            checkpoint, or else 2.
        sheet (str | dict | list): A shipped sheet's name, a sheet file, a dict from `sheet_dict`,
            or in version 1 a pool. The default is that of the opponent's checkpoint, or "level1".
        opponent (str | object): Anything that `load_agent` takes. The default is "greedy".
        seat (int): Your seat. By default it is drawn anew for each game.
        reward (str): "win", "margin" or "score". The default is "win", and for one player "score".
        illegal (str): What an illegal action does. "raise", the default, raises `InputError` and
            leaves the game as it was. "replace" plays a random legal action instead.
        mask_in_observation (bool): Whether an observation is a dict with the keys `observation`
            and `action_mask`. By default it is the array alone.
        dtype (type): The NumPy type of the observation array. The default is float32.
        mask_dtype (type): The NumPy type of the mask in that dict. The default is int8.
        scores_as_array (bool): Whether `info["scores"]` is an array. By default it is a list.
        max_episode_steps (int): The number of your steps after which a game is truncated. By
            default there is no limit.
        threads (int): The number of threads for the opponent's moves in a vector environment.
        code (list): Your own classes, as `module:attribute`, that the opponent's checkpoint may
            import.

    Example:
        ```python
        import gymnasium

        env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", sheet="mini", opponent="random")
        observation, info = env.reset(seed=0)
        terminated = False
        while not terminated:
            observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        print(info["scores"][info["seat"]])
        ```
    """

    metadata = METADATA
    _core: SeatedGames

    def __init__(self, render_mode: str | None = None, version: int = 0, **options: Any) -> None:
        options = upgrade_env_keywords(options)
        games = SeatedGames(1, render_mode=render_mode, version=version, **options)
        self._play_in(games, 0, games.observation_space(), LegalActions())

    @classmethod
    def for_each(cls, games: SeatedGames) -> list["SeatEnv"]:
        """Return an environment for each game of a batch, for a vector environment to expose."""
        envs, space = [cls.__new__(cls) for _ in range(games.count)], games.observation_space()
        for row, env in enumerate(envs):
            env._play_in(games, row, space, LegalActions())
        return envs

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a new game, and let the opponents move until it is your turn.

        Args:
            seed: Fixes the dice, the sheet, your seat and the opponent's random choices, in
                this game and in all later ones.
            options: The key `rolls` fixes the dice of the first rounds, and the key `sheet` fixes
                the sheet by its index in the pool.

        Returns:
            Your observation, and an `info` dict that has your `seat` and your `action_mask`.
        """
        seeds = None if seed is None else [seed] * self._core.count
        self._core.reset(seeds, options, np.array([self._row]))
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take your action, and let the opponents move until it is your turn again.

        Args:
            action: An integer that your action mask allows.

        Returns:
            The observation, your reward for all those moves, whether the game is over, whether it
            has reached `max_episode_steps`, and `info`.
        """
        reward, terminated, truncated, replaced = self._core.play_one(self._row, action)
        observation, info = self._look(replaced)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Bits:
        """Return the action mask. sb3-contrib looks for a method of this name.

        Returns:
            An int8 array of shape (88,), with a 1 for each legal action.

        Example:
            ```python
            import gymnasium

            env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", sheet="mini", players=1)
            env.reset(seed=0)
            env.step(env.unwrapped.action_masks().argmax())
            ```
        """
        return self._core.observe_one(self._row)["action_mask"]

    def render(self) -> Any:
        """Draw what your seat knows of the game.

        Returns:
            Text in the mode "ansi", an image array in "rgb_array", and None in "human".
        """
        return self._core.render(self._row)

    def close(self) -> None:
        """Close the window that the mode "human" has opened."""
        self._core.renderer.close()

    def _repr_svg_(self) -> str:
        return self._core.svg(self._row)

    def _play_in(
        self, games: SeatedGames, row: int, observations: gymnasium.Space, actions: gymnasium.Space
    ) -> None:
        self._core, self._row, self.render_mode = games, row, games.renderer.mode
        self.observation_space, self.action_space = observations, actions
        self._connect_spaces()

    def _connect_spaces(self) -> None:
        self._core.connect(self.action_space, self.action_masks)

    def _look(self, replaced: bool = False) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._core.look_at_one(self._row, replaced)


def call_each(envs: Sequence[SeatEnv], name: str, /, *args: Any, **kwargs: Any) -> list[Any]:
    """Call the method `name` of each of `envs`, which belong to one batch, and list the results."""
    if envs and name == "set_sheet_weights":
        if len({env._row for env in envs}) < envs[0]._core.count:
            raise InputError("the games share their sheet weights, so set them for all at once")
        envs[0].set_sheet_weights(*args, **kwargs)
        return [None] * len(envs)
    return [getattr(env, name)(*args, **kwargs) for env in envs]


class SeatVectorEnv(Environment, VectorEnv):
    """A Gymnasium vector environment that steps all its games, and their opponents, in batches.

    Make it with `gymnasium.make_vec` and one of the ids of `SeatEnv`.

    Args:
        num_envs: The number of games, from 1 to 262,144.
        autoreset_mode: When an ended game starts again: "NextStep", "SameStep" or "Disabled".
        version: The version of the observations. The id sets it.
        **options: Any other argument of `SeatEnv`.

    Example:
        ```python
        import gymnasium

        envs = gymnasium.make_vec("echt_spitze.envs:EchtSpitze-v0", 16, sheet="mini", players=1)
        observations, info = envs.reset(seed=0)
        observations, rewards, terminated, truncated, info = envs.step(envs.action_space.sample())
        ```
    """

    _core: SeatedGames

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
        self._core = SeatedGames(num_envs, version=version, **upgrade_env_keywords(options))
        self.num_envs, self.render_mode = self._core.count, self._core.renderer.mode
        self.single_observation_space = self._core.observation_space()
        self.single_action_space = LegalActions()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = LegalActionBatch(self.num_envs)
        self._connect_spaces()

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start all games anew, or some of them.

        Args:
            seed: One seed for all games, or a list with a seed or None for each game.
            options: One dict for all games, or a list with a dict for each game. Beside the keys
                that `SeatEnv.reset` takes, a single dict may have `reset_mask`, which holds True
                for each game that is to start.

        Returns:
            The observations and `info`, with one row for each game.

        Example:
            ```python
            import gymnasium

            envs = gymnasium.make_vec("echt_spitze.envs:EchtSpitze-v0", 2, sheet="mini", players=1)
            envs.reset(seed=[7, 8])
            envs.reset(options={"reset_mask": [True, False]})
            ```
        """
        self._core.reset(seed, options, read_reset_mask(options, self.num_envs))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, dict[str, Any]]:
        """Take your action in each game, and let the opponents move until it is your turn again.

        Args:
            actions: One integer for each game.

        Returns:
            The observations, rewards, terminations, truncations and `info`, with one row for each
            game.
        """
        games, final = self._core, {}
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
            final = self._final_info(ended, replaced) if ended.any() else {}
        if waiting.any():
            games.restart(np.flatnonzero(waiting))
        observations, info = self._look(replaced)
        return observations, rewards, terminated, truncated, info | final

    def action_masks(self) -> Bits:
        """Return the action mask of each game.

        Returns:
            An int8 array of shape (games, 88). An ended game allows only the pass.
        """
        return self._let_ended_games_pass(self._core.masks())

    @cached_property
    def envs(self) -> list[SeatEnv]:
        """Each game of the batch as a single environment."""
        return SeatEnv.for_each(self._core)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of every game, or read an attribute, as Gymnasium's own vectors do.

        Args:
            name: The name of a method or an attribute of `SeatEnv`.
            *args: The method's arguments.
            **kwargs: The method's keyword arguments.

        Returns:
            One result for each game.
        """
        if name == "action_masks":
            return tuple(self.action_masks())
        if callable(getattr(self.envs[0], name)):
            return tuple(call_each(self.envs, name, *args, **kwargs))
        return tuple(getattr(env, name) for env in self.envs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of every game.

        Args:
            name: The attribute's name.

        Returns:
            One value for each game.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every game.

        Args:
            name: The attribute's name.
            values: A list or tuple with one value for each game, or any other value for all games.
        """
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"give one value, or {self.num_envs} of them, not {len(each)}")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)

    def render(self) -> Any:
        """Draw the games.

        Returns:
            A text or an image for each game. The mode "human" shows only the first game in its
            window, and returns None.
        """
        if self.render_mode in (None, "human"):
            return self._core.render(0)
        return tuple(self._core.render(row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window that the mode "human" has opened. Gymnasium's `close` calls this."""
        # Older versions of Gymnasium also close an environment whose constructor has raised.
        if hasattr(self, "_core"):
            self._core.renderer.close()

    def _connect_spaces(self) -> None:
        self._core.connect(self.action_space, self.action_masks)

    def _look(self, replaced: Bools | None = None) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self._core.look(replaced)
        self._let_ended_games_pass(info["action_mask"])
        if isinstance(observations, dict):
            self._let_ended_games_pass(observations["action_mask"])
        return observations, _flagged(info, np.ones(self.num_envs, np.bool_))

    def _let_ended_games_pass(self, masks: Bits) -> Bits:
        """Allow the pass in the masks of ended games, in place, and return the masks.

        An ended game ignores its next action, but a policy cannot choose from an empty mask.
        """
        masks[self._core.over(), PASS] = 1
        return masks

    def _final_info(self, ended: Bools, replaced: Bools) -> dict[str, Any]:
        rows, last = np.flatnonzero(ended), np.full(self.num_envs, None, object)
        observations, _ = self._core.observe(rows)
        info = self._core.batch_info(self._core.masks(), replaced)
        for index, row in enumerate(rows.tolist()):
            last[row] = one_game(observations, index)
        return _flagged({"final_obs": last, "final_info": _flagged(info, ended)}, ended)


def _flagged(info: Batch, games: Bools) -> dict[str, Any]:
    """Add an entry `_key` for each key, which tells Gymnasium's wrappers which games have it."""
    return info | {f"_{name}": games.copy() for name in info}

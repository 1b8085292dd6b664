"""A Stable-Baselines3 `VecEnv` in which the learner plays one seat of each game."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from ..display.rendering import RENDER_FPS
from ..envs.core import Environment
from ..game.arrays import Bits, Bools, Floats, Ints
from .single_agent.gymnasium_envs import SeatEnv, call_each
from .single_agent.seated import SeatedGames, one_game

__all__ = ["make_vec_env"]


def make_vec_env(
    n: int, *, seed: int | Sequence[int | None] | None = None, **options: Any
) -> VecEnv:
    """Make a `VecEnv` that steps all its games in one batch, with masks and episode statistics.

    Args:
        n: The number of games, from 1 to 262,144.
        seed: One seed for all games, or a list with a seed or None for each game.
        **options: The arguments of `gymnasium.make("echt_spitze.envs:EchtSpitze-v0")`, such as
            `sheet`, `players`, `opponent` and `illegal`. The option `version` chooses the
            observations, and is by default 0 for a sheet and 1 for a pool.

    Returns:
        A `VecEnv` with float32 observations. An illegal action raises `InputError`, so use an
        algorithm that reads masks, or pass `illegal="replace"`.

    Example:
        ```python
        from sb3_contrib import MaskablePPO

        from echt_spitze.agents.sb3 import make_vec_env

        env = make_vec_env(16, seed=0, sheet="mini", players=1)
        MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1).learn(256)
        ```
    """
    env = SeatVecEnv(SeatedGames(n, **options))
    if seed is not None:
        env.seed(seed)
    return PicklableMonitor(env)


class PicklableMonitor(VecMonitor):
    """A picklable `VecMonitor`. SB3's holds a table of class members that cannot be pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "class_attributes"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, class_attributes=dict(inspect.getmembers(type(self))))


class SeatVecEnv(Environment, VecEnv):
    """The `VecEnv` over a batch of games. `envs` offers each game as a single environment."""

    _core: SeatedGames

    def __init__(self, games: SeatedGames) -> None:
        self.games = self._core = games
        self.envs = SeatEnv.for_each(games)
        super().__init__(games.count, self.envs[0].observation_space, self.envs[0].action_space)
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": RENDER_FPS}
        self._seed: Any = None

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        """Seed the next reset, with one seed or a list with one for each game.

        A single seed fixes all games at once. SB3 would give game `i` the seed plus `i`, so that
        the seeds 0 and 1 would share all games but one.
        """
        if np.ndim(seed):
            self._seed = list(seed)
            return self._seed
        seeds = super().seed(seed)
        self._seed = seeds[0]
        return seeds

    def reset(self) -> Any:
        seed, options, self._seed = self._seed, self._options, None
        self._reset_options()
        self.games.reset(seed, options)
        self._show()
        observations, info = self.games.look()
        self.reset_infos = self.games.split_info(info)
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Floats, Bools, list[dict[str, Any]]]:
        """Take the actions, and restart the games that end.

        As SB3 expects, the `info` of an ended game is its last one, while the observation is the
        first of the next game.
        """
        games = self.games
        rewards, terminated, replaced = games.play(self._actions)
        cut_short = games.truncated() & ~terminated
        rows = np.flatnonzero(ended := terminated | cut_short)
        last, _ = games.observe(rows)
        infos = games.split_info(
            games.batch_info(games.masks(), replaced) | {"TimeLimit.truncated": cut_short}
        )
        self._show()
        games.restart(rows)
        for index, row in enumerate(rows.tolist()):
            infos[row]["terminal_observation"] = one_game(last, index)
            self.reset_infos[row] = games.look_at_one(row)[1]
        return games.observe()[0], rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Bits:
        """Return the learner's action mask in every game, of shape (games, 88)."""
        return self.games.masks()

    def render(self, mode: str | None = None) -> Any:
        """Draw all games as one tiled image. The modes "human" and "ansi" show the first game."""
        if self.render_mode == "rgb_array":
            return super().render(mode)
        return self.games.render(0)

    def get_images(self) -> list[Any]:
        return [self.games.render(row) for row in range(self.num_envs)]

    def close(self) -> None:
        self.games.renderer.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._chosen(indices):
            setattr(env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step.
            return list(self.action_masks())
        return call_each(self._chosen(indices), method_name, *args, **kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._chosen(indices)]

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _chosen(self, indices: Any) -> list[SeatEnv]:
        rows = [indices] if isinstance(indices, np.integer) else self._get_indices(indices)
        return [self.envs[row] for row in rows]

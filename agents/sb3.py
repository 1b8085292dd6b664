"""One seat against opponents, as a Stable-Baselines3 `VecEnv`."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from ..display.rendering import RENDER_FPS
from ..game.arrays import Bits, Bools, Floats, Ints
from .single_agent.gymnasium_envs import SeatEnv, call_each
from .single_agent.seated import SeatedGames, one_game

__all__ = ["make_vec_env"]


def make_vec_env(
    n: int, *, seed: int | Sequence[int | None] | None = None, **options: Any
) -> VecEnv:
    """`n` games that step together, with action masks and episode statistics.

    `options` are those of `gymnasium.make("echt_spitze.envs:EchtSpitze-v0")`, and `version`: by
    default 0 for one sheet, and 1 for a pool.

    Under `VecNormalize`, give `dtype=np.float32`. SB3's buffers store observations in the space's
    type, so with the default `int8` they would cut the normalised ones to whole numbers.
    """
    env = SeatVecEnv(SeatedGames(n, **options))
    if seed is not None:
        env.seed(seed)
    return PicklableMonitor(env)


class PicklableMonitor(VecMonitor):
    """SB3's wrappers keep a table of their class's members, which pickle refuses."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "class_attributes"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, class_attributes=dict(inspect.getmembers(type(self))))


class SeatVecEnv(VecEnv):
    """The games step in one batch. `envs` has a view of each, for its attributes and methods."""

    def __init__(self, games: SeatedGames) -> None:
        self.games, self.envs = games, SeatEnv.for_each(games)
        super().__init__(games.games, *games.spaces())
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": RENDER_FPS}
        self._seed: Any = None

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        """Seed the next reset, with one seed or a list with one for each game.

        One seed fixes all games. Counting up from it, as SB3 does, would give seeds 0 and 1 mostly
        the same games.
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
        observations, self.reset_infos = self.look()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Floats, Bools, list[dict[str, Any]]]:
        """An ended game's `info` is its last, and its observation is the next game's first."""
        rewards, terminated, replaced = self.games.play(self._actions)
        cut_short = self.games.truncated() & ~terminated
        observations, infos = self.look(replaced)
        for info, cut in zip(infos, cut_short.tolist(), strict=True):
            info["TimeLimit.truncated"] = cut
        if len(rows := np.flatnonzero(ended := terminated | cut_short)):
            last = observations
            self.games.restart(rows)
            observations, fresh = self.look()
            for row in rows.tolist():
                infos[row]["terminal_observation"] = one_game(last, row)
                self.reset_infos[row] = fresh[row]
        return observations, rewards.astype(np.float32), ended, infos

    def look(self, replaced: Bools | None = None) -> tuple[Any, list[dict[str, Any]]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self.games.look(replaced)
        return observations, self.games.split_info(info)

    def action_masks(self) -> Bits:
        return self.games.arena.observe()[1]

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, in games that start from now on."""
        self.games.set_sheet_weights(weights)

    def render(self, mode: str | None = None) -> Any:
        """Pictures of all games, tiled. A window or text shows only the first."""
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
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step
            return list(self.action_masks())
        return call_each(self._chosen(indices), method_name, *args, **kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._chosen(indices)]

    def _chosen(self, indices: Any) -> list[SeatEnv]:
        rows = [indices] if isinstance(indices, np.integer) else self._get_indices(indices)
        return [self.envs[row] for row in rows]

"""One seat against opponents, as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from ..envs.arrays import Bits, Bools, Floats, Ints
from ..envs.display.rendering import RENDER_FPS
from .single_agent.seated import SeatedGames, one_game, split_info

__all__ = ["make_vec_env"]


def make_vec_env(n: int, *, seed: int | None = None, **options: Any) -> VecEnv:
    """`n` games that step together, with action masks and episode statistics.

    `options` are those of `gymnasium.make("echt_spitze.envs:EchtSpitze-v0")`.
    """
    env = SeatVecEnv(SeatedGames(n, **options))
    if seed is not None:
        env.seed(seed)
    return VecMonitor(env)


class SeatVecEnv(VecEnv):
    """There is no object for each game, so the games share this one's attributes."""

    def __init__(self, games: SeatedGames) -> None:
        self.games, self.render_mode = games, games.renderer.mode
        super().__init__(games.games, *games.spaces())
        self.metadata: dict[str, Any] = {**self.metadata, "render_fps": RENDER_FPS}

    def reset(self) -> Any:
        # Only the first seed: SB3 counts up from it, so seeds 0 and 1 would share most games.
        self.games.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        observations, self.reset_infos = self.look()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Floats, Bools, list[dict[str, Any]]]:
        """An ended game's `info` is its last, and its observation is the next game's first."""
        rewards, ended, replaced = self.games.play(self._actions)
        observations, infos = self.look(replaced)
        if len(rows := np.flatnonzero(ended)):
            last = observations
            self.games.arena.restart(rows)
            observations, fresh = self.look()
            for row in rows.tolist():
                infos[row]["terminal_observation"] = one_game(last, row)
                infos[row]["TimeLimit.truncated"] = False
                self.reset_infos[row] = fresh[row]
        return observations, rewards.astype(np.float32), ended, infos

    def look(self, replaced: Bools | None = None) -> tuple[Any, list[dict[str, Any]]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self.games.look(replaced)
        return observations, split_info(info)

    def action_masks(self) -> Bits:
        return self.games.arena.observe()[1]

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
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games step together, and have no {method_name}() each")
        masks = self.action_masks()
        return [masks[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

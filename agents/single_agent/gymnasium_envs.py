"""One seat against opponents, as `gymnasium.make` and `gymnasium.make_vec` build it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ...envs.actions import as_action
from ...envs.arrays import Bits, Bools, Floats
from ...envs.display.rendering import RENDER_FPS, RENDER_MODES
from ...envs.game.state import NOTHING, OVER, PASS
from ...formats.errors import InputError, one_of
from .seated import Batch, SeatedGames, one_game, split_info

METADATA = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}
AUTORESET_MODES = AutoresetMode.NEXT_STEP.value, AutoresetMode.SAME_STEP.value


class SeatEnv(gymnasium.Env):
    """One game. A step is the seat's move and all of the opponents' until its next turn."""

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._games = SeatedGames(1, render_mode=render_mode, **options)
        self.observation_space, self.action_space = self._games.spaces()
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._games.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game, number = self._games.arena.games, as_action(action)
        if game.states["phase"][0] == OVER:
            raise InputError("the game is over; call reset()")
        if number is None or (number == NOTHING and not self._games.replaces):
            raise game.illegal(0, action)
        rewards, ended, replaced = self._games.play([number])
        observation, info = self._look(replaced)
        return observation, float(rewards[0]), bool(ended[0]), False, info

    def action_masks(self) -> Bits:
        """Which actions are legal now. sb3-contrib looks for this name."""
        arena = self._games.arena
        return arena.games.observe(0, arena.seats[0])["action_mask"]

    def render(self) -> Any:
        return self._games.render(0)

    def close(self) -> None:
        self._games.renderer.close()

    def _repr_svg_(self) -> str:
        return self._games.svg()

    def _look(self, replaced: Bools | None = None) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self._games.look(replaced)
        return one_game(observations, 0), split_info(info)[0]


class SeatVectorEnv(VectorEnv):
    """Many games, which step together, as do their opponents."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, AUTORESET_MODES))
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._games = SeatedGames(num_envs, **options)
        self.num_envs, self.render_mode = self._games.games, self._games.renderer.mode
        self.single_observation_space, self.single_action_space = self._games.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start all games, or with `options={"reset_mask": ...}` some of them."""
        chosen = (options or {}).get("reset_mask")
        if chosen is None:
            self._games.reset(seed, options)
        elif np.shape(chosen) != (self.num_envs,) or seed is not None:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, and takes no seed")
        else:
            self._games.arena.restart(np.flatnonzero(chosen))
        if isinstance(seed, int):
            super().reset(seed=seed)
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, dict[str, Any]]:
        arena, final = self._games.arena, {}
        waiting = np.flatnonzero(arena.games.states["phase"] == OVER)
        rewards, ended, replaced = self._games.play(actions, arena.games.running())
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            arena.restart(waiting)
        elif ended.any():
            final = self._final(ended, replaced)
            arena.restart(np.flatnonzero(ended))
        observations, info = self._look(replaced)
        return observations, rewards, ended, np.zeros_like(ended), info | final

    def action_masks(self) -> Bits:
        """Which actions are legal now: (games, 88)."""
        return self._let_ended_games_pass(self._games.arena.observe()[1])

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
        masks[self._games.arena.games.states["phase"] == OVER, PASS] = 1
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

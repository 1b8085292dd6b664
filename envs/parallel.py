"""One game as a PettingZoo Parallel environment, in which all seats act at every step.

A round has one step for each seat's draft, one for the re-roll, and three in which all seats mark.
"""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from pettingzoo import ParallelEnv

from ..formats.errors import InputError, brief, one_of
from ..game.actions import as_action, random_actions, why_illegal
from ..game.arrays import Bits, Numbers
from ..game.deals import Stream, draw_keys
from ..game.marking import Marking
from ..game.sheets.loading import SheetLike
from ..game.sheets.names import DEFAULT_SHEET
from ..game.state import OVER, PASS, REROLL, States
from .core import MASK_ADVICE, EnvCore
from .resets import Seeding
from .single_game import SingleGame
from .spaces import number_type

Observations = dict[str, dict[str, Numbers]]
Infos = dict[str, dict[str, Any]]


class Info(dict[str, Any]):
    """A dict that hides its action mask from TorchRL.

    TorchRL's `PettingZooWrapper` (0.15) takes the mask from the observation, and crashes if it then
    finds one among the items of `info` too. Other libraries look for the mask only in `info`.
    """

    def items(self) -> Any:
        if sys._getframe(1).f_globals.get("__name__") == "torchrl.envs.libs.pettingzoo":
            return {key: self[key] for key in self if key != "action_mask"}.items()
        return super().items()


class _CoreWithKeysBySeat(EnvCore):
    """A core with a generator of replacement actions for each seat, since all act at once."""

    def _seed_keys(self, seeding: Seeding) -> None:
        self.keys = draw_keys(seeding.seed, Stream.CHOICES, self.setup.players)


class EchtSpitzeParallelEnv(SingleGame, ParallelEnv):
    """Echt Spitze for one to four players, who all act at each step, with version 0 observations.

    A seat that has nothing to decide at a step has one legal action, the pass (87).

    Args:
        players: The number of seats, from 1 to 4.
        sheet: A shipped sheet's name, a sheet file, or a dict from `sheet_dict`.
        reward: "win", "margin" or "score". The default is "win", and for one player "score".
        render_mode: "ansi" for text, "rgb_array" for an image, or "human" for a window.
        illegal: What an illegal action does. "raise" raises `InputError` before any seat moves, and
            "replace" plays a random legal action instead.
        dtype: The NumPy type of the observation array and of `state()`. The mask is always int8.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v0

        env = echt_spitze_v0.parallel_env(players=3, sheet="mini")
        observations, infos = env.reset(seed=0)
        while env.agents:
            actions = {agent: env.action_space(agent).sample() for agent in env.agents}
            observations, rewards, terminations, truncations, infos = env.step(actions)
        print(infos["player_0"]["scores"])
        ```
    """

    _core_class = _CoreWithKeysBySeat
    _marking: Marking | None = None
    _final_info: Mapping[str, Any] = {}  # One seat's `info` from the step that ended a game.

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = DEFAULT_SHEET,
        reward: str | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
        dtype: DTypeLike | None = np.float32,
    ) -> None:
        self._dtype = number_type("dtype", dtype, np.float32)
        super().__init__(players, sheet, reward, render_mode, illegal)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Start a new game.

        Args:
            seed: Fixes the dice and the sheet of this game and of all later ones. Without a seed,
                the last seed's sequence continues.
            options: The key `rolls` fixes the dice of the first rounds, and the key `sheet` fixes
                the sheet by its index in the pool.

        Returns:
            The observations and the infos, each as a dict by agent.
        """
        self._core.reset(seed, options)
        self.agents = list(self.possible_agents)
        self._marking, self._earned = None, np.zeros(self._setup.players)
        observations, infos = self._observations_and_infos([0] * self._setup.players)
        # When SuperSuit restarts a game, it adds this key to the final infos, and then copies the
        # new infos over them. It gets only the new masks, so that the final scores survive.
        if "terminal_observation" in self._final_info:
            infos = {agent: {"action_mask": info["action_mask"]} for agent, info in infos.items()}
        self._final_info = {}
        return observations, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Take every seat's action. If one of the actions is refused, no seat moves.

        Args:
            actions: An action for each agent. An agent that can only pass may be left out.

        Returns:
            The observations, rewards, terminations, truncations and infos, each as a dict by agent.
        """
        game = self._running()
        moves, replaced = self._legal_moves(actions)
        _, phase, mover = game.turn(0)
        if self._marking is not None:
            self._marking.play(moves)
            if self._marking.is_done:
                self._marking.settle(game)
                self._marking = None
        elif phase == REROLL:
            self._marking = Marking(game, moves[mover])
        else:
            game.play_one(0, moves[mover])

        agents, earned, over = self.agents, game.earned(self._reward)[0], game.turn(0)[1] == OVER
        rewards = dict(zip(agents, (earned - self._earned).tolist(), strict=True))
        self._earned = earned
        observations, infos = self._observations_and_infos(replaced)
        if over:
            self.agents, self._final_info = [], infos[agents[0]]
        terminations, truncations = dict.fromkeys(agents, over), dict.fromkeys(agents, False)
        return observations, rewards, terminations, truncations, infos

    def _legal_moves(self, actions: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        """Return a legal action for each seat, and a 1 for each seat whose action was replaced."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict by agent, not {brief(actions)}")
        for agent in actions:
            one_of("agent", agent, self.agents)
        moves, replaced = [], []
        for agent, mask in zip(self.agents, self._masks, strict=True):
            if agent not in actions and not _only_passes(mask):
                raise InputError(f"{agent} has a decision to make, but got no action")
            number = as_action(action := actions.get(agent, PASS))
            is_legal = number is not None and number >= 0 and mask[number]
            if number is None or not (is_legal or self._core.replaces):
                legal = np.flatnonzero(mask).tolist()
                raise InputError(why_illegal(action, agent, legal, MASK_ADVICE))
            moves.append(number)
            replaced.append(int(not is_legal))
        # Replacements are drawn last, so that a refused step leaves the generators as they were.
        for seat in np.flatnonzero(replaced).tolist():
            moves[seat] = self._random_action(seat)
        return moves, replaced

    def _random_action(self, seat: int) -> int:
        if _only_passes(self._masks[seat]):
            return PASS
        state, key = self._each_seats_state()[seat : seat + 1], self._core.keys[seat : seat + 1]
        return int(random_actions(self._setup, state, key)[0])

    def _observations_and_infos(self, replaced: list[int]) -> tuple[Observations, Infos]:
        if self.render_mode == "human":
            self.render()
        states, (arrays, masks) = self._each_seats_state(), self._observe_all()
        masks[~masks.any(axis=1), PASS] = 1
        self._masks = masks.copy()  # The caller may write to the masks that it is given.
        scores = states["scores"][:, : len(states)].tolist()
        rounds, phases, sheets = (states[name].tolist() for name in ("round", "phase", "sheet"))
        observations: Observations = {}
        infos: Infos = {}
        for seat, agent in enumerate(self.possible_agents):
            observations[agent] = {"observation": arrays[seat], "action_mask": masks[seat]}
            info = self._core.info(
                scores[seat], rounds[seat], phases[seat], replaced[seat], sheets[seat]
            )
            infos[agent] = Info(info, action_mask=masks[seat].copy())
        return observations, infos

    def _mask_of(self, seat: int) -> Bits:
        return self._masks[seat]

    def _table(self) -> States:
        return super()._table() if self._marking is None else self._marking.table

    def _each_seats_state(self) -> States:
        return super()._each_seats_state() if self._marking is None else self._marking.states


def _only_passes(mask: Bits) -> bool:
    return not mask[:PASS].any()

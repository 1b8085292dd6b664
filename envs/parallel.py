"""One game as a PettingZoo Parallel environment.

A round is one step for each seat's draft, one for the re-roll, and three in which all seats mark.
"""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from ..formats.errors import InputError, brief, one_of
from ..game.actions import as_action, quoted_action, random_actions
from ..game.arrays import Bits
from ..game.marking import Marking
from ..game.observations.encoding import observe
from ..game.state import OVER, PASS, REROLL, States
from .single_game import SingleGame
from .spaces import LegalActions

Observations = dict[str, dict[str, Bits]]
Infos = dict[str, dict[str, Any]]


class Info(dict[str, Any]):
    """A plain dict, except that `items()` of a deep copy leaves the mask out.

    TorchRL's `PettingZooWrapper` (0.15) reads each item of a deep copy, and crashes on a mask that
    it has already taken from the observation. Other libraries look for the mask only here.
    """

    _is_copy = False

    def items(self) -> Any:
        listed = {key: self[key] for key in self if not (self._is_copy and key == "action_mask")}
        return listed.items()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Info":
        twin = Info(copy.deepcopy(dict(self), memo))
        twin._is_copy = True
        return twin

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Info, (dict(self),)


class EchtSpitzeParallelEnv(SingleGame, ParallelEnv):
    """Echt Spitze for 1-4 players, who all act at each step. Those with no decision pass."""

    _marking: Marking | None = None

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Start a game. Without a seed, it takes the deal that follows the last one."""
        self._begin(seed, options)
        self._marking, self._earned = None, np.zeros(self._setup.players)
        return self._look([0] * self._setup.players)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play every seat's action. If one is refused, no seat moves."""
        game = self._running()
        moves, replaced = self._checked(actions)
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
        self._earned, self.agents = earned, [] if over else agents
        observations, infos = self._look(replaced)
        return (
            observations,
            rewards,
            dict.fromkeys(agents, over),
            dict.fromkeys(agents, False),
            infos,
        )

    def _checked(self, actions: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        """A legal action for each seat, and whether it stands in for an illegal one."""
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
            if number is None or not (is_legal or self._replace):
                raise InputError(
                    f"{quoted_action(action)} is not a legal action for {agent}; "
                    f"the legal actions are {np.flatnonzero(mask).tolist()}"
                )
            moves.append(number)
            replaced.append(int(not is_legal))
        for seat in np.flatnonzero(replaced).tolist():  # only now, so a refused step draws nothing
            moves[seat] = self._random_action(seat)
        return moves, replaced

    def _random_action(self, seat: int) -> int:
        if _only_passes(self._masks[seat]):
            return PASS
        state, key = self._each_seats_state()[seat : seat + 1], self._choices[seat : seat + 1]
        return int(random_actions(self._setup, state, key)[0])

    def _look(self, replaced: list[int]) -> tuple[Observations, Infos]:
        self._show()
        states = self._each_seats_state()
        arrays, masks = observe(self._setup, states, self._seats(), self._size)
        masks[~masks.any(axis=1), PASS] = 1
        self._masks = masks.copy()  # the caller may write to theirs
        observations: Observations = {}
        infos: Infos = {}
        for seat, agent in enumerate(self.possible_agents):
            state, space = states[seat], self.action_spaces[agent]
            if isinstance(space, LegalActions):
                space.mask = self._masks[seat]
            observations[agent] = {"observation": arrays[seat], "action_mask": masks[seat]}
            infos[agent] = Info(
                scores=state["scores"][: len(states)].tolist(),
                round=int(state["round"]),
                phase=int(state["phase"]),
                replaced=replaced[seat],
                action_mask=masks[seat].copy(),
            )
            if self.version:
                infos[agent]["sheet"] = int(state["sheet"])
        return observations, infos

    def _new_action_space(self) -> gymnasium.Space:
        return super()._new_action_space() if self._replace else LegalActions()

    def _table(self) -> States:
        return super()._table() if self._marking is None else self._marking.table

    def _each_seats_state(self) -> States:
        return super()._each_seats_state() if self._marking is None else self._marking.states


def _only_passes(mask: Bits) -> bool:
    return not mask[:PASS].any()

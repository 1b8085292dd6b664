"""List and load the agents that may take a seat or give advice."""

import hashlib
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...agents.base import Agent
from ...agents.checkpoint import read_checkpoint
from ...agents.loading import (
    NEWEST,
    TRAINED,
    is_path,
    load_agent,
    shipped_weights,
    split_simulations,
)
from ...agents.search.agent import SearchAgent
from ...agents.solver.limits import is_solved_by_default
from ...formats.errors import InputError
from ...formats.names import shipped, without_prefix
from ...formats.paths import user_path
from ...formats.users_code import import_code, names_code
from ...game.records import PERSON, Record, label
from ...game.setup import GameSetup
from .advice import Adviser
from .matches import greedy_beats_general

_BEST, _GENERAL, _GREEDY = NEWEST["best"], NEWEST["general"], NEWEST["greedy"]
_OPTIMAL, _RANDOM = "optimal", "random"
RESERVED_NAMES = (PERSON, _OPTIMAL, _GREEDY, _RANDOM, *TRAINED)  # Never a checkpoint's name.


class UsersCheckpoint(NamedTuple):
    """A checkpoint that the user named with `--agent`."""

    agent: Agent
    fingerprint: str  # A hash of the file, to tell it from another checkpoint with the same path.

    def plays(self, setup: GameSetup) -> bool:
        own = self.agent.setup
        return own.players == setup.players if self.agent.any_sheet else own == setup


class AgentList:
    """The user's agents and the shipped ones.

    Only the constructor takes paths and modules. Every later call chooses from the list, so no
    request from the page and no name in a record can load a file.
    """

    def __init__(self, names: Sequence[str], code: Collection[str], rng: np.random.Generator):
        self._rng = rng
        self.checkpoints: dict[str, UsersCheckpoint] = {}
        self._code: dict[str, str] = {}
        for name in names:
            if is_path(name):
                key = label(f"./{name}" if name in RESERVED_NAMES else name)
                self.checkpoints[key] = UsersCheckpoint(load_agent(name, code=code), _hash(name))
            elif name == without_prefix(name) and names_code(name):
                import_code(name)
                self._code[label(name)] = name
            else:
                wanted = "a checkpoint, a run folder or module:attribute"
                raise InputError(f"--agent takes {wanted}, not {name}; our agents are always there")

    def names(self, setup: GameSetup) -> list[str]:
        """Return the agents that can play: the user's first, then ours from the strongest down."""
        return [*self._own(setup), *self._code, *_ours(setup)]

    def load(self, name: str, setup: GameSetup) -> Agent:
        """Return the agent that has one of the `names`."""
        if name in self.checkpoints:
            return self.checkpoints[name].agent.on(setup)
        seed = int(self._rng.integers(2**31))
        if name in self._code:
            return load_agent(self._code[name], setup.sheet, setup.players, seed)
        return _our_agent(name, setup).seeded_copy(seed)

    def fingerprint(self, name: str) -> str | None:
        """Return the hash of a user's checkpoint, or None for any other player."""
        return self.checkpoints[name].fingerprint if name in self.checkpoints else None

    def find(self, record: Record, seat: int) -> Agent | None:
        """Return the agent that has this seat in the record, or None if it is not on the list.

        A checkpoint is known by its fingerprint, wherever its file lies now. If the record has no
        fingerprint, the checkpoint must have the recorded path and make the recorded moves.
        """
        setup, name = record.setup, record.names[seat]
        if fingerprint := record.fingerprints.get(seat):
            same = (own for own in self._own(setup) if self.fingerprint(own) == fingerprint)
            return next((self.load(own, setup) for own in same), None)
        if name == PERSON or name not in self.names(setup):
            return None
        agent = self.load(name, setup)
        if name in self.checkpoints and (steps := record.steps_of(seat)):
            moves = agent.choose(record.replay.views.take(steps))
            return agent if np.array_equal(moves, np.take(record.actions, steps)) else None
        return agent

    def advisers(self, setup: GameSetup) -> list[Adviser]:
        """Return the advisers, with the default first.

        The solver and `best` come before the user's `td` checkpoints, and `general` after them.
        `greedy` advises only where it is stronger than `general`.
        """
        ours = _ours(setup)
        first = [name for name in ours if name in (_OPTIMAL, _BEST)]
        fallbacks = [_GREEDY, _GENERAL] if greedy_beats_general(setup) else [_GENERAL]
        own = {name: self.load(name, setup) for name in self._own(setup)}
        return [
            *(_our_adviser(name, setup) for name in first),
            *(Adviser(name, a) for name, a in own.items() if isinstance(a, SearchAgent)),
            *(_our_adviser(name, setup) for name in fallbacks if _BEST not in ours),
        ]

    def _own(self, setup: GameSetup) -> list[str]:
        return [name for name, checkpoint in self.checkpoints.items() if checkpoint.plays(setup)]


def _ours(setup: GameSetup) -> list[str]:
    """Return the names of the shipped agents that can play, from the strongest down."""
    solver = [_OPTIMAL] if is_solved_by_default(setup) else []
    trained = [name for name in TRAINED if shipped_weights(name, setup)]
    ranked = [_GREEDY, *trained] if greedy_beats_general(setup) else [*trained, _GREEDY]
    return [*solver, *ranked, _RANDOM]


@lru_cache(maxsize=64)
def _our_agent(name: str, setup: GameSetup) -> Agent:
    return load_agent(shipped(name), setup.sheet, setup.players)


@lru_cache(maxsize=64)
def _our_adviser(name: str, setup: GameSetup) -> Adviser:
    agent = _our_agent(name, setup)
    assert isinstance(agent, SearchAgent)
    return Adviser(name, agent)


def _hash(name: str) -> str:
    """Hash a checkpoint's file, together with any number of simulations that follows its name."""
    path, simulations = split_simulations(name)
    with Path(read_checkpoint(user_path(path)).source).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(str(simulations or "").encode())
    return digest.hexdigest()[:16]

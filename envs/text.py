"""Turn observations into text for a language model, and its replies into moves.

An observation must be of version 1. It is the dict that `env.last()` gives, or its array alone.

Example:
    ```python
    from echt_spitze.envs import echt_spitze_v1, text

    env = echt_spitze_v1.env(players=1, sheet="mini")
    env.reset(seed=0)
    observation = env.last()[0]
    prompt = text.describe(observation)
    reply = f"Answer: {next(iter(text.legal_moves(observation)))}"  # A model would write this.
    env.step(text.read_move(observation, reply))
    ```
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..display.prompts import named_moves, prompt
from ..display.replies import find_move
from ..formats.errors import InputError
from ..game.observations.decoding import checked_bits, decode
from ..game.observations.parts import SIZE
from ..game.observations.shown_sheets import setup_shown
from ..game.setup import GameSetup
from ..game.state import OVER, PASS, State

__all__ = ["describe", "find_move", "legal_moves", "read_move"]


def describe(observation: Any) -> str:
    """Return a prompt that holds everything a player needs to choose a move.

    The prompt gives the rules, the whole sheet with its points and dice, the position as the
    observer knows it, and the legal moves. It asks for a last line `Answer: MOVE`.

    Args:
        observation: One version 1 observation, as a dict or an array.

    Returns:
        The prompt. If the observer has no move to make, it lists no moves and asks for nothing.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1, text

        env = echt_spitze_v1.env(players=1, sheet="mini")
        env.reset(seed=0)
        print(text.describe(env.last()[0]))
        ```
    """
    return prompt(*_read(observation))


def legal_moves(observation: Any) -> dict[str, int]:
    """Return the observer's legal moves, by the names that `describe` gives them.

    Args:
        observation: One version 1 observation, as a dict or an array.

    Returns:
        A dict from each move's name to its action, in the order of the actions. It is empty if the
        observer has no move to make.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1, text

        env = echt_spitze_v1.env(players=1, sheet="mini")
        env.reset(seed=0)
        name, action = text.legal_moves(env.last()[0]).popitem()
        env.step(action)
        ```
    """
    return _read(observation)[-1]


def read_move(observation: Any, reply: str | None) -> int | None:
    """Return the legal action that a reply ends with, by the rule of `find_move`.

    Args:
        observation: The version 1 observation that the prompt was made from.
        reply: What the model or the person wrote. None counts as an empty reply.

    Returns:
        The action, or None if the reply is unreadable.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1, text

        env = echt_spitze_v1.env(players=1, sheet="mini")
        env.reset(seed=0)
        env.step(env.last()[0]["action_mask"].argmax())
        assert text.read_move(env.last()[0], "**Answer:** Re-roll") == 61
        assert text.read_move(env.last()[0], "I could keep them or re-roll.") is None
        ```
    """
    moves = legal_moves(observation)
    return moves.get(find_move(reply, moves) or "")


def _read(observation: Any) -> tuple[GameSetup, State, int, dict[str, int]]:
    """Return the setup and the position that an observation shows, its seat, and its moves."""
    bits = checked_bits(observation)
    if len(bits) != 1:
        raise InputError(f"text is made from one observation at a time, not {len(bits)}")
    if bits.shape[1] != SIZE:
        raise InputError(
            "text needs a version 1 observation (echt_spitze_v1, EchtSpitze-v1 or version=1), "
            "because version 0 does not show the points and the dice"
        )
    setup = setup_shown(bits).single(0)
    (view,), (seat,) = decode(setup, bits, allow_idle=True)
    moves = named_moves(setup, view, seat)
    # In the Parallel environment, a seat that has nothing to decide passes.
    mask = observation.get("action_mask") if isinstance(observation, Mapping) else None
    if not moves and view["phase"] != OVER and mask is not None and np.ravel(mask)[PASS]:
        moves = {"pass": PASS}
    return setup, view, int(seat), moves

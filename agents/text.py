"""Turn a function from prompts to replies into an agent."""

import json
import os
from collections.abc import Callable, Iterable
from typing import Any

from ..envs import text
from ..formats.errors import InputError, brief
from ..formats.writing import output_path, reporting_failed_writes
from ..game.observations.decoding import checked_bits
from ..game.state import NOTHING, PASS


class TextAgent:
    """An agent that asks a function, such as a call to a language model, for each of its moves.

    The function gets the prompt of `envs.text.describe`, and its reply is read by
    `envs.text.read_move`. An unreadable reply becomes the illegal action -1. So
    `evaluate`, `tournament` and the environments raise an error that quotes the reply, unless
    they were given `illegal="replace"`.

    Args:
        function: Takes a prompt and returns a reply.
        batch: If True, `function` takes a list of prompts and returns one reply for each.
        log: A JSON Lines file, to which each prompt, its reply and the move read are appended.
        name: The agent's name in results.

    Attributes:
        replies: The number of replies so far.
        unreadable: How many of them were unreadable.

    Example:
        ```python
        from echt_spitze.agents import TextAgent
        from echt_spitze.evaluation import evaluate

        agent = TextAgent(lambda prompt: "Answer: keep")
        result = evaluate(agent, sheet="mini", players=1, games=4, illegal="replace")
        assert result.illegal.replaced == agent.unreadable
        ```
    """

    observation_version = 1

    def __init__(
        self,
        function: Callable[[Any], Any],
        *,
        batch: bool = False,
        log: str | os.PathLike[str] | None = None,
        name: str = "text",
    ) -> None:
        if not callable(function):
            raise InputError(f"TextAgent needs a function of a prompt, not {brief(function)}")
        self.function, self.batch, self.name = function, batch, name
        self.log = None if log is None else output_path(log, [".jsonl"], _is_log)
        self.replies = self.unreadable = 0

    def act(self, observation: Any) -> int:
        """Return the action for one version 1 observation, or -1 if the reply is unreadable."""
        actions = self.act_batch(observation)
        if len(actions) != 1:
            raise InputError(f"act() takes one observation, not {len(actions)}; use act_batch()")
        return actions[0]

    def act_batch(self, observations: Any) -> list[int]:
        """Return an action for each observation. Pass unasked where there is nothing to decide."""
        bits = checked_bits(observations)
        actions = [PASS] * len(bits)
        deciding = {row: moves for row, moves in enumerate(map(text.legal_moves, bits)) if moves}
        prompts = [text.describe(bits[row]) for row in deciding]
        for row, prompt, reply in zip(deciding, prompts, self._ask(prompts), strict=True):
            move = text.find_move(reply, deciding[row])
            actions[row] = _Unreadable(reply) if move is None else deciding[row][move]
            self.replies += 1
            self.unreadable += move is None
            self._save({"format": 1, "prompt": prompt, "reply": reply, "move": move})
        return actions

    def _ask(self, prompts: list[str]) -> Iterable[Any]:
        """Return the replies. Single ones come lazily, so each is logged before the next call."""
        if not (self.batch and prompts):
            return (self.function(prompt) for prompt in prompts)
        replies = self.function(list(prompts))
        if isinstance(replies, Iterable) and not isinstance(replies, str):
            replies = list(replies)
        if not isinstance(replies, list) or len(replies) != len(prompts):
            raise InputError(
                f"with batch=True, the function must return a list of {len(prompts)} replies, "
                f"one for each prompt, not {brief(replies)}"
            )
        return replies

    def _save(self, exchange: dict[str, Any]) -> None:
        if self.log is not None:
            with reporting_failed_writes(self.log), self.log.open("a", encoding="utf-8") as file:
                file.write(json.dumps(exchange) + "\n")


class _Unreadable(int):
    """The illegal action -1, which error messages show as the reply that caused it."""

    reply: str | None

    def __new__(cls, reply: str | None) -> "_Unreadable":
        action = super().__new__(cls, NOTHING)
        action.reply = reply
        return action

    def __repr__(self) -> str:
        return f"the unreadable reply {brief(self.reply and self.reply[-50:])}"


def _is_log(start: bytes) -> bool:
    return start.startswith(b'{"format": 1, "prompt": ')

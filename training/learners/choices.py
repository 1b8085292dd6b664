"""What a learner decides at one step of all its games."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...formats.errors import InputError
from ...game.actions import as_actions
from ...game.state import ACTIONS
from .logs import described
from .rollout import as_numpy

Choose = Callable[[Tensor, Tensor], tuple[Any, Mapping[str, Any]]]


class Decision(NamedTuple):
    """Tensors with a row for each game. `inputs` has the network's inputs for each shard."""

    inputs: list[Sequence[Tensor]]
    values: Tensor
    actions: Tensor
    log_probs: Tensor
    recorded: dict[str, Tensor]


def chosen(
    choose: Choose, logits: Tensor, values: Tensor
) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
    """Call `choose`, and return its actions, their log-probabilities and its records."""
    log_probs, games = logits.log_softmax(1), len(logits)  # `choose` may change its arguments.
    result = choose(logits, values.clone())
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    if not (is_pair and isinstance(result[1], Mapping)):
        raise InputError(
            "choose must return the actions and a dict of tensors to record, not "
            f"{described(result)}. With nothing to record, write `return actions, {{}}`"
        )
    actions = result[0]
    if not (torch.is_tensor(actions) and (actions.dtype, actions.shape) == (torch.int64, (games,))):
        actions = torch.from_numpy(as_actions(as_numpy(actions), games))
    actions = actions.to(logits.device, copy=True)
    recorded = {name: torch.as_tensor(value).clone() for name, value in result[1].items()}
    for name, tensor in recorded.items():
        if tensor.shape[:1] != (games,):
            raise InputError(
                f"choose recorded '{name}' with the shape {tuple(tensor.shape)}, but it needs a "
                f"row for each of the {games} games"
            )
    return actions, log_probs.gather(1, actions.clamp(0, ACTIONS - 1)[:, None])[:, 0], recorded

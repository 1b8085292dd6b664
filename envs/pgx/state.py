"""The state of one game, as a JAX pytree."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx

from ...display.rendering import Renderer
from ...game.state import STATE
from .host import Host
from .kernels import WORDS

ID = "echt_spitze"


@pgx.State.register
@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class State:
    """One game, as a pytree of arrays with the attributes of `pgx.State`. It holds no future dice.

    Attributes:
        current_player: The seat that moves next, which may be the one that has just moved.
        legal_action_mask: Bools of shape (88,). They are all True once the game has ended.
        rewards: Each seat's reward for the last step, as float32 of shape (players,).
        terminated: Whether the game has ended.
        truncated: False, unless a wrapper sets it.
    """

    current_player: jax.Array
    legal_action_mask: jax.Array
    rewards: jax.Array
    terminated: jax.Array
    truncated: jax.Array
    _step_count: jax.Array
    _game: jax.Array
    _host: Host = dataclasses.field(metadata={"static": True})
    _observation: jax.Array | None = None  # A wrapper's own, from `replace`.

    @property
    def observation(self) -> jax.Array:
        """What `current_player` knows, as bools.

        It is made when it is read, because it is five times the size of the rest. So a search tree
        does not store it, and `auto_reset` does not make one for a new game that it then drops.
        """
        if self._observation is not None:
            return self._observation
        return self._seen_by(self.current_player)

    @property
    def env_id(self) -> str:
        """The name of the environment."""
        return ID

    def replace(self, **changes: Any) -> "State":
        """Return a copy with other values for some attributes."""
        if "observation" in changes:
            changes["_observation"] = changes.pop("observation")
        return dataclasses.replace(self, **changes)

    def to_svg(self, **_pgx_styles: Any) -> str:
        """Draw what the seat to move knows. Of a batch, the first game is drawn."""
        words = np.array(self._game).reshape(-1, WORDS)
        return Renderer(self._host.setup, None).svg(words[0].view(STATE)[0])

    def save_svg(self, filename: str | os.PathLike[str], **_pgx_styles: Any) -> None:
        """Write the picture of `to_svg` to a file."""
        Path(filename).write_text(self.to_svg(), encoding="utf-8")

    _repr_html_ = to_svg

    def _seen_by(self, seat: Any) -> Any:
        """Return the observations of a seat, in a state with any leading axes."""
        batch = self._game.shape[:-1]
        if isinstance(self._game, jax.ShapeDtypeStruct):  # The state is from `jax.eval_shape`.
            return jax.ShapeDtypeStruct((*batch, self._host.size), np.bool_)
        observe = self._host.observe
        for _ in batch:
            observe = jax.vmap(observe)
        return observe(self._game, jnp.broadcast_to(seat, batch).astype(jnp.int32)[..., None])[0]

"""Check that a subclass's changes take effect and survive a resume."""

from functools import cached_property
from inspect import unwrap
from typing import Any

import torch
from torch import nn

from ...agents.base import Agent
from ...formats.errors import InputError
from ...formats.users_code import run_users_code
from ...networks.round_trip import plays_as_saved
from .attributes.origins import Origins
from .attributes.restoring import restore_attributes
from .attributes.storing import store_attributes
from .attributes.values import modes_of, set_modes

# `Learner.__init__` builds the network, the optimiser and the games from these settings.
_BUILT_FROM = "network", "layers", "network_settings", "optimiser", "games", "group", "buffer"
_CALLED_BY_PARENTS = {"collect", "minibatches", "minimise", "log_metrics", "to_device"}


def is_built_in(code: Any) -> bool:
    """Return whether a class or a method is one of our learners', and not a user's."""
    return code.__module__.startswith(f"{__package__}.")


def require_parents_settings(cls: Any) -> None:
    parent = next(filter(is_built_in, cls.__mro__))
    if not (isinstance(cls.Settings, type) and issubclass(cls.Settings, parent.Settings)):
        raise InputError(
            f"{cls.__name__}.Settings must extend the settings of {parent.__name__}: "
            f"write `class Settings({parent.__name__}.Settings):`"
        )


class SubclassGuard:
    """The checks on a user's subclass. They cost our own learners nothing.

    Built at the end of `Learner.__init__`, and so before a subclass's changes.
    """

    def __init__(self, learner: Any) -> None:
        self.learner, self.name = learner, type(learner).__name__
        self.is_users = not is_built_in(type(learner))
        self._settings = learner.settings.model_copy(deep=True)
        self._weights = set(learner.network.parameters())

    @cached_property
    def origins(self) -> Origins:
        """What the subclass's `__init__` made. Every call after `__init__` asks for it first."""
        self._groups = _layout(self.learner.optimiser)
        classes = filter(is_built_in, type(self.learner).__mro__)
        ours = {name for cls in classes for name in cls.__annotations__}
        return Origins(self.learner, {*ours, *self.learner.not_saved})

    def learn_batch(self, seed: int) -> Any:
        """Reseed the learner's agents, and call its `learn_batch`."""
        if not self.is_users:
            return self.learner.learn_batch()
        for index, made in enumerate(self.origins.made.values()):
            if isinstance(made, Agent) and not made.stateless:
                made.reseed(seed ^ index)
        self._check_changes()
        result = run_users_code(self.name, self._keeping_our_errors)
        if isinstance(result, InputError):
            raise result
        self._check_changes()
        return dict(result) if isinstance(result, dict) else result

    def state_dict(self) -> dict[str, Any]:
        if not self.is_users:
            return {}
        learner, stored = self.learner, store_attributes(self.origins, self._saved_by_hand())
        self._check_changes()
        if _layout(learner.optimiser) != self._groups:
            raise InputError(
                f"{self.name} changed its optimiser during the run, which a resumed run could not "
                "repeat. Set it up in __init__, and freeze weights with requires_grad_(False)"
            )
        if is_built_in(type(learner).agent) and not learner.network.weights().facts.value_function:
            self._check_checkpoint()
        changed = {key: new for key, new in learner.settings if new != getattr(self._settings, key)}
        return {"attributes": stored, "settings": changed, "modes": modes_of(learner.network)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if self.is_users:
            origins = self.origins
            self.learner.settings = self._settings.model_copy(
                update=state.get("settings"), deep=True
            )
            set_modes(self.learner.network, state.get("modes", ([], [])))
            restore_attributes(origins, state.get("attributes", {}))

    def _saved_by_hand(self) -> set[str]:
        """Return the attributes that a user's own `state_dict` or `load_state_dict` mentions."""
        classes = (cls for cls in type(self.learner).__mro__ if not is_built_in(cls))
        methods = (
            vars(cls).get(name) for cls in classes for name in ("state_dict", "load_state_dict")
        )
        return {name for method in methods if method for name in unwrap(method).__code__.co_names}

    def _keeping_our_errors(self) -> Any:
        """Return an `InputError` instead of raising it, since its message needs no traceback."""
        try:
            return self.learner.learn_batch()
        except InputError as error:
            return error

    def _check_changes(self) -> None:
        learner = self.learner
        for name in vars(learner).keys() & _CALLED_BY_PARENTS:
            raise InputError(
                f"{self.name}.{name} hides the learner's method of that name; rename it"
            )
        if type(learner.settings) is not type(self._settings):
            raise InputError(f"{self.name}.settings must be replaced with settings.model_copy()")
        for key in _BUILT_FROM:
            if getattr(learner.settings, key, None) != getattr(self._settings, key, None):
                raise InputError(
                    f"{self.name} changed settings.{key}, which has no effect once the learner is "
                    "built. Give it a new default in `class Settings`, or set it in the config"
                )
        if not (isinstance(learner.network, nn.Module) and hasattr(learner.network, "weights")):
            raise InputError(f"{self.name} replaced its network. Give yours as settings.network")
        optimisers = (
            each for each in vars(learner).values() if isinstance(each, torch.optim.Optimizer)
        )
        known = self._weights.union(
            *(group["params"] for each in optimisers for group in each.param_groups)
        )
        for name, weights in learner.network.named_parameters():
            if weights.requires_grad and weights not in known:
                raise InputError(
                    f"{self.name} changed its network, and no optimiser trains '{name}'. Give "
                    "your own network as settings.network"
                )

    def _check_checkpoint(self) -> None:
        if not plays_as_saved(self.learner.network, self.learner.setup):
            raise InputError(
                f"{self.name} changed its network, with a hook or a layer that a checkpoint does "
                "not hold, so the saved agent plays differently. Put the change into a network of "
                "your own (settings.network), or override agent()"
            )


def _layout(optimiser: torch.optim.Optimizer) -> tuple[type, list[int]]:
    return type(optimiser), [len(group["params"]) for group in optimiser.param_groups]

"""This module turns the entries of a benchmark's config into labelled and checked variants."""

from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ...agents.checkpoint import holds_checkpoint
from ...agents.loading import AGENT_NAMES, full_name
from ...formats.documents import Place
from ...formats.errors import InputError, brief, warn
from ...formats.names import shipped, without_prefix
from ...formats.paths import exists, user_path
from ...formats.users_code import find_code, is_given_as_object, names_code
from ..config.files import config_names, shipped_configs
from ..config.model import Config
from ..experiments.variations import BaseConfig, Change, Variations
from .config import MAX_ENTRIES, MAX_RUNS, BenchmarkConfig, Entry
from .protocols import published_labels
from .variants import CheckedTask, FixedAgent, FixedVariant, TrainedVariant, Variant

# The benchmark gives these keys of a training config the same values for all entries.
_SHARED = ("seed", "steps", "seconds", "clock", "threads", "checks", "env.sheet", "env.players")


class EntryReader:
    """Reads the items of `algorithms`, and checks each of them on every task."""

    def __init__(
        self, variations: Variations, config: BenchmarkConfig, tasks: list[CheckedTask]
    ) -> None:
        self.variations, self.document = variations, variations.document
        self.config, self.tasks = config, tasks
        self.entries = [self._spelt_out(entry) for entry in config.algorithms]
        self.names = [entry.label or _default_name(entry) for entry in self.entries]
        self.reserved = published_labels() if config.published else set()

    def variants(self) -> list[Variant]:
        """Return a variant for each entry, or for each combination of values in its grid."""
        self._check_size()
        found: dict[str, Variant] = {}
        for index, entry in enumerate(self.entries):
            place = ("algorithms", index)
            fixed = self._changes(entry.overrides, (*place, "overrides"))
            for point in product(*self._axes(index)):
                label = " ".join([self._name(index, fixed), *map(_change_text, point)])
                if label in found:
                    cause = f"two entries are called {brief(label)}; give each its own `label`"
                    raise self.document.error(place, cause)
                self._check_label(label, entry, place)
                if entry.agent:
                    found[label] = self._fixed(label, entry, place)
                else:
                    found[label] = self._trained(label, entry, place, [*fixed, *point])
        return list(found.values())

    def _spelt_out(self, entry: Entry) -> Entry:
        """Return an entry whose `config` is really an agent as an entry with that `agent`."""
        if not (name := entry.config) or entry.overrides or entry.grid:
            return entry
        paths = [user_path(name), (self.variations.folder or Path()) / name]
        is_agent = AGENT_NAMES.has(without_prefix(name)) or any(
            exists(path) and holds_checkpoint(path) for path in paths
        )
        if is_agent and not config_names().has(without_prefix(name)):
            return entry.model_copy(update={"config": None, "agent": [name]})
        return entry

    def _check_size(self) -> None:
        """Refuse too many entries or runs, before any grid is spelt out."""
        entries = sum(prod(map(len, axes)) for axes in map(self._axes, range(len(self.entries))))
        runs = entries * len(self.tasks) * len(self.config.seeds)
        for count, limit, what in ((entries, MAX_ENTRIES, "entries"), (runs, MAX_RUNS, "runs")):
            if count > limit:
                cause = f"with their grids they come to more than the limit of {limit:,} {what}"
                raise self.document.error(("algorithms",), cause)

    def _name(self, index: int, changes: list[Change]) -> str:
        """Return an entry's label, without the values of its grid.

        Entries that share a config are told apart by the user's code that they add. A changed
        baseline never has the baseline's own name, so without code it is named by its changes.
        """
        name, is_baseline = self.names[index], self.names[index] in published_labels()
        if self.entries[index].label or not (is_baseline or self.names.count(name) > 1):
            return name
        code = [_text(each.value).rpartition(":")[2] for each in changes if _is_code(each)]
        return " ".join([name, *(code or map(_change_text, changes if is_baseline else ()))])

    def _check_label(self, label: str, entry: Entry, place: Place) -> None:
        if not label.isprintable() or len(label) > 200:
            cause = f"the label {brief(label)} must be one line of at most 200 characters"
            raise self.document.error(place, cause)
        config = shipped_configs().get(without_prefix(entry.config or ""))
        is_that_baseline = config and config.stem == label and not (entry.overrides or entry.grid)
        if label in self.reserved and not is_that_baseline:
            cause = f"a published entry is called {brief(label)}; give yours another `label`"
            raise self.document.error(place, cause)

    def _axes(self, index: int) -> list[list[Change]]:
        """Return, for each key of an entry's grid, the changes that set it to each value."""
        axes = []
        grid = self.entries[index].grid
        for key, values, place in self._changes(grid, ("algorithms", index, "grid")):
            if not (isinstance(values, list) and values):
                raise self.document.error(place, "must be a list of the values to try")
            axes.append([Change(key, value, place) for value in values])
        return axes

    def _changes(self, section: dict[str, Any], place: Place) -> list[Change]:
        changes = list(self.variations.changes(section, place))
        for change in changes:
            if change.is_inside(_SHARED):
                cause = "the benchmark sets this, so that it is the same for every entry"
                raise self.document.error(change.place, cause)
        return changes

    def _trained(self, label: str, entry: Entry, place: Place, changes: list[Change]) -> Variant:
        base = self.variations.base(str(entry.config), (*place, "config"))
        _drop_default_reward(base)
        checks = self.config.checks.model_dump() | {"sheet": None, "opponent": shipped("greedy-v0")}
        budget = {"steps": self.config.steps or Config().steps, "seconds": self.config.seconds}
        shared = budget | {"seed": 0, "threads": 1, "checks": checks}
        changed, configs = self.variations.changed(base, changes), []
        for task in self.tasks:
            own = {"env.sheet": task.config.sheet, "env.players": task.config.players}
            configs.append(
                changed.resolve(shared | own | ({"env.version": 1} if task.test else {}))
            )
        return TrainedVariant(label, entry, place, configs, changed.users_keys)

    def _fixed(self, label: str, entry: Entry, place: Place) -> Variant:
        """Give each task the first of the entry's agents that can play it, if any can."""
        names = self.variations.resolved_name(entry.agent, AGENT_NAMES, (*place, "agent"))
        try:
            choices = [FixedAgent.named(name, self.variations.code) for name in names]
        except InputError as error:
            raise self.document.error(place, str(error)) from None
        agents, reasons = [], []
        for task in self.tasks:
            refusals = [choice.why_unable(task) for choice in choices]
            agents.append(choices[refusals.index(None)].on(task) if None in refusals else None)
            reasons += [] if agents[-1] else refusals[:1]
        if not any(agents):
            raise self.document.error(place, f"it can play none of the tasks: {reasons[0]}")
        if reasons:
            cause = f"{brief(label)} cannot play {len(reasons)} of the tasks, so it gets no overall"
            warn(self.document.message(place, f"{cause} rank: {reasons[0]}"))
        return FixedVariant(label, entry, place, agents, [task.setup for task in self.tasks])


def _drop_default_reward(base: BaseConfig) -> None:
    """Let each task choose its reward, if the config only states the default for its own players.

    A run's stored config, and the best config of a search, always state their reward.
    """
    players, reward = (str(base.document.get(("env", key))) for key in ("players", "reward"))
    if reward == ("score" if players == "1" else "margin"):
        del base.document.data["env"]["reward"]


def _default_name(entry: Entry) -> str:
    """Return the full name of an entry's agent, code or shipped config, or its file's stem."""
    name = without_prefix(entry.agent[0] if entry.agent else str(entry.config))
    if names_code(name):
        return _text(name)
    if entry.agent:
        return full_name(shipped(name)) if AGENT_NAMES.has(name) else name
    return shipped_configs().get(name, Path(name)).stem


def _is_code(change: Change) -> bool:
    return names_code(str(change.value))


def _change_text(change: Change) -> str:
    return f"{change.key.removeprefix('settings.')}={_text(change.value)}"


def _text(value: Any) -> str:
    """Return a value as a label shows it. A class keeps its label when its code is edited."""
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, str) and is_given_as_object(value):
        return f"{value.partition(':')[0]}:{find_code(value).__name__}".removeprefix("__main__:")
    return str(value)

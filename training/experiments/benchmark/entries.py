"""Read the entries of a benchmark's config. A grid becomes one entry for each of its points."""

from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ....agents.checkpoint import Checkpoint, holds_checkpoint
from ....agents.loading import AGENT_NAMES, full_name
from ....formats.documents import Place
from ....formats.errors import InputError, brief, warn
from ....formats.names import shipped, without_prefix
from ....formats.paths import exists, user_path
from ....formats.shared_code import code_hashes
from ....formats.users_code import find_code, is_given_as_object, names_code
from ...config.files import config_names, shipped_configs
from ...config.model import SELF_PLAY, Config
from ...config.resolving import ResolvedConfig
from ...runs.first_files import Files, config_and_copies
from ..configs import Change, ConfigReader, UncheckedConfig, without_root
from ..inputs import InputCopier
from ..scoring.outcomes import Entry
from .config import MAX_ENTRIES, MAX_LABEL, MAX_RUNS, BenchmarkConfig, EntryConfig
from .fixed_agents import FixedAgent, agent_files
from .published import published_labels
from .tasks import LoadedTask

# The keys of a training config that the benchmark sets for all entries.
_SHARED = ("seed", "steps", "seconds", "clock", "threads", "checks", "env.sheet", "env.players")
_STATED = {"looks_ahead", "game_network", "uses"}
_REWARD = ("env", "reward")


@dataclass(frozen=True)
class LoadedEntry:
    """An entry with all that its runs need. Each list has one item for each task.

    Attributes:
        entry: What the manifest stores, without the hashes of its files.
        place: Where it stands in the config.
        templates: The files that its runs start from.
        checkpoints: The checkpoint that a run starts from, or that plays as a fixed agent.
        as_typed: Its item of `algorithms`, rewritten to name copies of the user's files.
        configs: The training configs. A fixed agent has none.
        given_keys: The keys of those configs that the user set.
        based_on: The names of the configs that it uses or extends.
    """

    entry: Entry
    place: Place
    templates: list[Files]
    checkpoints: list[Checkpoint | None]
    as_typed: dict[str, Any]
    configs: list[ResolvedConfig] = field(default_factory=list)
    given_keys: set[str] = field(default_factory=set)
    based_on: set[str] = field(default_factory=set)

    @property
    def label(self) -> str:
        return self.entry.label


class EntryReader:
    """A reader of the items of `algorithms`, which checks each on every task."""

    def __init__(
        self,
        reader: ConfigReader,
        copier: InputCopier,
        config: BenchmarkConfig,
        tasks: list[LoadedTask],
    ) -> None:
        self.reader, self.document, self.copier = reader, reader.document, copier
        self.config, self.tasks = config, tasks
        self.items = [self._spelt_out(item) for item in config.algorithms]
        self.names = [item.label or _default_name(item) for item in self.items]
        self.reserved = published_labels() if config.published else set()

    def entries(self) -> list[LoadedEntry]:
        self._check_size()
        found: dict[str, LoadedEntry] = {}
        for index, item in enumerate(self.items):
            place = ("algorithms", index)
            fixed = self._changes(item.overrides, (*place, "overrides"))
            for point in product(*self._axes(index)):
                label = " ".join([self._name(index, fixed), *map(_change_text, point)])
                if label in found:
                    cause = f"two entries are called {brief(label)}; give each its own `label`"
                    raise self.document.error(place, cause)
                self._check_label(label, item, place)
                if item.agent:
                    found[label] = self._fixed(label, item, place)
                else:
                    found[label] = self._trained(label, item, place, [*fixed, *point])
        return list(found.values())

    def _spelt_out(self, item: EntryConfig) -> EntryConfig:
        """Move an item's `config` to `agent` if it names an agent."""
        if not (name := item.config) or item.overrides or item.grid:
            return item
        paths = [user_path(name), (self.reader.folder or Path()) / name]
        is_agent = AGENT_NAMES.has(without_prefix(name)) or any(
            exists(path) and holds_checkpoint(path) for path in paths
        )
        if is_agent and not config_names().has(without_prefix(name)):
            return item.model_copy(update={"config": None, "agent": [name]})
        return item

    def _check_size(self) -> None:
        """Refuse too many entries or runs, before any grid is expanded."""
        entries = sum(prod(map(len, axes)) for axes in map(self._axes, range(len(self.items))))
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
        if self.items[index].label or not (is_baseline or self.names.count(name) > 1):
            return name
        code = [_text(c.value).rpartition(":")[2] for c in changes if names_code(str(c.value))]
        return " ".join([name, *(code or map(_change_text, changes if is_baseline else ()))])

    def _check_label(self, label: str, item: EntryConfig, place: Place) -> None:
        if not label.isprintable() or len(label) > MAX_LABEL:
            cause = f"the label {brief(label)} must be one line of at most {MAX_LABEL} characters"
            raise self.document.error(place, cause)
        config = shipped_configs().get(without_prefix(item.config or ""))
        is_that_baseline = config and config.stem == label and not (item.overrides or item.grid)
        if label in self.reserved and not is_that_baseline:
            cause = f"a published entry is called {brief(label)}; give yours another `label`"
            raise self.document.error(place, cause)

    def _axes(self, index: int) -> list[list[Change]]:
        axes = []
        grid = self.items[index].grid
        for key, values, place in self._changes(grid, ("algorithms", index, "grid")):
            if not (isinstance(values, list) and values):
                raise self.document.error(place, "must be a list of the values to try")
            axes.append([Change(key, value, place) for value in values])
        return axes

    def _changes(self, section: dict[str, Any], place: Place) -> list[Change]:
        changes = list(self.reader.changes(section, place))
        for change in changes:
            if change.is_inside(_SHARED):
                cause = "the benchmark sets this, so that it is the same for every entry"
                raise self.document.error(change.place, cause)
        return changes

    def _trained(
        self, label: str, item: EntryConfig, place: Place, changes: list[Change]
    ) -> LoadedEntry:
        base = self.reader.base(str(item.config), (*place, "config"))
        changed = self.reader.changed(base, changes)
        configs = [self._on_task(changed, task) for task in self.tasks]
        typed = {"config": self.copier.config(str(item.config), (*place, "config"))}
        code = {name for resolved in configs for name in resolved.needed_code()}
        return LoadedEntry(
            _entry(label, item, code, algorithm=configs[0].config.algorithm),
            place,
            [*map(config_and_copies, configs)],
            [resolved.init for resolved in configs],
            typed | _as_typed(label, item) | {"overrides": self.copier.changes(changes)},
            configs,
            changed.users_keys,
            {origin.source for origin in base.document.origins.values()},
        )

    def _on_task(self, config: UncheckedConfig, task: LoadedTask) -> ResolvedConfig:
        checks = self.config.checks.model_dump() | {"sheet": None, "opponent": shipped("greedy-v0")}
        keys: dict[str, Any] = {"seed": 0, "threads": 1, "checks": checks}
        keys |= {"steps": self.config.steps or Config().steps, "seconds": self.config.seconds}
        keys |= {"env.sheet": task.sheet, "env.players": task.setup.players}
        keys |= {"env.version": 1} if task.test else {}
        if _has_only_default_reward(config, task.setup.players):
            keys["env.reward"] = None
        elif config.document.get(_REWARD) == "score" and _is_self_play(config, task.setup.players):
            # `train` refuses this, since it inflates the run's own score. A benchmark ranks by
            # margin.
            origin = config.document.origin(_REWARD)
            config.document.origins[_REWARD] = origin._replace(is_supplied=True)
            cause = "in self-play, 'score' may teach the seats to drag the game out together"
            warn(config.document.message(_REWARD, cause))
        return config.resolve(keys)

    def _fixed(self, label: str, item: EntryConfig, place: Place) -> LoadedEntry:
        """Give each task the first of the item's agents that can play it, if any can."""
        names = self.reader.resolved_name(item.agent, AGENT_NAMES, (*place, "agent"))
        try:
            choices = [FixedAgent.named(name, self.reader.code) for name in names]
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
        code = {agent.code for agent in agents if agent and names_code(agent.code)}
        played = [task for task, agent in enumerate(agents) if agent]
        typed = {"agent": self.copier.name(item.agent, AGENT_NAMES, (*place, "agent"))}
        return LoadedEntry(
            _entry(label, item, code, algorithm="fixed agent", is_fixed=True, only_tasks=played),
            place,
            [*map(agent_files, agents, self.tasks)],
            [agent.checkpoint if agent else None for agent in agents],
            typed | _as_typed(label, item),
        )


def _entry(label: str, item: EntryConfig, code: set[str], **kind: Any) -> Entry:
    stated = item.model_dump(include=_STATED)
    return Entry(label=label, code={**code_hashes(code)}, files=None, **stated, **kind)


def _as_typed(label: str, item: EntryConfig) -> dict[str, Any]:
    return {"label": label} | item.model_dump(include=_STATED, exclude_defaults=True)


def _has_only_default_reward(config: UncheckedConfig, players: int) -> bool:
    """Return whether a config's reward is not meant for a task with this many players.

    A run's stored config and the best config of a search state every key, so their reward may be
    just the default for their own players. Any other file means its reward wherever that fits.
    """
    document = config.document
    reward, own_players = document.get(_REWARD), str(document.get(("env", "players")))
    if reward != ("score" if own_players == "1" else "margin"):
        return False

    def is_beside_reward(*place: str) -> bool:
        return document.origins.get(place, ("",))[0] == document.origin(_REWARD).source

    if document.origin(_REWARD).is_override or (
        own_players == "1" and not is_beside_reward("env", "players")
    ):
        return False
    is_stored = all(map(is_beside_reward, ("format", "seed", "device", "threads", "keep")))
    return is_stored or (_is_self_play(config, players) if reward == "score" else players == 1)


def _is_self_play(config: UncheckedConfig, players: int) -> bool:
    opponent = config.document.get(("opponent",)) or "self"
    names = opponent if isinstance(opponent, list) else [opponent]
    return players > 1 and any(without_prefix(str(name)) in SELF_PLAY for name in names)


def _default_name(item: EntryConfig) -> str:
    name = without_prefix(item.agent[0] if item.agent else str(item.config))
    if names_code(name):
        return _text(name)
    if item.agent:
        return full_name(shipped(name)) if AGENT_NAMES.has(name) else without_root(name)
    return shipped_configs().get(name, Path(name)).stem


def _change_text(change: Change) -> str:
    return f"{change.key.removeprefix('settings.')}={_text(change.value)}"


def _text(value: Any) -> str:
    """Return a value as a label shows it. A class keeps its label when its code is edited."""
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, str) and is_given_as_object(value):
        return f"{value.partition(':')[0]}:{find_code(value).__name__}".removeprefix("__main__:")
    return str(without_root(value))

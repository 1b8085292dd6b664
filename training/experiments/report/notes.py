"""The notes and marks shown beside an entry's score."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..budgets import overrun
from ..scoring.outcomes import EntryOutcomes, Outcome
from ..scoring.protocol import Protocol

MARKS = {"looks_ahead": "\u2020", "game_network": "*"}
_UNTRAINED_OPPONENTS = {"self", "pool", "random", "greedy-v0"}
_KNOW_THE_LAYOUT = {"cells", "relational"}
_TUNED_MORE = {  # The published entries that had more tuning than one search.
    "tuned in two searches": {"ppo-cells-100k-v2"},
    "tuned in three searches": {"ppo-100k-v1", "ppo-1m-v1", "dqn-cells-100k-v2"},
    "tuned beyond its search": {"ppo-relational-100k-v1", "ppo-relational-1m-v1"},
}


class Note(NamedTuple):
    """A few words about an entry.

    Attributes:
        text: The words.
        kind: `unranked` if it costs the entry its rank, `help` if the entry had more than the
            budget gives, and otherwise `fact`.
    """

    text: str
    kind: Literal["unranked", "help", "fact"] = "fact"


def mark(row: EntryOutcomes, name: str) -> bool | None:
    """Return whether the user or any run claims the mark `name`, or None if unknown."""
    said = {getattr(each, name) for each in (row.entry, *row.finished)} - {None}
    return any(said) if said else None


def notes_on(
    row: EntryOutcomes, protocol: Protocol, peers: list[Outcome], source: str | None
) -> list[Note]:
    """Return an entry's notes.

    `peers` are the benchmark's finished runs without the published ones, and `source` is the
    version of this package that last worked on it.
    """
    return [
        *(Note(text, "unranked") for text in _faults(row, protocol)),
        *(Note(text, "help") for text in _help(row)),
        *map(Note, _facts(row, protocol)),
        *map(Note, _origin(row, protocol, peers, source)),
    ]


def over_budget(row: EntryOutcomes, protocol: Protocol) -> str | None:
    """Return by how much an entry's longest run overran, or None if all kept to the budget."""
    taken = [run.steps if protocol.steps else run.seconds for run in row.finished]
    most = max(filter(None, taken), default=0)
    if not (share := overrun(most, protocol.steps or protocol.seconds or most)):
        return None
    spent = f"{most:,} steps" if protocol.steps else f"{most:,.1f} seconds"
    return f"over budget by up to {share:,.0%}, at {spent}"


def _faults(row: EntryOutcomes, protocol: Protocol) -> Iterator[str]:
    statuses = [run.status if run else "not done" for run in row.runs.values()]
    for status in filter(statuses.count, ("failed", "not done")):
        yield f"{statuses.count(status)} of {len(statuses)} runs {status}"
    seeds = {seed for _, seed in row.runs}
    lost = {seed for (_, seed), run in row.runs.items() if not run or run.status == "failed"}
    if lost and lost != seeds:
        yield f"overall score from {len(seeds - lost)} of {len(seeds)} seeds"
    if missing := len(protocol.tasks) - len({task for task, _ in row.runs}):
        yield f"cannot play {missing} of the {len(protocol.tasks)} tasks"
    if text := over_budget(row, protocol):
        yield text


def _help(row: EntryOutcomes) -> Iterator[str]:
    if row.entry.is_fixed:
        yield "fixed agent, not trained on the budget"
    if starts := _values(row, "config.init"):
        yield f"pretrained, init: {_agents(starts)}"
    if any(run.privileged for run in row.finished):
        yield "privileged information"
    if row.entry.uses:
        yield f"uses {', '.join(row.entry.uses)}"
    if (opponents := _opponents(row)) - _UNTRAINED_OPPONENTS:
        yield f"trains against {_agents(opponents)}"
    if _values(row, "config.settings.random_sheets"):
        yield "trains on further sheets"


def _facts(row: EntryOutcomes, protocol: Protocol) -> Iterator[str]:
    runs = row.finished
    if any(run.self_counted for run in runs):
        yield "self-reported steps"
    if row.entry.algorithm == "alphazero" and not mark(row, "looks_ahead"):
        yield "searches with the rules in training"
    if _values(row, "config.settings.network") & _KNOW_THE_LAYOUT:
        yield "network knows the layout of sheets"
    if row.entry.published_with:
        yield from (text for text, labels in _TUNED_MORE.items() if row.entry.label in labels)
    opponents = _opponents(row)
    if opponents - {"self", "pool"} and opponents <= _UNTRAINED_OPPONENTS:
        yield f"trains against {_agents(opponents)}"
    with_rivals = (run for run in runs if run.settings.get("config.env.players") != 1)
    for reward in {run.settings.get("config.env.reward") for run in with_rivals} - {None, "margin"}:
        yield f"reward: {reward}"
    if protocol.seconds and (devices := {str(run.device or "cpu") for run in runs} - {"cpu"}):
        yield f"runs on {', '.join(sorted(devices))}"
    if runs and (unstated := [name for name in MARKS if mark(row, name) is None]):
        yield f"{' and '.join(unstated)} not stated"


def _origin(
    row: EntryOutcomes, protocol: Protocol, peers: list[Outcome], source: str | None
) -> Iterator[str]:
    if (seeds := len({seed for _, seed in row.runs})) < len(protocol.seeds):
        yield f"{seeds} of the {len(protocol.seeds)} seeds"
    if row.included_from:
        yield f"included from {row.included_from}"
    if row.entry.published_with:
        return
    sources = {run.source for run in row.finished}
    if sources - {source} and len({run.source for run in peers}) > 1:
        yield f"{'partly ' * (source in sources)}made with another version of echt-spitze"
    processors = _values(row, "cpu")
    if protocol.seconds and processors and len({r.settings.get("cpu") for r in peers} - {None}) > 1:
        yield f"timed on {', '.join(sorted(processors))}"


def _values(row: EntryOutcomes, key: str) -> set[str]:
    return {str(value) for run in row.finished if (value := run.settings.get(key))}


def _opponents(row: EntryOutcomes) -> set[str]:
    with_rivals = (run for run in row.finished if run.settings.get("config.env.players") != 1)
    stated = (str(run.settings.get("config.opponent", "self")) for run in with_rivals)
    return {name for text in stated for name in re.findall(r'[^\[\]", ]+', text)}  # It may be JSON.


def _agents(names: set[str]) -> str:
    """Name agents. A checkpoint's copy in a run's folder has lost the name that the user gave."""
    return ", ".join(sorted({"a checkpoint" if ".safetensors" in n else n for n in names}))

"""The published results, which a benchmark includes if it follows their protocol.

Its folder then gets a copy of them, so it opens the same in any release.
"""

from collections.abc import Collection, Iterator, Set
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from ....formats.migrations import upgrade_outcome, upgrade_published_entry
from ....formats.schema import Format, Model, Whole
from ...config import files
from ..scoring.outcomes import Entry, EntryOutcomes, Outcome
from ..scoring.protocol import Protocol
from ..storage import read_json, write_files, write_json
from .folder import OUTCOME, PUBLISHED
from .manifest import Manifest

# A folder for each benchmark, with its protocol and a file for each entry, named by its label.
SHIPPED = files.SHIPPED / "published"
PROTOCOL, ENTRIES = "protocol.json", "entries"


class PublishedJob(Model):
    """The result of one published run or yardstick."""

    task: Whole = Field(description="The position of its task in the protocol.")
    name: int | str = Field(description="The run's seed, or the yardstick's name.")
    outcome: Outcome = Field(description="Its outcome, without the settings.")
    settings: dict[str, JsonValue] = Field(
        default_factory=dict, description="The settings that the entry's other runs do not share."
    )


class PublishedProtocol(Protocol):
    """The content of `protocol.json`."""

    format: Format = 1
    name: str = Field(description="The name of the shipped benchmark that follows the protocol.")
    yardsticks: list[PublishedJob] = Field(description="The results that set the scales' ends.")


class PublishedEntry(Model):
    """The content of the file with one entry's published results."""

    newest_format = 2

    format: Format = 2
    entry: Entry = Field(description="The entry's label, algorithm and marks.")
    settings: dict[str, JsonValue] = Field(description="The settings that all its runs share.")
    runs: list[PublishedJob] = Field(description="Its runs on each task with each seed.")


def read_protocol(folder: Path) -> PublishedProtocol:
    def upgrade(data: Any) -> Any:
        jobs = [
            job | {"outcome": upgrade_outcome(job["outcome"], {})} for job in data["yardsticks"]
        ]
        return data | {"yardsticks": jobs}

    return read_json(folder / PROTOCOL, PublishedProtocol, upgrade)


@cache
def shipped_protocols() -> dict[Path, PublishedProtocol]:
    """Return each shipped protocol, by the folder that holds it and its results."""
    return {path.parent: read_protocol(path.parent) for path in SHIPPED.glob(f"*/{PROTOCOL}")}


def nearest_protocol(own: Protocol) -> tuple[Path, PublishedProtocol]:
    """Return the shipped protocol from which a benchmark differs least, and its folder."""

    def distance(item: tuple[Path, Protocol]) -> tuple[int, int]:
        return len(item[1].differences(own)), abs((item[1].steps or 0) - (own.steps or 0))

    return min(shipped_protocols().items(), key=distance)


def entry_files(folder: Path) -> dict[str, Path]:
    """Return the file of each published entry in a protocol's folder, by the entry's label."""
    return {path.stem: path for path in sorted((folder / ENTRIES).glob("[!.]*.json"))}


def older_labels(folder: Path) -> set[str]:
    """Return the labels of the entries in a protocol's folder that have a newer version there."""
    labels = entry_files(folder).keys()
    return labels - files.newest_versions(labels).values()


def published_labels(manifest: Manifest | None = None) -> set[str]:
    """Return the labels of all published entries, or of those that a benchmark may include."""
    return {
        label
        for folder, protocol in shipped_protocols().items()
        if manifest is None or (manifest.published and not protocol.differences(manifest))
        for label in entry_files(folder)
    }


def store_published(folder: Path, manifest: Manifest, named: Set[str]) -> None:
    """Copy the published results into a benchmark's folder, if it follows their protocol.

    They count as finished jobs, so only the benchmark's own entries run. An entry that has a newer
    version is copied only if it is `named`.
    """
    source, protocol = nearest_protocol(manifest)
    if not manifest.published or protocol.differences(manifest):
        return
    left_out = older_labels(source) - named
    paths = [path for label, path in entry_files(source).items() if label not in left_out]
    paths.append(source / PROTOCOL)
    write_files(folder / PUBLISHED, {str(p.relative_to(source)): p.read_bytes() for p in paths})
    found = {(protocol.tasks[job.task].label, job.name): job for job in protocol.yardsticks}
    for job in manifest.jobs():
        if job.entry is None:
            outcome = found[manifest.tasks[job.task].label, job.name].outcome
            write_json(folder / job.folder / OUTCOME, outcome)


def published_entries(
    source: Path, own: Protocol, left_out: Collection[str] = ()
) -> Iterator[EntryOutcomes]:
    """Yield the entries in a protocol's folder, except `left_out`, with tasks in `own`'s order."""
    places = [own.tasks.index(task) for task in read_protocol(source).tasks]
    for label, path in entry_files(source).items():
        if label not in left_out:
            stored = read_json(path, PublishedEntry, upgrade_published_entry)
            runs = {
                (places[run.task], int(run.name)): run.outcome.model_copy(
                    update={"settings": stored.settings | run.settings}
                )
                for run in stored.runs
            }
            yield EntryOutcomes(stored.entry, runs)


def followed_protocol(folder: Path, manifest: Manifest) -> PublishedProtocol | None:
    """Return the protocol that the folder has a copy of, unless the benchmark has left it since."""
    if not (manifest.published and (folder / PUBLISHED / PROTOCOL).exists()):
        return None
    protocol = read_protocol(folder / PUBLISHED)
    return None if protocol.differences(manifest) else protocol


def publication_note(folder: Path, manifest: Manifest) -> str:
    """Return a sentence that says which published results are included, or why none are."""
    if protocol := followed_protocol(folder, manifest):
        return f"This benchmark follows {protocol.name}, and includes its published results."
    if not manifest.published:
        return "No published results are included, because the config sets `published: false`."
    protocol = nearest_protocol(manifest)[1]
    return (
        "No published results are included, because this benchmark differs from "
        f"{protocol.name}: {'; '.join(protocol.differences(manifest))}."
    )


def resembles_a_protocol(manifest: Manifest) -> bool:
    """Return whether a benchmark wants published results and shares a task with their protocol."""
    nearest = nearest_protocol(manifest)[1]
    return manifest.published and any(task in manifest.tasks for task in nearest.tasks)

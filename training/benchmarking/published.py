"""This module adds the published results to those of a benchmark that follows their protocol.

The benchmark's folder gets a copy of the published results, so it opens the same in any release.
"""

from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, JsonValue

from ...formats.schema import Format, Model
from ..experiments.storage import read_json, write_files, write_json
from .folder import OUTCOME, PUBLISHED
from .outcome import Outcome
from .plan import BenchmarkPlan, Job, PlannedEntry
from .protocols import ENTRIES, PROTOCOL, Protocol, PublishedJob, entry_files, nearest_protocol
from .results import Results


class PublishedEntry(Model):
    """This model is the content of the file that holds one entry's published results."""

    format: Format = 1
    entry: PlannedEntry = Field(description="The entry's label, algorithm and traits.")
    settings: dict[str, JsonValue] = Field(
        description="The versions, the hardware and the config, as far as all runs share them."
    )
    runs: list[PublishedJob] = Field(description="The entry's runs on each task with each seed.")


def store_published(folder: Path, plan: BenchmarkPlan) -> None:
    """Copy the published results into a benchmark's folder, if it follows their protocol.

    The yardsticks count as jobs that are done, so only the benchmark's own entries are run.
    """
    source, protocol = nearest_protocol(plan)
    if not plan.published or protocol.differences(plan):
        return
    entries = {path.name: path.read_bytes() for path in entry_files(source).values()}
    write_files(folder / PUBLISHED / ENTRIES, entries)
    write_files(folder / PUBLISHED, {PROTOCOL: (source / PROTOCOL).read_bytes()})
    for job, found in _matched(plan, protocol, None, protocol.yardsticks).items():
        write_json(folder / job.place / OUTCOME, found.outcome)


def merged_results(folder: Path, plan: BenchmarkPlan, outcomes: Mapping[Job, Outcome]) -> Results:
    """Return a benchmark's results, with the published ones that its folder has a copy of."""
    if protocol := _stored_protocol(folder, plan):
        return with_published(folder / PUBLISHED, protocol, plan, outcomes)
    return Results(plan, outcomes)


def with_published(
    source: Path, protocol: Protocol, plan: BenchmarkPlan, outcomes: Mapping[Job, Outcome]
) -> Results:
    """Return a plan's results together with those of the published entries in `source`.

    A published entry is left out if the plan has an entry of its own with that label.
    """
    own = {entry.label for entry in plan.entries}
    files = [path for label, path in entry_files(source).items() if label not in own]
    outcomes, settings = dict(outcomes), {}
    for published in (read_json(path, PublishedEntry) for path in files):
        tasks = sorted({plan.tasks.index(protocol.tasks[run.task]) for run in published.runs})
        entry = published.entry.model_copy(update={"only_tasks": tasks})
        plan = plan.model_copy(update={"entries": [*plan.entries, entry]})
        for job, run in _matched(plan, protocol, len(plan.entries) - 1, published.runs).items():
            outcomes[job], settings[job] = run.outcome, published.settings | run.settings
    return Results(plan, outcomes, settings)


def publication_note(folder: Path, plan: BenchmarkPlan) -> str:
    """Return a sentence that says which published results are included, or why none are."""
    if protocol := _stored_protocol(folder, plan):
        return f"This benchmark follows {protocol.name}, and includes its published results."
    if not plan.published:
        return "No published results are included, because the config sets `published: false`."
    protocol = nearest_protocol(plan)[1]
    if found := protocol.differences(plan):
        return (
            "No published results are included, because this benchmark differs from "
            f"{protocol.name}: {'; '.join(found)}."
        )
    return f"Resume this benchmark to include the published results of {protocol.name}."


def resembles_a_protocol(plan: BenchmarkPlan) -> bool:
    """Return whether a benchmark has any task of a protocol, so its user may expect a merge."""
    return plan.published and any(task in plan.tasks for task in nearest_protocol(plan)[1].tasks)


def _stored_protocol(folder: Path, plan: BenchmarkPlan) -> Protocol | None:
    """Return the protocol that the folder has a copy of, unless the plan has left it since."""
    if not (plan.published and (path := folder / PUBLISHED / PROTOCOL).exists()):
        return None
    protocol = read_json(path, Protocol)
    return None if protocol.differences(plan) else protocol


def _matched(
    plan: BenchmarkPlan, protocol: Protocol, entry: int | None, published: list[PublishedJob]
) -> dict[Job, PublishedJob]:
    """Return the published job that stands for each of an entry's jobs in the plan."""
    found = {(plan.tasks.index(protocol.tasks[job.task]), job.name): job for job in published}
    return {job: found[job.task, job.name] for job in plan.jobs() if job.entry == entry}

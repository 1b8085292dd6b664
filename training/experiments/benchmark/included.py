"""Rank the entries of other finished benchmarks beside one's own.

The results of each are copied to `included/NAME`, as a benchmark's folder without checkpoints.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from ....formats.errors import InputError, brief
from ...runs.first_files import Files
from ..scoring.outcomes import EntryOutcomes
from ..storage import SOURCE, json_text
from .folder import (
    INCLUDED,
    MANIFEST,
    OUTCOME,
    entry_outcomes,
    read_manifest,
    read_outcomes,
    read_sheets,
)
from .manifest import Manifest
from .tasks import LoadedTask


def copy_of_benchmark(folder: Path, ours: Manifest, tasks: list[LoadedTask]) -> Files:
    """Return the files that hold another benchmark's results, if it is finished and comparable."""
    theirs = read_manifest(folder)
    if not theirs.entries:
        raise InputError(f"{folder} has no entries of its own")
    if differences := ours.differences(theirs):
        raise InputError(f"{folder} has another protocol: {'; '.join(differences)}")
    templates = [folder / each for each in theirs.templates(0)]
    for task, scored in zip(tasks, ours.tasks, strict=True):
        template = templates[theirs.tasks.index(scored)]
        if read_sheets(template, scored.players) != (task.setup, task.test):
            raise InputError(f"{folder} has other sheets in the task {brief(scored.label)}")
    outcomes = read_outcomes(folder, theirs)
    if left := sum(job not in outcomes for job in theirs.jobs()):
        raise InputError(f"{folder} is not finished: {left} of its jobs are still to do")
    paths = [path for each in templates for path in each.glob("[!.]*")]
    paths = [path for path in paths if path.suffix != ".safetensors"]
    paths += (folder / SOURCE).rglob("*.py")
    own = (path for path in paths if path.is_file() and not path.is_symlink())
    files = Files({path.relative_to(folder).as_posix(): path.read_bytes() for path in own})
    files |= {f"{job.folder}/{OUTCOME}": json_text(each) for job, each in outcomes.items()}
    return files | {MANIFEST: json_text(theirs.model_copy(update={"included": []}))}


def free_name(folder: Path, taken: Collection[str]) -> str:
    """Derive a safe name from that of `folder`, avoiding those in `taken`."""
    stem = "-".join(re.findall(r"\w[\w.]*", folder.resolve().name))[:40] or "other"
    return next(n for n in (stem + f"-{i}" * (i > 1) for i in count(1)) if n not in taken)


def included_entries(
    folder: Path, manifest: Manifest, labels: Collection[str]
) -> Iterator[EntryOutcomes]:
    """Yield the included entries. A label in `labels` is prefixed with its folder's name."""
    taken = set(labels)
    for name in manifest.included:
        theirs = read_manifest(copy := folder / INCLUDED / name)
        places = [manifest.tasks.index(task) for task in theirs.tasks]
        for row in entry_outcomes(theirs, read_outcomes(copy, theirs)):
            label = row.entry.label
            while label in taken:
                label = f"{name}/{label}"
            taken.add(label)
            runs = {(places[t], s): run for (t, s), run in row.runs.items() if s in manifest.seeds}
            entry = row.entry.model_copy(update={"label": label, "published_with": None})
            yield replace(row, entry=entry, runs=runs, folders={}, included_from=name)

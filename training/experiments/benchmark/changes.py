"""Compare a stored benchmark with what is asked for now, and extend the stored one.

A result is reused only if the config, files and code that it came from are unchanged. Anything else
is refused, unless the caller has asked to run the changed entries again.
"""

from collections.abc import Collection
from pathlib import Path

from ....formats.errors import InputError, brief, warn
from ....formats.shared_code import code_differences, code_hashes
from ..identity import (
    content_hash,
    differences,
    fingerprint,
    require_rerun,
    source_changes,
    source_stamp,
)
from ..inputs import store_source
from ..storage import begin_changes, write_files
from . import folder as storage
from .entries import LoadedEntry
from .manifest import Manifest, code_of
from .published import published_labels
from .reading import LoadedBenchmark


def start_or_extend(
    folder: Path, asked: LoadedBenchmark, code: Collection[str], rerun: bool
) -> Manifest:
    """Store the requested benchmark in `folder`, and return its manifest.

    Results that are there already are kept. If an entry has changed since its results were made,
    this raises an error, or with `rerun` moves those results aside.
    """
    code = [*code, *asked.manifest.code]  # Loading the config has shown that its code is allowed.
    stored = storage.read_manifest(folder) if (folder / storage.MANIFEST).exists() else None
    if stored and (changes := _task_changes(folder, stored, asked)):
        require_rerun(folder, "benchmark", changes, "every entry", rerun)
        asked.require_unseen_tests(asked.entries)
        storage.set_aside_everything(folder, stored)
        stored = None
    was_there = stored is not None
    if stored:
        _require_nothing_dropped(folder, stored, asked)
    else:
        stored = asked.manifest.model_copy(update={"entries": []})

    keys = asked.config.model_dump(include={"steps", "seconds", "published"})
    keys |= {"workers": asked.config.workers or stored.workers, "included": list(asked.included)}
    manifest = stored.model_copy(update=keys | {"source": source_stamp()})
    by_label = {each.label: each for each in asked.entries}
    kept = [by_label.pop(entry.label) for entry in stored.entries]
    not_to_run = published_labels(manifest.with_seeds(asked.config.seeds))
    loaded = [*kept, *(each for each in by_label.values() if each.label not in not_to_run)]

    found = [_entry_changes(folder, stored, index, each, code) for index, each in enumerate(kept)]
    changed = _changed(folder, stored, found, rerun)
    new = [index for index in range(len(loaded)) if index in changed or index >= len(kept)]
    if was_there:  # The entries of a new folder were checked before it was made.
        asked.require_unseen_tests(loaded[index] for index in new)
    entries = [each.entry for each in loaded]
    for index in set(range(len(kept))) - set(new):
        carried = stored.entries[index].model_dump(include={"files", "earlier_defaults"})
        entries[index] = entries[index].model_copy(update=carried)
    manifest = manifest.model_copy(update={"entries": entries}).with_seeds(asked.config.seeds)
    handed_on = asked.files_to_hand_on(manifest.seeds)

    begin_changes(folder)
    storage.set_aside_runs(folder, stored, changed)
    for index in new:
        templates = zip(
            manifest.templates(index), loaded[index].templates, asked.tasks, strict=True
        )
        for template, files, task in templates:
            storage.store_template(folder / template, files, task.test)
    write_files(folder, handed_on)
    store_source(folder, manifest.code)
    return storage.store_manifest(folder, manifest)


def resume(folder: Path, manifest: Manifest, code: Collection[str], rerun: bool) -> Manifest:
    """Refuse entries whose code or stored files have changed, or with `rerun`, restart them."""
    hashes, found = [], []
    for index, entry in enumerate(manifest.entries):
        names = code_of(entry)
        if names and entry.files is None:  # The first format listed all the benchmark's code.
            configs = storage.read_configs(folder, manifest, index, code)
            names = [name for resolved in configs for name in resolved.needed_code()]
        hashes.append(code_hashes(names))
        edits = code_differences(entry.code, hashes[-1]) + _edited_files(folder, manifest, index)
        found.append([] if entry.files is None else edits)
    changed = _changed(folder, manifest, found, rerun)
    storage.set_aside_runs(folder, manifest, changed)
    entries = [
        entry.model_copy(update={"code": hashes[i], "files": None if i in changed else entry.files})
        for i, entry in enumerate(manifest.entries)
    ]
    store_source(folder, manifest.code)
    storage.store_seeds(folder, manifest.seeds)
    update = {"entries": entries, "source": source_stamp()}
    return storage.store_manifest(folder, manifest.model_copy(update=update))


def _task_changes(folder: Path, stored: Manifest, asked: LoadedBenchmark) -> list[str]:
    """Return the differences that would change the results of the yardsticks as well."""
    before, now = (
        {"games": each.games, "tasks": "; ".join(task.label for task in each.tasks)}
        for each in (stored, asked.manifest)
    )
    if found := differences(before, now):
        return list(found.values())
    return [
        f"the sheets of the task {brief(scored.label)} have changed"
        for index, (scored, task) in enumerate(zip(stored.tasks, asked.tasks, strict=True))
        if stored.entries
        and storage.read_sheets(folder / stored.template(index, 0), scored.players)
        != (task.setup, task.test)
    ]


def _entry_changes(
    folder: Path, stored: Manifest, index: int, asked: LoadedEntry, code: Collection[str]
) -> list[str]:
    entry = stored.entries[index]
    if entry.files is not None:
        edits = code_differences(entry.code, asked.entry.code)
        if edits := edits + _edited_files(folder, stored, index):
            return edits
    if entry.is_fixed != asked.entry.is_fixed:
        return [f"it is {'no longer' if entry.is_fixed else 'now'} a fixed agent"]
    if entry.is_fixed:
        is_same = (
            storage.stored_hashes(stored, task, index).get(name) == content_hash(content)
            for task, files in enumerate(asked.templates)
            for name, content in files.items()
        )
        return [] if all(is_same) else ["its agent has changed"]
    try:
        configs = storage.read_configs(folder, stored, index, code)
    except InputError as error:
        return [f"its stored config cannot be used now ({error})"]
    found: dict[str, str] = {}
    earlier = {}
    for before, now in zip(map(fingerprint, configs), map(fingerprint, asked.configs), strict=True):
        for key, phrase in differences(before, now).items():
            is_default = key in entry.earlier_defaults and key not in asked.given_keys
            if is_default and before.get(key) == entry.earlier_defaults[key]:
                earlier[key] = before[key]
            else:
                found[key] = phrase
    for key, value in () if found else earlier.items():
        warn(f"{brief(entry.label)} keeps {key}: {value}, which was the default when it started")
    return list(found.values())


def _edited_files(folder: Path, manifest: Manifest, entry: int) -> list[str]:
    now, stored = storage.file_hashes(folder, manifest, entry), manifest.entries[entry].files or {}
    return [f"the stored file {n} has changed" for n in stored if stored[n] != now.get(n)]


def _changed(
    folder: Path, stored: Manifest, found: list[list[str]], rerun: bool
) -> list[int | None]:
    """Return the entries that must run again, or refuse that without `rerun`.

    `found` has each entry's differences. An edit of our own source concerns all entries and the
    yardsticks. An entry with only failed runs needs no `rerun`, since no result is lost.
    """
    ours = source_changes(folder, stored.source)
    changed = [entry for entry in range(len(found)) if ours or found[entry]]
    outcomes = storage.read_outcomes(folder, stored) if changed else {}
    failed = {job for job, outcome in outcomes.items() if outcome.status == "failed"}
    begun = (job for job in stored.jobs() if (folder / job.folder).exists())
    at_stake = {job.entry for job in begun if job not in failed}
    if labels := {e: brief(stored.entries[e].label) for e in changed if e in at_stake}:
        changes = [f"for {label}, {each}" for e, label in labels.items() for each in found[e]]
        redone = "every entry" if ours else "that entry" if len(labels) == 1 else "those entries"
        require_rerun(folder, "benchmark", ours + changes, redone, rerun)
    return [*changed, *[None] * bool(ours)]


def _require_nothing_dropped(folder: Path, stored: Manifest, asked: LoadedBenchmark) -> None:
    labels, seeds = (
        {each.label for each in asked.entries},
        {*asked.config.seeds, *stored.added_seeds},
    )
    dropped = [f"the entry {brief(e.label)}" for e in stored.entries if e.label not in labels]
    dropped += [f"the seed {seed}" for seed in stored.seeds if seed not in seeds]
    if dropped:
        raise InputError(
            f"{folder}: it holds a different benchmark, which also has "
            f"{', '.join(dropped[:5])}. Add that to the config, or choose another folder"
        )

"""This module compares a stored benchmark with what is asked for now, and extends the stored one.

Results are reused only if the configs, files and code that they came from are unchanged. Anything
else is refused, unless the caller has asked to run the changed entries again.
"""

from collections.abc import Collection
from pathlib import Path

from ...formats.errors import InputError, brief, warn
from ..experiments.identity import (
    code_differences,
    code_hashes,
    content_hash,
    differences,
    fingerprint,
    require_rerun,
)
from . import folder as storage
from .plan import BenchmarkPlan
from .planning import make_plan, plan_entry
from .protocols import published_labels
from .request import Request
from .variants import FixedVariant, Variant


def start_or_extend(
    folder: Path, request: Request, code: Collection[str], rerun: bool
) -> BenchmarkPlan:
    """Write the plan of the benchmark that `request` asks for into `folder`, and return the plan.

    Results that are there already are kept. If an entry has changed since its results were made,
    this raises an error, or with `rerun` moves those results aside.
    """
    plan = make_plan(request)
    code = [*code, *plan.code]  # Checking the request has shown that its code is allowed.
    stored = storage.read_plan(folder) if (folder / storage.PLAN).exists() else None
    if stored and (changes := _task_changes(folder, stored, plan, request)):
        require_rerun(folder, "benchmark", changes, "every entry", rerun)
        request.require_unseen_tests(request.variants)
        storage.set_aside_everything(folder, stored)
        stored = None
    if stored:
        plan, new = _extend(folder, stored, request, code, rerun)
    else:
        request = request.without(published_labels(plan))
        plan = plan.model_copy(update={"entries": [*map(plan_entry, request.variants)]})
        new = list(range(len(plan.entries)))
    storage.store_templates(folder, plan, request, new)
    return storage.store_plan(folder, plan, code)


def check_before_resuming(folder: Path, plan: BenchmarkPlan, rerun: bool) -> BenchmarkPlan:
    """Refuse entries whose code or stored files have changed, or with `rerun`, start them again."""
    found = {
        index: code_differences(entry.code, code_hashes(entry.code))
        + _edited_files(folder, plan, index)
        for index, entry in enumerate(plan.entries)
    }
    changed = _changed_entries(folder, plan, found, rerun)
    storage.set_aside_runs(folder, plan, changed)
    entries = [
        entry.model_copy(update={"files": None}) if index in changed else entry
        for index, entry in enumerate(plan.entries)
    ]
    return plan.model_copy(update={"entries": entries})


def _extend(
    folder: Path, stored: BenchmarkPlan, request: Request, code: Collection[str], rerun: bool
) -> tuple[BenchmarkPlan, list[int]]:
    """Return the stored plan with the request's entries and seeds, and which entries are new."""
    _require_nothing_dropped(folder, stored, request)
    config = request.config
    update = config.model_dump(include={"steps", "seconds", "published"})
    plan = stored.model_copy(update=update | {"workers": config.workers or stored.workers})
    request = request.without(
        published_labels(plan.with_seeds(config.seeds)) - {e.label for e in stored.entries}
    )
    variants = {variant.label: variant for variant in request.variants}
    kept = [variants.pop(entry.label) for entry in stored.entries]
    found = {i: _entry_changes(folder, stored, i, variant, code) for i, variant in enumerate(kept)}
    changed = _changed_entries(folder, stored, found, rerun)
    ordered = [*kept, *variants.values()]
    new = [*changed, *range(len(kept), len(ordered))]
    request.require_unseen_tests([ordered[index] for index in new])
    entries = [plan_entry(variant) for variant in ordered]
    for index in set(range(len(kept))) - set(changed):
        stated = entries[index].model_dump(include={"looks_ahead", "game_network"})
        entries[index] = stored.entries[index].model_copy(update=stated)
    plan = plan.model_copy(update={"entries": entries}).with_seeds(config.seeds)
    storage.set_aside_runs(folder, stored, changed)
    return plan, new


def _task_changes(
    folder: Path, stored: BenchmarkPlan, plan: BenchmarkPlan, request: Request
) -> list[str]:
    """Return the differences that would change the results of the yardsticks as well."""
    before, now = (
        {"games": each.games, "tasks": "; ".join(task.label for task in each.tasks)}
        for each in (stored, plan)
    )
    if found := differences(before, now):
        return list(found.values())
    return [
        f"the sheets of the task {brief(planned.label)} have changed"
        for index, (planned, task) in enumerate(zip(stored.tasks, request.tasks, strict=True))
        if stored.entries
        and storage.read_sheets(folder / stored.template(index, 0), planned.players)
        != (task.setup, task.test)
    ]


def _entry_changes(
    folder: Path, stored: BenchmarkPlan, index: int, variant: Variant, code: Collection[str]
) -> list[str]:
    """Return the differences between a stored entry and the one that has its label now."""
    entry = stored.entries[index]
    if entry.files is not None:
        edited = code_differences(entry.code, code_hashes(variant.code))
        if edited := edited + _edited_files(folder, stored, index):
            return edited
    if entry.is_fixed != isinstance(variant, FixedVariant):
        return [f"it is {'no longer' if entry.is_fixed else 'now'} a fixed agent"]
    if isinstance(variant, FixedVariant):
        return _agent_changes(stored, index, variant)
    try:
        configs = storage.read_configs(folder, stored, index, code)
    except InputError as error:
        return [f"its stored config cannot be used now ({error})"]
    found: dict[str, str] = {}
    earlier = {}
    for before, now in zip(
        map(fingerprint, configs), map(fingerprint, variant.configs), strict=True
    ):
        for key, sentence in differences(before, now).items():
            is_default = key in entry.earlier_defaults and key not in variant.given_keys
            if is_default and before.get(key) == entry.earlier_defaults[key]:
                earlier[key] = before[key]
            else:
                found[key] = sentence
    for key, value in () if found else earlier.items():
        warn(f"{brief(entry.label)} keeps {key}: {value}, which was the default when it started")
    return list(found.values())


def _agent_changes(stored: BenchmarkPlan, index: int, variant: FixedVariant) -> list[str]:
    for task in range(len(stored.tasks)):
        before = dict(storage.stored_hashes(stored, task, index))
        files = variant.files(task)
        if any(before.get(name) != content_hash(content) for name, content in files.items()):
            return ["its agent has changed"]
    return []


def _edited_files(folder: Path, plan: BenchmarkPlan, entry: int) -> list[str]:
    now, stored = storage.file_hashes(folder, plan, entry), plan.entries[entry].files or {}
    return [
        f"the stored file {name} has changed" for name in stored if stored[name] != now.get(name)
    ]


def _changed_entries(
    folder: Path, plan: BenchmarkPlan, found: dict[int, list[str]], rerun: bool
) -> list[int]:
    """Return the entries for which differences were found, or refuse them without `rerun`.

    An entry needs no `rerun` if all its runs failed, because its user is then mending it.
    """
    changed = [entry for entry in found if found[entry]]
    outcomes = storage.read_outcomes(folder, plan) if changed else {}
    failed = {job for job, outcome in outcomes.items() if outcome.status == "failed"}
    at_stake = {job.entry for job in plan.jobs() if job not in failed}
    if labels := {e: brief(plan.entries[e].label) for e in changed if e in at_stake}:
        changes = [f"for {label}, {each}" for e, label in labels.items() for each in found[e]]
        require_rerun(
            folder,
            "benchmark",
            changes,
            "that entry" if len(labels) == 1 else "those entries",
            rerun,
        )
    return changed


def _require_nothing_dropped(folder: Path, stored: BenchmarkPlan, request: Request) -> None:
    labels = {variant.label for variant in request.variants}
    seeds = {*request.config.seeds, *stored.added_seeds}
    dropped = [f"the entry {brief(e.label)}" for e in stored.entries if e.label not in labels]
    dropped += [f"the seed {seed}" for seed in stored.seeds if seed not in seeds]
    if dropped:
        raise InputError(
            f"{folder}: it holds a different benchmark, which also has "
            f"{', '.join(dropped[:5])}. Add that to the config, or choose another folder"
        )

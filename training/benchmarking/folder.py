"""These functions read and write a benchmark's folder: its plan, templates and outcomes."""

import shutil
from collections.abc import Collection
from pathlib import Path

from ...formats.advice import how_to_resume
from ...formats.errors import InputError
from ...formats.migrations import upgrade_benchmark
from ...formats.names import shipped
from ...formats.writing import write_atomically
from ...game.setup import GameSetup
from ...game.sheets.loading import POOL_SUFFIX
from ...game.sheets.pool import Pool
from ...game.sheets.writing import pool_json
from ..config.files import StoredConfig, read_config
from ..config.model import CONFIG
from ..config.resolving import ResolvedConfig, load_config
from ..experiments.identity import code_hashes, content_hash
from ..experiments.storage import read_json, set_aside, write_files, write_json
from ..runs import folder as folders
from .fixed_agents import AGENT, StoredAgent
from .outcome import Outcome
from .plan import BenchmarkPlan, Job
from .request import Request

PLAN, OUTCOME = "benchmark.json", "result.json"
PUBLISHED = "published"  # This folder has a copy of the published results.
_TEST_SHEETS = f"test{POOL_SUFFIX}"  # This file lies beside the config in a task's templates.
_PLANNING = ".planning"  # This file marks a folder whose plan is not written yet.


def require_room(folder: Path) -> None:
    """Refuse a folder that holds anything but a benchmark, or the remains of starting one."""
    if not ((folder / PLAN).exists() or (folder / _PLANNING).exists()):
        folders.require_unused(folder, how_to_resume("train", folder))


def read_plan(folder: Path) -> BenchmarkPlan:
    if not (folder / PLAN).is_file():
        raise InputError(f"{folder}: there is no benchmark here (it has no {PLAN})")
    return read_json(folder / PLAN, BenchmarkPlan, upgrade_benchmark)


def read_outcomes(folder: Path, plan: BenchmarkPlan) -> dict[Job, Outcome]:
    """Return the outcome of each job that has finished or failed."""
    paths = {job: folder / job.place / OUTCOME for job in plan.jobs()}
    return {job: read_json(path, Outcome) for job, path in paths.items() if path.exists()}


def has_finished(job_folder: Path) -> bool:
    """Return whether the job with this folder has ended without a failure."""
    path = job_folder / OUTCOME
    return path.exists() and read_json(path, Outcome).status == "finished"


def twin_of(plan: BenchmarkPlan, job: Job) -> Job | None:
    """Return an earlier job that trains the very same run, and differs only in its test sheets."""
    if (entry := job.entry) is None:
        return None
    *earlier, own = (
        {name: each for name, each in stored_hashes(plan, task, entry) if name != _TEST_SHEETS}
        for task in range(job.task + 1)
    )
    return plan.run(earlier.index(own), entry, int(job.name)) if own in earlier else None


def stored_hashes(plan: BenchmarkPlan, task: int, entry: int) -> list[tuple[str, str]]:
    """Return the name and the hash that the plan has for each file of one template."""
    start, files = f"{plan.template(task, entry)}/", plan.entries[entry].files or {}
    return [(path.removeprefix(start), files[path]) for path in files if path.startswith(start)]


def read_sheets(template: Path, players: int) -> tuple[GameSetup, GameSetup | None]:
    """Return the training sheets and any test sheets of a template, without loading its code."""
    if (template / AGENT).exists():
        name = read_json(template / AGENT, StoredAgent).sheet
    else:
        name = read_config(template / CONFIG)[0].data["env"]["sheet"]
    test = template / _TEST_SHEETS
    training = GameSetup(template / name if (template / name).is_file() else shipped(name), players)
    return training, GameSetup(test, players) if test.exists() else None


def read_configs(
    folder: Path, plan: BenchmarkPlan, entry: int, code: Collection[str]
) -> list[ResolvedConfig]:
    """Return the stored training configs of an entry, one for each task."""
    stored = (StoredConfig(template / CONFIG) for template in _templates(folder, plan, entry))
    return [load_config(config, (), code) for config in stored]


def file_hashes(folder: Path, plan: BenchmarkPlan, entry: int) -> dict[str, str]:
    """Return a hash of each file in an entry's templates, by its path inside `folder`."""
    paths = (path for each in _templates(folder, plan, entry) for path in each.glob("[!.]*"))
    files = sorted(filter(Path.is_file, paths))
    return {path.relative_to(folder).as_posix(): content_hash(path.read_bytes()) for path in files}


def store_templates(
    folder: Path, plan: BenchmarkPlan, request: Request, entries: Collection[int]
) -> None:
    """Write all that the runs of these entries need, so that the folder depends on nothing else."""
    write_atomically(folder / _PLANNING, "")
    variants = {variant.label: variant for variant in request.variants}
    for entry in entries:
        for task, template in enumerate(_templates(folder, plan, entry)):
            files = variants[plan.entries[entry].label].files(task)
            if test := request.tasks[task].test:
                files = {_TEST_SHEETS: pool_json(Pool.of(test.source))} | files
            write_files(template, files)
            (template / (CONFIG if AGENT in files else AGENT)).unlink(missing_ok=True)


def store_plan(folder: Path, plan: BenchmarkPlan, code: Collection[str]) -> BenchmarkPlan:
    """Take the hashes that the plan's entries still lack, write the plan, and return it."""
    entries = list(plan.entries)
    for index, entry in enumerate(entries):
        if entry.files is None:
            names = list(entry.code)
            if names and not entry.is_fixed:
                configs = read_configs(folder, plan, index, code)
                names = [name for resolved in configs for name in resolved.needed_code()]
            hashes = {"code": code_hashes(names), "files": file_hashes(folder, plan, index)}
            entries[index] = entry.model_copy(update=hashes)
    write_json(folder / PLAN, plan := plan.model_copy(update={"entries": entries}))
    (folder / _PLANNING).unlink(missing_ok=True)
    return plan


def set_aside_runs(folder: Path, plan: BenchmarkPlan, entries: Collection[int]) -> None:
    """Move the runs of these entries to `replaced/`, so that they will be made again."""
    set_aside(folder, [folder / job.place for job in plan.jobs() if job.entry in entries])


def set_aside_everything(folder: Path, plan: BenchmarkPlan) -> None:
    """Move the whole benchmark to `replaced/`.

    The results go first, so that a kill cannot leave any of them for a new plan to adopt.
    """
    write_atomically(folder / _PLANNING, "")
    results = [folder / job.place for job in plan.jobs()]
    files = [path for path in folder.glob("[!.]*") if path.is_file()]
    set_aside(folder, [*results, *files, *(folder / n for n in ("figures", "tables", PUBLISHED))])
    for name in {job.place.partition("/")[0] for job in plan.jobs()}:
        shutil.rmtree(folder / name, ignore_errors=True)  # Each run has its own copy of a template.


def _templates(folder: Path, plan: BenchmarkPlan, entry: int) -> list[Path]:
    return [folder / plan.template(task, entry) for task in range(len(plan.tasks))]

"""Read and write a benchmark's folder: its manifest, templates and outcomes."""

import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ....formats.decoding import read_text
from ....formats.migrations import upgrade_benchmark, upgrade_outcome
from ....formats.names import shipped
from ....formats.writing import write_atomically
from ....game.setup import GameSetup
from ....game.sheets.loading import POOL_SUFFIX
from ....game.sheets.pool import Pool
from ....game.sheets.writing import pool_json
from ...config.files import StoredConfig, read_config
from ...config.model import CONFIG
from ...config.resolving import ResolvedConfig, load_config
from ...runs.first_files import Files
from ...runs.folder import VERSIONS
from ..identity import content_hash, dotted
from ..inputs import INPUTS, yaml_text
from ..scoring.outcomes import EntryOutcomes, Outcome
from ..storage import (
    begin_changes,
    end_changes,
    read_json,
    require_manifest,
    set_aside,
    write_files,
    write_json,
)
from .fixed_agents import AGENT, StoredAgent
from .manifest import JobKey, Manifest

MANIFEST, RERUN_CONFIG, OUTCOME = "benchmark.json", "benchmark.yaml", "result.json"
PUBLISHED, INCLUDED = "published", "included"  # The folders with copies of others' results.
TEST_SHEETS = f"test{POOL_SUFFIX}"  # A task's test sheets, in each of its templates.
_MAX_BYTES = 1 << 20


def read_manifest(folder: Path) -> Manifest:
    require_manifest(folder, MANIFEST, "benchmark")
    return read_json(folder / MANIFEST, Manifest, upgrade_benchmark)


def read_outcomes(folder: Path, manifest: Manifest) -> dict[JobKey, Outcome]:
    """Return the outcome of each finished or failed job."""

    def read(job: Path) -> Outcome:
        def upgrade(data: Any) -> Any:
            return data if "settings" in data else upgrade_outcome(data, run_settings(job))

        return read_json(job / OUTCOME, Outcome, upgrade)

    ended = (job for job in manifest.jobs() if (folder / job.folder / OUTCOME).exists())
    return {job: read(folder / job.folder) for job in ended}


def entry_outcomes(manifest: Manifest, outcomes: Mapping[JobKey, Outcome]) -> list[EntryOutcomes]:
    """Return the outcomes of a benchmark's runs, entry by entry."""
    jobs: list[dict[tuple[int, int], JobKey]] = [{} for _ in manifest.entries]
    for job in manifest.jobs():
        if job.entry is not None:
            jobs[job.entry][job.task, int(job.name)] = job
    return [
        EntryOutcomes(
            entry,
            {run: outcomes.get(job) for run, job in own.items()},
            {run: job.folder for run, job in own.items()},
        )
        for entry, own in zip(manifest.entries, jobs, strict=True)
    ]


def run_settings(run: Path) -> dict[str, Any]:
    """Return the versions and hardware that a run started on, and its whole config."""
    if not ((run / CONFIG).exists() and (run / VERSIONS).exists()):
        return {}
    config = dotted({"config": YAML(typ="safe").load(read_text(run / CONFIG, _MAX_BYTES))})
    versions = json.loads(read_text(run / VERSIONS, _MAX_BYTES))
    return versions | {k: json.dumps(v) if isinstance(v, list) else v for k, v in config.items()}


def stored_hashes(manifest: Manifest, task: int, entry: int) -> dict[str, str]:
    """Return the manifest's hash of each file in one template, by file name."""
    start, files = f"{manifest.template(task, entry)}/", manifest.entries[entry].files or {}
    return {path.removeprefix(start): files[path] for path in files if path.startswith(start)}


def file_hashes(folder: Path, manifest: Manifest, entry: int) -> dict[str, str]:
    """Return a hash of each file in an entry's templates, by its path inside `folder`."""
    paths = (path for each in manifest.templates(entry) for path in (folder / each).glob("[!.]*"))
    files = sorted(filter(Path.is_file, paths))
    return {path.relative_to(folder).as_posix(): content_hash(path.read_bytes()) for path in files}


def read_sheets(template: Path, players: int) -> tuple[GameSetup, GameSetup | None]:
    """Return the training sheets and any test sheets of a template, without loading its code."""
    if (template / AGENT).exists():
        name = read_json(template / AGENT, StoredAgent).sheet
    else:
        name = read_config(template / CONFIG)[0].data["env"]["sheet"]
    test = template / TEST_SHEETS
    training = GameSetup(template / name if (template / name).is_file() else shipped(name), players)
    return training, GameSetup(test, players) if test.exists() else None


def read_configs(
    folder: Path, manifest: Manifest, entry: int, code: Collection[str]
) -> list[ResolvedConfig]:
    """Return the stored training configs of an entry, one for each task."""
    stored = (StoredConfig(folder / template / CONFIG) for template in manifest.templates(entry))
    return [load_config(config, (), code) for config in stored]


def store_template(template: Path, files: Files, test: GameSetup | None) -> None:
    tested: Files = {TEST_SHEETS: pool_json(Pool.of(test.source))} if test else {}
    write_files(template, tested | files)
    (template / (CONFIG if AGENT in files else AGENT)).unlink(missing_ok=True)


def store_manifest(folder: Path, manifest: Manifest) -> Manifest:
    """Fill in the entries' missing file hashes, write the manifest, and return it."""
    entries = [
        entry.model_copy(update={"files": entry.files or file_hashes(folder, manifest, index)})
        for index, entry in enumerate(manifest.entries)
    ]
    write_json(folder / MANIFEST, manifest := manifest.model_copy(update={"entries": entries}))
    end_changes(folder)
    return manifest


def store_seeds(folder: Path, seeds: list[int]) -> None:
    """Update the seeds in the folder's `benchmark.yaml`."""
    if (path := folder / RERUN_CONFIG).exists():
        data = YAML(typ="safe").load(read_text(path, _MAX_BYTES))
        write_atomically(path, yaml_text(data | {"seeds": seeds}))


def set_aside_runs(folder: Path, manifest: Manifest, entries: Collection[int | None]) -> None:
    """Move the runs of these entries to `replaced/`. None stands for the yardsticks."""
    set_aside(folder, [folder / job.folder for job in manifest.jobs() if job.entry in entries])


def set_aside_everything(folder: Path, manifest: Manifest) -> None:
    """Move the whole benchmark to `replaced/`.

    The results go first, so that a kill cannot leave any of them for a new manifest to adopt.
    """
    begin_changes(folder)
    results = [folder / job.folder for job in manifest.jobs()]
    files = [path for path in folder.glob("[!.]*") if path.is_file()]
    others = [folder / name for name in ("figures", "tables", PUBLISHED, INCLUDED, INPUTS)]
    set_aside(folder, [*results, *files, *others])
    for name in {job.folder.partition("/")[0] for job in manifest.jobs()}:
        shutil.rmtree(folder / name, ignore_errors=True)  # Each run has its own copy of a template.

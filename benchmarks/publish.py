"""Ship a finished benchmark's entries as published results, and update the tables in the docs.

    python benchmarks/publish.py runs/mine unseen-100k-v1 [LABEL ...]

Without labels, every entry that has finished all its runs is shipped. The first results for a
shipped benchmark also fix its protocol, and later ones must follow that protocol.
"""

import json
import re
import runpy
import sys
from pathlib import Path
from typing import Any

from echt_spitze.formats.schema import Model
from echt_spitze.training.benchmarking import protocols
from echt_spitze.training.experiments.benchmark.folder import read_outcomes, read_plan
from echt_spitze.training.experiments.scoring.outcomes import Outcome
from echt_spitze.training.experiments.benchmark.manifest import BenchmarkPlan, Job
from echt_spitze.training.benchmarking.protocols import Protocol, PublishedJob
from echt_spitze.training.experiments.benchmark.published import PublishedEntry
from echt_spitze.training.experiments.report.tables import run_settings
from echt_spitze.training.experiments.storage import read_json, write_files

DECIMALS = 6
SAFE_LABEL = re.compile(r"[a-z0-9][a-z0-9-]*")  # A label is also the name of a file.


def write(path: Path, model: Model) -> None:
    """Write a model as JSON, with a line for each job."""
    text = json.dumps(model.model_dump(mode="json"), separators=(",", ":")).replace(
        '{"task":', '\n{"task":'
    )
    write_files(path.parent, {path.name: text + "\n"})


def rounded(outcome: Outcome) -> Outcome:
    """Return an outcome with shorter numbers, which halves the size of the files."""
    text = outcome.model_dump_json()
    return Outcome(**json.loads(text, parse_float=lambda number: round(float(number), DECIMALS)))


def protocol_for(name: str, plan: BenchmarkPlan, outcomes: dict[Job, Outcome]) -> Protocol:
    """Return the shipped protocol of this name, or else make it from the plan and ship it."""
    if not (path := protocols.SHIPPED / name / protocols.PROTOCOL).exists():
        yardsticks = [
            PublishedJob(task=job.task, name=job.name, outcome=outcomes[job])
            for job in plan.jobs()
            if job.entry is None
        ]
        keys = plan.model_dump(include={"steps", "games", "seeds", "tasks"})
        write(path, Protocol(name=name, yardsticks=yardsticks, **keys))
    return read_json(path, Protocol)


def published_entry(
    folder: Path, plan: BenchmarkPlan, protocol: Protocol, runs: dict[Job, Outcome]
) -> PublishedEntry:
    """Return one entry's runs in the published form."""
    rows = {job: run_settings(folder / job.place) for job in runs}
    first, *others = rows.values()
    shared = {
        key: value for key, value in first.items() if all(r.get(key) == value for r in others)
    }
    jobs = [
        PublishedJob(
            task=protocol.tasks.index(plan.tasks[job.task]),
            name=job.name,
            outcome=outcome,
            settings={key: value for key, value in rows[job].items() if key not in shared},
        )
        for job, outcome in sorted(runs.items())
    ]
    entry: dict[str, Any] = {"published_with": shared["echt-spitze"], "only_seeds": protocol.seeds}
    planned = plan.entries[next(iter(runs)).entry].model_copy(update=entry | {"files": {}})
    return PublishedEntry(entry=planned, settings=shared, runs=jobs)


def publish(folder: Path, name: str, labels: list[str]) -> None:
    plan = read_plan(folder)
    stored = read_outcomes(folder, plan).items()
    outcomes = {job: rounded(outcome) for job, outcome in stored if outcome.status == "finished"}
    protocol = protocol_for(name, plan, outcomes)
    if differences := protocol.differences(plan):
        sys.exit(f"{folder} does not follow {name}: {'; '.join(differences)}")
    for index, entry in enumerate(plan.entries):
        jobs = [job for job in plan.jobs() if job.entry == index and job.name in protocol.seeds]
        path = protocols.SHIPPED / name / protocols.ENTRIES / f"{entry.label}.json"
        if labels and entry.label not in labels:
            continue
        if entry.is_fixed or not SAFE_LABEL.fullmatch(entry.label):
            print(f"{entry.label} is left out: it must be trained, and have a label like mine-v1")
        elif path.exists():
            print(f"{entry.label} is left out: it is published already, and never changes")
        elif not all(job in outcomes for job in jobs):
            print(f"{entry.label} is left out: some of its runs have not finished")
        else:
            write(path, published_entry(folder, plan, protocol, {j: outcomes[j] for j in jobs}))
            print(f"{entry.label} is now in {path}")


if __name__ == "__main__":
    publish(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    runpy.run_path(str(Path(__file__).parent.parent / "docs/site/results.py"), run_name="__main__")
